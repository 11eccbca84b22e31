"""Where the teacher is asked for examples, and along which directions for their slopes.

The shares and steps here were tuned by trial.
"""

from collections.abc import Sequence

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.training_design import BULK, EARLY_CORNER, EXTREMES, VERTICES, draw
from emu_pk.training.coverage import farthest_from
from emu_pk.training.target import DOMAIN

_REDSHIFTS_EACH = 8
# A slope's error counts as much as the error that it makes in a value over one of these steps.
REDSHIFT_STEP = 0.6
_LARGEST_MASS_STEP = 0.1  # eV: a light state's step is about its mass
# A forecast separates the mass from parameters that mimic it, and so magnifies this slope's error.
_MASS_EMPHASIS = 2.5
_BISECTIONS = 16
# The equation of state goes last, since it meets a condition sooner than its own bounds.
_SLIDE_LAST = ("w0", "wa")


def _with_usual_masses(rows: Array, rng: np.random.Generator) -> Array:
    """Masses as users choose and split them, down to none."""
    count = len(rows)
    split, lightness = rng.random(count), rng.random(count)
    p = Parameters.of(rows)
    scale = np.select(
        [lightness < 0.03, lightness < 0.17, lightness < 0.35],
        [0, 10 ** (-3 * rng.random(count)), 0.3],
        1,
    )
    nu_r1, nu_r2 = (
        np.select([split < 0.25, split < 0.45], [1 / 3, 0], x) for x in (p.nu_r1, p.nu_r2)
    )
    nu_r1[split > 0.85] *= 10 ** (-3 * rng.random(int(np.sum(split > 0.85))))
    return to_rows(p._replace(sum_mnu=p.sum_mnu * scale, nu_r1=nu_r1, nu_r2=nu_r2))


def _inside(count: int, seed: int, strata: Sequence[str]) -> Array:
    rows = _with_usual_masses(draw(2 * count, seed, strata), np.random.default_rng(seed))
    return rows[DOMAIN.keeps_expanding(Parameters.of(rows))][:count]


def _reach(p: Parameters, name: str, goal: Array) -> Array:
    """How near `goal` that parameter can come before each cosmology leaves the domain."""
    reached = getattr(p, name)
    for _ in range(_BISECTIONS):
        middle = (reached + goal) / 2
        inside = DOMAIN.contains(p._replace(**{name: middle}))
        reached, goal = np.where(inside, middle, reached), np.where(inside, goal, middle)
    return reached


def _on_walls(count: int, seed: int, strata: Sequence[str]) -> Array:
    """Walls and vertices, where a network would otherwise extrapolate.

    Each parameter slides until something stops it, so these include the walls that the conditions
    on dark energy make, where the spectrum changes fastest.
    """
    rows, rng = _inside(2 * count, seed, strata), np.random.default_rng((seed, 1))
    p = Parameters.of(rows[DOMAIN.contains(Parameters.of(rows))][:count])
    core, chance = np.asarray(DOMAIN.in_core(p)), rng.choice([0.4, 0.7, 0.95], count)
    for name in sorted(DOMAIN.wide, key=_SLIDE_LAST.__contains__):
        low, high = np.where(core[:, None], DOMAIN.core[name], DOMAIN.wide[name]).T
        start = getattr(p, name)
        end = _reach(p, name, np.where(start < (low + high) / 2, low, high))
        share = (rng.random(count) < chance) * (1 - 0.1 * rng.random(count) ** 3)
        p = p._replace(**{name: start + share * (end - start)})
    return to_rows(p)


def _standard(count: int, seed: int) -> Array:
    """Flat, with a cosmological constant, and half of them massless."""
    p = Parameters.of(_inside(count, seed, ["core"]))
    return to_rows(
        p._replace(w0=-1.0, wa=0.0, Omega_k=0.0, sum_mnu=p.sum_mnu * (np.arange(count) % 2))
    )


def draw_hard_cases(count: int, seed: int) -> Array:
    """On the walls and vertices of every stratum."""
    return _on_walls(count, seed, BULK + EXTREMES + EARLY_CORNER + VERTICES)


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
    candidates = draw_hard_cases(2 * count, seed + 8)
    return np.concatenate([rows, farthest_from(rows, candidates, in_gaps)])


def draw_redshifts(count: int, rng: np.random.Generator) -> Array:
    """Stratified in ln(1 + z), with a few exactly at each end."""
    along = (np.arange(_REDSHIFTS_EACH) + rng.random((count, _REDSHIFTS_EACH))) / _REDSHIFTS_EACH
    return (1.1 + DOMAIN.z[1]) ** np.clip(along * 1.1 - 0.07, 0, 1) - 1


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
