"""Amplitude, shape and total, one case for each cosmology, redshift and field.

Each is held to the limit on its region's maximum.
"""

import pytest

from emu_pk.validation.claims import USER, limit_of
from emu_pk.validation.judging import describe
from emu_pk.validation.subject import NotCovered


@pytest.mark.cases("amplitude", "shape", "total")
def test_cosmology(claim, index, scorer):
    score, limit = scorer.spectrum_scores(claim)[index], limit_of(claim)
    if claim.sample == USER and isinstance(score.error, NotCovered):
        pytest.skip(f"not covered: {score.error}")
    assert score.error.value <= limit, describe(scorer.subject, claim, score, limit)
