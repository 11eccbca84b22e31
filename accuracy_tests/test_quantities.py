"""sigma, growth, the correlation function and distances against CLASS."""

import pytest

from emu_pk.validation.quantities import quantity_scores


@pytest.mark.claims("quantity")
def test_quantity(claim, scorer, judge):
    judge(claim, quantity_scores(scorer, claim))
