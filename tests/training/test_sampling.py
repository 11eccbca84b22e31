import jax
import numpy as np
import pytest

from emu_pk.cosmology.background import slowest_expansion
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.training_design import BULK, draw
from emu_pk.training.coverage import farthest_from
from emu_pk.training.sampling import draw_cosmologies
from emu_pk.training.target import DOMAIN

COUNT = 8192


@pytest.fixture(scope="module")
def examples():
    with jax.enable_x64(True):
        rows = draw_cosmologies(COUNT, 1)
    assert rows.shape == (COUNT, 11)
    return Parameters.of(rows)


def _early(p):
    return DOMAIN.dark_energy_today_and_early(p)[1]


WALLS = {
    "most early dark energy": lambda p: _early(p) > 0.58,
    "most negative early dark energy": lambda p: _early(p) < -0.03,
    "wide's limit on it": lambda p: (
        ~DOMAIN.in_core(p) & (abs(_early(p) - DOMAIN.max_early_fraction) < 1e-3)
    ),
    "slowest expansion": lambda p: slowest_expansion(p) < 0.045,
}


@pytest.mark.parametrize("wall", WALLS)
def test_examples_reach_the_walls_that_are_not_the_boxes(examples, wall):
    assert WALLS[wall](examples).sum() >= 5


def test_each_gap_is_filled_once():
    sample = draw(2000, 1, BULK)
    sample = sample[(sample[:, 1] > 0.1) & (sample[:, 2] < 0.7)]
    light, fast = np.repeat(sample[:1], 2, axis=0)
    light[1], fast[2] = 0.05, 0.9
    candidates = np.array([*sample[:20], light, light, fast, fast])
    assert sorted(map(tuple, farthest_from(sample, candidates, 2))) == [tuple(light), tuple(fast)]
