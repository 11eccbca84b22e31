"""Seeded cosmologies for training and for searching. The shares here were set by trial."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.neutrinos import mass_fractions, sum_with_lightest
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import completed
from emu_pk.cosmology.verdicts import in_box
from emu_pk.reference.regions import WIDE
from emu_pk.reference.strata import STRATA, Stratum

Generator = np.random.Generator  # only `random` is used: its stream is the same in every NumPy
_BATCH = 4096
_BISECTIONS = 14
# The equation of state goes last, since it meets a condition sooner than its own bounds.
_SLIDE_LAST = ("w0", "wa")
WITHIN_WIDE = {
    "core": 9, "core_dense": 5, "standard": 3, "flat": 3, "survey": 9, "core_early": 6,
    "early_corner": 2, "negative_early": 0.7, "wide": 7, "wide_early": 4, "wide_limit": 1.2,
    "wide_era": 1.5, "wide_sparse_era": 1.5, "wide_sparse": 2, "wide_stall": 1.5,
}  # fmt: skip
BEYOND_WIDE = {
    "lensing": 9, "broad": 11, "broad_dense": 5, "baryonic": 5, "broad_early": 3,
    "broad_limit": 1.2, "broad_era": 1.5, "broad_sparse_era": 1.5, "broad_sparse": 3,
    "broad_stall": 1.5,
}  # fmt: skip
EVERYWHERE = WITHIN_WIDE | BEYOND_WIDE
USUAL: dict[str, float] = {
    "survey": 5,
    "massless": 3,
    "standard": 1,
    "flat": 1,
}  # where most analyses end up
FIDUCIALS: dict[str, float] = {"survey": 4, "standard": 1, "flat": 1, "core": 5}  # of forecasts
CORNERS = {  # where the spectrum changes fastest, and a search finds the worst errors
    "wide_deep_era": 2.5, "wide_sparse_deep_era": 3, "wide_sparse_era": 1, "wide_stall": 1.5,
    "early_corner": 1, "core": 1, "broad_deep_era": 1.5, "broad_sparse_deep_era": 1.5,
    "broad_stall": 1,
}  # fmt: skip


def _with_usual_masses(p: Parameters, distinct: float, rng: Generator) -> Parameters:
    """As users choose and split them, down to none. A share `distinct` has three different ones."""
    lightness, depth, split, kind, *cuts = rng.random((6, np.size(p.h)))
    scale = np.select(
        [lightness < 0.03, lightness < 0.15, lightness < 0.33], [0, 3e-4**depth, 0.3], 1
    )
    first, second = np.sort(cuts, axis=0)
    free = (p.sum_mnu * scale, first * np.where(kind < 0.3, 1e-3**depth, 1), second - first)
    choices: list[Any] = [
        (free[0], *fractions) for fractions in ((1 / 3, 1 / 3), (0.0, 0.0), (0.0, 0.5))
    ]
    for ordering in ("normal", "inverted"):
        total = sum_with_lightest(ordering, 1e-5 + 0.06 * depth**4)
        choices.append((total, *mass_fractions(ordering, total)))
    equal = split > distinct
    chosen = [equal & (kind < 0.5), equal & (kind < 0.88), equal, kind > 0.86, kind > 0.74]
    sum_mnu, nu_r1, nu_r2 = (
        np.select(chosen, [choice[index] for choice in choices], free[index]) for index in range(3)
    )
    return p._replace(sum_mnu=sum_mnu, nu_r1=nu_r1, nu_r2=nu_r2)


def _with_options(p: Parameters, share: float, rng: Generator) -> Parameters:
    """That share gets optional parameters: most of them all, and the rest one or two."""
    varied, nearness = rng.random((2, np.size(p.h)))
    chance = np.select([varied < 0.7 * share, varied < share], [1, 0.35], 0)
    for name, (low, high) in DOMAIN.optional.items():
        usual = getattr(completed(p), name)
        given, along = rng.random((2, np.size(p.h)))
        value = low + (high - low) * np.clip(1.06 * along - 0.03, 0, 1)
        value = np.where(nearness < 0.15, usual + 0.3 * (value - usual), value)
        if name == "T_ncdm":  # as warm as fits
            states = np.maximum(np.count_nonzero(np.array(p.masses), axis=0), 1)
            value = np.minimum(value, (4 / 11) ** (1 / 3) * (p.N_eff / states) ** 0.25)
        p = p._replace(**{name: np.where(given < chance, value, usual)})
    return p


def _reach(p: Parameters, name: str, goal: Array) -> Array:
    """How near `goal` that parameter can come before each cosmology leaves the domain."""
    reached = np.where(DOMAIN.contains(p._replace(**{name: goal})), goal, getattr(p, name))
    for _ in range(_BISECTIONS):
        middle = (reached + goal) / 2
        inside = DOMAIN.contains(p._replace(**{name: middle}))
        reached, goal = np.where(inside, middle, reached), np.where(inside, goal, middle)
    return reached


def _onto_walls(p: Parameters, rng: Generator) -> Parameters:
    """Walls and vertices, where a network would otherwise extrapolate.

    Each parameter slides until something stops it, so these include the walls that the conditions
    on dark energy make, where the spectrum changes fastest.
    """
    count, boxes = np.size(p.h), (DOMAIN.core, WIDE, DOMAIN.outer)
    innermost = np.array([in_box(p, box) for box in boxes]).argmax(axis=0)
    chance = 0.3 + 0.75 * rng.random(count)
    for name in sorted(DOMAIN.outer, key=_SLIDE_LAST.__contains__):
        low, high = np.array([box[name] for box in boxes])[innermost].T
        start, (moves, short) = getattr(p, name), rng.random((2, count))
        end = _reach(p, name, np.where(start < (low + high) / 2, low, high))
        share = (moves < chance) * (1 - 0.1 * short**3)
        p = p._replace(**{name: start + share * (end - start)})
    return p


def _inside(stratum: Stratum, count: int, distinct: float, options: float, rng: Generator) -> Array:
    found: list[Array] = []
    while sum(map(len, found)) < count:
        unit = rng.random((len(stratum.box), _BATCH))
        unit = (unit + (1 - np.cos(np.pi * unit)) / 2) / 2  # since a fit is weakest at the walls
        p = _with_usual_masses(Parameters(**stratum.fill(unit)), distinct, rng)
        p = _with_options(p._replace(sum_mnu=p.sum_mnu * (not stratum.is_massless)), options, rng)
        found.append(to_rows(p)[stratum.domain.contains(p) & stratum.accepts(p)])
    return np.concatenate(found)[:count]


def draw(
    count: int,
    seed: int,
    shares: Mapping[str, float] = EVERYWHERE,
    *,
    distinct: float = 0.5,
    options: float = 0.3,
    walls: float = 0.2,
) -> Array:
    """Vectors in random order, from the strata in these `shares`.

    The other shares are of those with three masses, with optional parameters, and on walls.
    """
    rng = np.random.default_rng(seed)
    sizes = np.ceil(count * np.array([*shares.values()]) / sum(shares.values())).astype(int)
    with np.errstate(all="ignore"):  # for the draws that are rejected
        parts = [
            _inside(STRATA[name], size, distinct, options, rng)
            for name, size in zip(shares, sizes, strict=True)
        ]
        rows = np.concatenate(parts)[rng.random(sizes.sum()).argsort()[:count]]
        if np.any(moved := rng.random(count) < walls):
            rows[moved] = to_rows(_onto_walls(Parameters.of(rows[moved]), rng))
    return rows
