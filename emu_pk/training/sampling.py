"""Where the teacher is asked for examples, and along which directions for their slopes."""

from collections.abc import Sequence

import numpy as np

from emu_pk.domain import CORE, WIDE, Z_RANGE, contains, in_core, keeps_expanding
from emu_pk.parameters import NAMES, Array, Parameters
from emu_pk.reference.training_design import BULK, EARLY_CORNER, EXTREMES, VERTICES, draw
from emu_pk.training.coverage import farthest_from

_REDSHIFTS_EACH = 8
# A slope's error counts as much as the error that it makes in a value over one of these steps.
REDSHIFT_STEP = 0.6
_LARGEST_MASS_STEP = 0.1  # eV: a light state's step is about its mass
# A forecast separates the mass from parameters that mimic it, and so magnifies this slope's error.
_MASS_EMPHASIS = 2.5
_BISECTIONS = 16
# The equation of state goes last, since it meets a condition sooner than its own bounds.
_SLIDING_ORDER = ("omega_b", "omega_cdm", "h", "sum_mnu", "Omega_k", "w0", "wa")


def _with_usual_masses(rows: Array, rng: np.random.Generator) -> Array:
    """Masses as users choose and split them, down to none."""
    count = len(rows)
    split, lightness = rng.random(count), rng.random(count)
    total, fractions = rows[:, 5], rows[:, 9:]
    total *= np.select(
        [lightness < 0.03, lightness < 0.17, lightness < 0.35],
        [0, 10 ** (-3 * rng.random(count)), 0.3],
        1,
    )
    fractions[split < 0.25] = 1 / 3
    fractions[(split >= 0.25) & (split < 0.45)] = 0
    fractions[split > 0.85, 0] *= 10 ** (-3 * rng.random(int(np.sum(split > 0.85))))
    return rows


def _inside(count: int, seed: int, strata: Sequence[str]) -> Array:
    rows = _with_usual_masses(draw(2 * count, seed, strata), np.random.default_rng(seed))
    return rows[keeps_expanding(Parameters.of(rows))][:count]


def _reach(rows: Array, column: int, goal: Array) -> Array:
    """How near `goal` that column can come before each row leaves the domain."""
    trial, reached = rows.copy(), rows[:, column]
    for _ in range(_BISECTIONS):
        trial[:, column] = middle = (reached + goal) / 2
        inside = contains(Parameters.of(trial))
        reached, goal = np.where(inside, middle, reached), np.where(inside, goal, middle)
    return reached


def _on_walls(count: int, seed: int, strata: Sequence[str]) -> Array:
    """Walls and vertices, where a network would otherwise extrapolate.

    Each parameter slides until something stops it, so these include the walls that the conditions
    on dark energy make, where the spectrum changes fastest.
    """
    rows, rng = _inside(2 * count, seed, strata), np.random.default_rng((seed, 1))
    rows = rows[contains(Parameters.of(rows))][:count]
    core, chance = in_core(Parameters.of(rows)), rng.choice([0.4, 0.7, 0.95], count)
    for name in _SLIDING_ORDER:
        low, high = np.where(core[:, None], CORE[name], WIDE[name]).T
        column = NAMES.index(name)
        start = rows[:, column]
        end = _reach(rows, column, np.where(start < (low + high) / 2, low, high))
        share = (rng.random(count) < chance) * (1 - 0.1 * rng.random(count) ** 3)
        rows[:, column] += share * (end - start)
    return rows


def _standard(count: int, seed: int) -> Array:
    """Flat, with a cosmological constant, and half of them massless."""
    rows = _inside(count, seed, ["core"])
    rows[:, 6:9], rows[::2, 5] = (-1, 0, 0), 0
    return rows


def draw_cosmologies(count: int, seed: int) -> Array:
    """The strata of the training solves, with more where posteriors lie and on the walls."""
    share, corners = count // 64, EARLY_CORNER + VERTICES
    parts = [
        _standard(2 * share, seed + 5),
        _inside(4 * share, seed + 1, ["survey"]),
        _inside(3 * share, seed + 2, EXTREMES),
        _on_walls(4 * share, seed + 3, BULK),
        _on_walls(2 * share, seed + 4, EXTREMES),
        _inside(share, seed + 6, corners),
        _on_walls(share, seed + 7, corners),
    ]
    in_gaps = 2 * share
    rows = np.concatenate([_inside(count - in_gaps - sum(map(len, parts)), seed, BULK), *parts])
    candidates = _on_walls(2 * count, seed + 8, BULK + EXTREMES + corners)
    return np.concatenate([rows, farthest_from(rows, candidates, in_gaps)])


def draw_redshifts(count: int, rng: np.random.Generator) -> Array:
    """Stratified in ln(1 + z), with a few exactly at each end."""
    along = (np.arange(_REDSHIFTS_EACH) + rng.random((count, _REDSHIFTS_EACH))) / _REDSHIFTS_EACH
    return (1.1 + Z_RANGE[1]) ** np.clip(along * 1.1 - 0.07, 0, 1) - 1


def draw_mass_steps(rows: Array, rng: np.random.Generator) -> Array:
    """The change in each row as every state gains or loses in proportion to its mass."""
    p = Parameters.of(rows)
    masses, fractions = np.stack(p.masses), np.stack(p._replace(sum_mnu=1.0).masses)
    heaviest = masses.max(axis=0)
    # If all are light their effect is small, but its slope matters no less.
    emphasis = _MASS_EMPHASIS * (heaviest + 0.08) / (heaviest + 0.01)
    shares = emphasis * rng.choice([-1, 1], masses.shape) / (1 + masses / _LARGEST_MASS_STEP)
    mean = (fractions * shares).sum(axis=0)
    nu_r1, nu_r2, _ = fractions * (shares - mean)
    still = Parameters.of(np.zeros_like(rows))
    return np.column_stack(still._replace(sum_mnu=p.sum_mnu * mean, nu_r1=nu_r1, nu_r2=nu_r2))
