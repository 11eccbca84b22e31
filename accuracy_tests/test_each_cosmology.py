"""One case for each cosmology, redshift and field of the claims with `each_cosmology`.

Each is held to the limit on its sample's maximum, so that a failure names every cosmology at fault.
"""

import pytest


@pytest.mark.cases
def test_cosmology(claim, index, judge_one_cosmology):
    judge_one_cosmology(claim, index)
