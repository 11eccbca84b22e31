"""The regions of the domain: the box that each is drawn from, and its condition.

Stored solves were drawn from these numbers, so they are written out here, and never change. They
do not follow the parameter table: a wider domain gets new regions.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Range, Truth
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.domain import Box, Domain, in_box
from emu_pk.cosmology.parameters import Parameters

CORE: dict[str, Range] = {
    "omega_b": (0.017, 0.028),
    "omega_cdm": (0.05, 0.30),
    "h": (0.55, 0.85),
    "sum_mnu": (0.0, 0.6),
    "w0": (-1.5, -0.5),
    "wa": (-1.0, 0.6),
    "Omega_k": (-0.15, 0.15),
}
WIDE: dict[str, Range] = CORE | {"h": (0.50, 0.90), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0)}
DRAWN_FROM = Domain(
    (1e-4, 300.0), (0.0, 5.0), CORE, WIDE,
    early_redshift=1000.0, max_early_fraction=0.10, min_expansion=0.2,
)  # fmt: skip
in_core, in_wide = DRAWN_FROM.in_core, DRAWN_FROM.in_wide
PRIMORDIAL: dict[str, Range] = {"n_s": (0.84, 1.10), "ln10A_s": (1.61, 4.0)}
EDGE_MARGIN = 0.1
QUINTESSENCE_FROM = -0.15  # in w0 + wa

_INTERIOR = {
    name: (low + EDGE_MARGIN * (high - low), high - EDGE_MARGIN * (high - low))
    for name, (low, high) in CORE.items()
}
_SURVEY: dict[str, Range] = {
    "omega_b": (0.021, 0.024),
    "omega_cdm": (0.10, 0.14),
    "h": (0.60, 0.75),
    "sum_mnu": (0.0, 0.4),
    "w0": (-1.3, 0.0),
    "wa": (-3.0, 0.5),
    "Omega_k": (-0.05, 0.05),
}
# Massless and flat, over a box that five-parameter emulators such as CosmoPower cover.
_LCDM: dict[str, Range] = {
    "omega_b": (0.01875, 0.02625),
    "omega_cdm": (0.05, 0.255),
    "h": (0.64, 0.82),
    "sum_mnu": (0.0, 0.0),
    "w0": (-1.0, -1.0),
    "wa": (0.0, 0.0),
    "Omega_k": (0.0, 0.0),
    "ln10A_s": (1.61, 3.91),
}


class Region(NamedTuple):
    box: Box
    conditions: tuple[Callable[[Parameters], Truth], ...]

    def contains(self, p: Parameters) -> Truth:
        return reduce(np.logical_and, (test(p) for test in self.conditions), in_box(p, self.box))


def in_quintessence_corner(p: Parameters) -> Truth:
    return p.w0 + p.wa > QUINTESSENCE_FROM


def is_solvable(p: Parameters) -> Truth:
    """CLASS's closure of the multipoles is singular once light has reached the antipode."""
    root_a, background = (np.arange(100) + 0.5) / 100, Background(p)
    with np.errstate(invalid="ignore"):  # NaN if there is no big bang
        age = np.mean([2 * x / np.sqrt(background.total(x * x)) for x in root_a], axis=0)
    return -p.Omega_k * (p.h * age) ** 2 < np.pi**2


def _outside_corner(p: Parameters) -> Truth:
    return ~np.asarray(in_quintessence_corner(p))


REGIONS = {
    "flat": Region(CORE | {"Omega_k": (0.0, 0.0)}, (in_core, _outside_corner)),
    "core": Region(CORE, (in_core, _outside_corner)),
    "interior": Region(_INTERIOR, (in_core,)),
    "edge": Region(CORE, (in_core, _outside_corner, lambda p: ~np.asarray(in_box(p, _INTERIOR)))),
    "survey": Region(_SURVEY, (in_wide, lambda p: p.w0 + p.wa < -0.5)),
    "lcdm": Region(_LCDM, (in_core,)),
    "wide": Region(WIDE, (in_wide,)),
    "quintessence": Region(
        CORE | {"w0": (-0.75, -0.5), "wa": (0.35, 0.6)}, (in_core, in_quintessence_corner)
    ),
    "negative_dark_energy": Region(
        CORE | {"omega_cdm": (0.22, 0.30), "h": (0.55, 0.63)},
        (in_core, lambda p: Background(p).dark_energy(1.0) < 0),
    ),
}
