"""The held-out designs, which only score, and the development ones, which guide the training.

A design never changes. A sample grows by a further design, with a seed of its own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Floats
from emu_pk.cosmology.neutrinos import ORDERINGS, mass_fractions, minimum_sum, sum_with_lightest
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.presets import PLANCK_2018
from emu_pk.cosmology.vectors import as_floats
from emu_pk.reference.regions import (
    BACKGROUND_REGIONS,
    LIGHTEST,
    PRIMORDIAL,
    REGIONS,
    from_fractions,
)
from emu_pk.reference.request import Modes, Request

# Only 0 is a training node.
REDSHIFTS = (0.0, 0.13, 0.5, 1.0, 1.37, 2.0, 3.0, 4.2, 5.0)
EARLY_REDSHIFTS = (5.3, 7.3, 12.0, 21.0, 38.0, 65.0, 99.0, 150.0, 200.0)
EARLY_Z_MAX = 260.0
K_AMPLITUDE = 0.05  # h/Mpc, like the nodes below
SMALL_UP_TO = 10.0
_ACOUSTIC_NODES = (1e-4, 1e-3, K_AMPLITUDE, 0.1, 0.3)
_SMALL_NODES = (1.2, 1.8, 2.8, 5.0, SMALL_UP_TO)
_DENSE_BAO_NODES = (0.6, 0.85)  # 1/Mpc: with much matter, the BAO reach past CLASS's own grid
_TAIL_NODES = (16.0, 28.0, 50.0, 85.0, 140.0, 210.0, 300.0)
# CLASS's own nodes move with the cosmology, so they fall between the emulator's at random.
_OWN_GRID = {
    "P_k_max_1/Mpc": 0.45,
    "k_per_decade_for_pk": 7,
    "k_per_decade_for_bao": 50,
    "k_min_tau0": 0.3,
}


class Design(NamedTuple):
    region: str
    size: int
    seed: int
    tails: int = 0  # how many of its cosmologies are solved beyond 10 h/Mpc
    early: bool = False  # whether they are solved at `EARLY_REDSHIFTS` too


# Training draws from seeds 1001 to 1999.
HELD_OUT = {
    "flat": Design("flat", 64, 2001),
    "core": Design("core", 64, 2002),
    "interior": Design("interior", 24, 2003),
    "edge": Design("edge", 32, 2004),
    "survey": Design("survey", 32, 2005),
    "wide": Design("wide", 48, 2006),
    "quintessence": Design("quintessence", 24, 2007),
    "negative_dark_energy": Design("negative_dark_energy", 12, 2008),
    "tail": Design("core", 16, 2009, tails=16),
    "derivative": Design("core", 12, 2010),
    "lcdm": Design("lcdm", 32, 2011),
    "quantities": Design("core", 12, 2012),
    "light": Design("light", 16, 2013, early=True),
    "extended": Design("extended", 32, 2014, early=True),
    "lensing": Design("lensing", 48, 2015, early=True),
    "broad": Design("broad", 48, 2016, early=True),
    "extended_tail": Design("extended", 12, 2017, tails=12, early=True),
    "core_derivative": Design("core", 12, 2018),
    "extended_derivative": Design("extended", 12, 2019),
    "lensing_derivative": Design("lensing", 12, 2020),
    "light_derivative": Design("light", 12, 2021),
    "extended_quantities": Design("extended", 12, 2022),
    "lensing_quantities": Design("lensing", 12, 2023),
    "background": Design("background", 48, 2024),
    "sparse_background": Design("sparse_background", 32, 2025),
}
DEVELOPMENT = {
    "flat": Design("flat", 6, 3006),
    "core": Design("core", 15, 3001, tails=2),
    "interior": Design("interior", 4, 3007),
    "edge": Design("edge", 8, 3008),
    "survey": Design("survey", 8, 3009),
    "wide": Design("wide", 9, 3002, tails=2),
    "quintessence": Design("quintessence", 6, 3003, tails=2),
    "negative_dark_energy": Design("negative_dark_energy", 4, 3011),
    "tail": Design("core", 3, 3012, tails=3),
    "derivative": Design("core", 8, 3004),
    "lcdm": Design("lcdm", 6, 3010),
    "quantities": Design("core", 4, 3005),
    "light": Design("light", 6, 3013, early=True),
    "extended": Design("extended", 10, 3014, early=True),
    "lensing": Design("lensing", 12, 3015, early=True),
    "broad": Design("broad", 14, 3016, early=True),
    "extended_tail": Design("extended", 4, 3017, tails=4, early=True),
    "extended_derivative": Design("extended", 3, 3019),
    "lensing_derivative": Design("lensing", 3, 3020),
    "light_derivative": Design("light", 3, 3021),
    "extended_quantities": Design("extended", 2, 3022),
    "lensing_quantities": Design("lensing", 2, 3023),
    "background": Design("background", 48, 3024),
    "sparse_background": Design("sparse_background", 32, 3025),
}
LIGHT_FIDUCIALS = tuple(  # the usual ones of forecasts
    as_floats(PLANCK_2018.replace(sum_mnu=total, neutrinos=ordering))
    for ordering, total in (("normal", 0.06), ("inverted", 0.1))
)
SPLITS = {"held-out": HELD_OUT, "development": DEVELOPMENT}


def _latin_hypercube(rng: np.random.Generator, count: int, dimensions: int) -> Floats:
    # Only `random` is used: its stream, unlike those of the shuffles, is the same in every NumPy.
    cells = rng.random((count, dimensions)).argsort(axis=0)
    return (cells + rng.random((count, dimensions))) / count


def _onto_walls(unit: Floats, rng: np.random.Generator) -> Floats:
    """A quarter of the points go to vertices, and a half to one or more walls."""
    chance = np.resize([1.0, 0.25, 0.25, 0.0], len(unit))[:, None]
    return np.where(rng.random(unit.shape) < chance, np.round(unit), unit)


def in_ordering(p: Parameters, ordering: str) -> Parameters:
    nu_r1, nu_r2 = mass_fractions(ordering, p.sum_mnu)
    return p._replace(nu_r1=round(float(nu_r1), 12), nu_r2=round(float(nu_r2), 12))


def _with_light_state(p: Parameters, index: int) -> Parameters:
    """Its mass is even in the logarithm. The others follow an ordering, equal it, or are free."""
    along = float(p.sum_mnu) / REGIONS["light"].box["sum_mnu"][1]
    lightest = LIGHTEST[0] * (LIGHTEST[1] / LIGHTEST[0]) ** along
    if ordering := ("normal", "inverted", "degenerate", None)[index % 4]:
        total = round(float(sum_with_lightest(ordering, lightest)), 8)
        return in_ordering(p._replace(sum_mnu=total), ordering)
    total = round(0.02 + 0.38 * float(p.nu_r1), 6)
    return p._replace(sum_mnu=total, nu_r1=round(lightest / total, 12))


def _split_masses(p: Parameters, region: str, index: int) -> Parameters:
    """A third of a design keeps its three distinct masses, which cost thrice as much to solve."""
    if region == "light":
        return _with_light_state(p, index)
    if region in ("flat", "lcdm", "lensing"):
        ordering = "degenerate"
    elif region == "survey":
        ordering = ORDERINGS[index % len(ORDERINGS)]
        lowest, highest = minimum_sum(ordering), REGIONS[region].box["sum_mnu"][1]
        p = p._replace(sum_mnu=round(lowest + float(p.sum_mnu) * (1 - lowest / highest), 6))
    elif index % 3 == 2:
        return p
    else:
        ordering = ("degenerate", "single")[index % 3]
    return in_ordering(p, ordering)


@cache
def cosmologies(design: Design, distinct_masses: bool = False) -> tuple[Parameters, ...]:
    """A Latin hypercube; points outside the region are replaced from further hypercubes."""
    region = (REGIONS | BACKGROUND_REGIONS)[design.region]
    box = {**region.box} | {n: r for n, r in PRIMORDIAL.items() if n not in region.box}
    low, high = np.array(list(box.values())).T
    rng = np.random.default_rng(design.seed)
    found: list[Parameters] = []
    while len(found) < design.size:
        unit = _latin_hypercube(rng, design.size, len(box) + 2)  # the last two cut up the mass
        if design.region == "edge":
            unit[:, :-2] = _onto_walls(unit[:, :-2], rng)
        values = np.round(low + (high - low) * unit[:, :-2], 6).tolist()
        cuts = np.round(np.sort(unit[:, -2:], axis=1), 6).tolist()
        for row, (first, second) in zip(values, cuts, strict=True):
            named = dict(zip(box, row, strict=True))
            if "Omega_m" in named:
                p = as_floats(from_fractions(named))
            else:
                p = Parameters(**named, nu_r1=first, nu_r2=round(second - first, 6))
            if not distinct_masses:
                p = _split_masses(p, design.region, len(found))
            if region.contains(p):
                found.append(p)
    return tuple(found[: design.size]) + LIGHT_FIDUCIALS * (design == HELD_OUT["light"])


@cache
def ordered_cosmologies(design: Design) -> tuple[Parameters, ...]:
    """Those of a light design, in either ordering, with a lightest state from 0.5 to 3 meV.

    For a lighter one, a step that stays above zero mass would be lost in CLASS's noise.
    """
    found = []
    for index, p in enumerate(cosmologies(design)):
        ordering = ("normal", "inverted")[index % 2]
        total = sum_with_lightest(ordering, 5e-4 + 2.5e-3 * (index + 0.5) / design.size)
        found.append(in_ordering(p._replace(sum_mnu=round(float(total), 8)), ordering))
    return tuple(found)


def spectrum_request(
    p: Parameters, *, tail: bool = False, early: bool = False, level: str = "converged"
) -> Request:
    """From the first mode to 10 h/Mpc, or with `tail` to 300."""
    small = [k * p.h for k in _SMALL_NODES] + [*_DENSE_BAO_NODES] * bool(p.omega_cdm > 0.3)
    modes = [
        Modes("acoustic", [k * p.h for k in _ACOUSTIC_NODES], _OWN_GRID),
        Modes("small", small),
    ]
    if tail:
        modes.append(Modes("tail", [k * p.h for k in _TAIL_NODES]))
    if early:
        return Request(p, modes, REDSHIFTS + EARLY_REDSHIFTS, level, EARLY_Z_MAX)
    return Request(p, modes, REDSHIFTS, level)


@cache
def spectrum_requests(design: Design) -> tuple[Request, ...]:
    return tuple(
        spectrum_request(p, tail=index < design.tails, early=design.early)
        for index, p in enumerate(cosmologies(design))
    )
