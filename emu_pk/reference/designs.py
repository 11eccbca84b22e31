"""The held-out designs, which only score, and the development ones, which guide the training.

A design never changes. A sample grows by a further design, with a seed of its own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Floats
from emu_pk.cosmology.neutrinos import ORDERINGS, mass_fractions, minimum_sum
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.regions import PRIMORDIAL, REGIONS
from emu_pk.reference.request import Modes, Request

# Only 0 is a training node.
REDSHIFTS = (0.0, 0.13, 0.5, 1.0, 1.37, 2.0, 3.0, 4.2, 5.0)
K_AMPLITUDE = 0.05  # h/Mpc, like the nodes below
SMALL_UP_TO = 10.0
_ACOUSTIC_NODES = (1e-4, 1e-3, K_AMPLITUDE, 0.1, 0.3)
_SMALL_NODES = (1.2, 1.8, 2.8, 5.0, SMALL_UP_TO)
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
}
SPLITS = {"held-out": HELD_OUT, "development": DEVELOPMENT}


def _latin_hypercube(rng: np.random.Generator, count: int, dimensions: int) -> Floats:
    # Only `random` is used: its stream, unlike those of the shuffles, is the same in every NumPy.
    cells = rng.random((count, dimensions)).argsort(axis=0)
    return (cells + rng.random((count, dimensions))) / count


def _onto_walls(unit: Floats, rng: np.random.Generator) -> Floats:
    """A quarter of the points go to vertices, and a half to one or more walls."""
    chance = np.resize([1.0, 0.25, 0.25, 0.0], len(unit))[:, None]
    return np.where(rng.random(unit.shape) < chance, np.round(unit), unit)


def _split_masses(p: Parameters, region: str, index: int) -> Parameters:
    """A third of a design keeps its three distinct masses, which cost thrice as much to solve."""
    if region in ("flat", "lcdm"):
        ordering = "degenerate"
    elif region == "survey":
        ordering = ORDERINGS[index % len(ORDERINGS)]
        lowest, highest = minimum_sum(ordering), REGIONS[region].box["sum_mnu"][1]
        p = p._replace(sum_mnu=round(lowest + float(p.sum_mnu) * (1 - lowest / highest), 6))
    elif index % 3 == 2:
        return p
    else:
        ordering = ("degenerate", "single")[index % 3]
    nu_r1, nu_r2 = mass_fractions(ordering, p.sum_mnu)
    return p._replace(nu_r1=round(float(nu_r1), 12), nu_r2=round(float(nu_r2), 12))


@cache
def cosmologies(design: Design, distinct_masses: bool = False) -> tuple[Parameters, ...]:
    """A Latin hypercube; points outside the region are replaced from further hypercubes."""
    region = REGIONS[design.region]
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
            p = Parameters(**named, nu_r1=first, nu_r2=round(second - first, 6))
            if not distinct_masses:
                p = _split_masses(p, design.region, len(found))
            if region.contains(p):
                found.append(p)
    return tuple(found[: design.size])


def spectrum_request(p: Parameters, *, tail: bool = False, level: str = "converged") -> Request:
    """From the first mode to 10 h/Mpc, or with `tail` to 300."""
    modes = [
        Modes("acoustic", [k * p.h for k in _ACOUSTIC_NODES], _OWN_GRID),
        Modes("small", [k * p.h for k in _SMALL_NODES]),
    ]
    if tail:
        modes.append(Modes("tail", [k * p.h for k in _TAIL_NODES]))
    return Request(p, modes, REDSHIFTS, level)


@cache
def spectrum_requests(design: Design) -> tuple[Request, ...]:
    points = cosmologies(design)
    return tuple(spectrum_request(p, tail=index < design.tails) for index, p in enumerate(points))
