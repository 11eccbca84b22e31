import numpy as np
import pytest

from emu_pk.cosmology.background import slowest_expansion
from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.verdicts import in_box
from emu_pk.reference.regions import REGIONS
from emu_pk.reference.sampling import draw


@pytest.fixture(scope="module")
def examples():
    return Parameters.of(draw(16_000, 1, walls=0.25))


def _early(p):
    return DOMAIN.dark_energy_today_and_early(p)[1]


WALLS = {
    "most early dark energy": lambda p: _early(p) > 0.58,
    "most negative early dark energy": lambda p: _early(p) < -0.03,
    "broad's limit on it": lambda p: (
        ~in_box(p, DOMAIN.core) & (abs(_early(p) - DOMAIN.max_early_fraction) < 1e-3)
    ),
    "slowest expansion": lambda p: slowest_expansion(p) < 0.045,
    "most baryons": lambda p: p.omega_b > 0.999 * p.omega_cdm,
    "most neutrinos": lambda p: p.sum_mnu > 19.98 * (p.omega_b + p.omega_cdm),
}


@pytest.mark.parametrize("wall", WALLS)
def test_examples_reach_the_walls_that_are_not_the_boxes(examples, wall):
    assert WALLS[wall](examples).sum() >= 5


def test_they_lie_in_the_domain_and_reach_every_region(examples):
    assert np.all(DOMAIN.contains(examples))
    assert [name for name, region in REGIONS.items() if not region.contains(examples).any()] == []
