"""The regions of the domain: the box that each is drawn from, and its condition.

Stored solves were drawn from these numbers, so they are written out here, and never change. They
do not follow the parameter table: a wider domain gets new regions.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Range, Truth, within
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import in_full
from emu_pk.cosmology.verdicts import Box, in_box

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
    early_redshift=1000.0, max_early_fraction=0.10, min_expansion=0.2, optional={},
)  # fmt: skip
in_core, in_wide = DRAWN_FROM.in_core, DRAWN_FROM.in_outer
PRIMORDIAL: dict[str, Range] = {"n_s": (0.84, 1.10), "ln10A_s": (1.61, 4.0)}
BROAD: dict[str, Range] = WIDE | {
    "omega_b": (0.008, 0.06),
    "omega_cdm": (0.02, 0.9),
    "h": (0.4, 1.0),
    "sum_mnu": (0.0, 1.0),
}
BACKGROUND: dict[str, Range] = BROAD | {
    "omega_cdm": (0.001, 1.0),
    "h": (0.2, 1.0),
    "sum_mnu": (0.0, 5.0),
    "Omega_k": (-0.3, 0.3),
}
OPTIONS: dict[str, Range] = {
    "N_eff": (1.0, 6.0),
    "T_ncdm": (0.54, 0.72),
    "YHe": (0.20, 0.30),
    "z_reio": (3.0, 30.0),
    "T_cmb": (2.70, 2.75),
    "alpha_s": (-0.05, 0.05),
}
LIGHTEST: Range = (1e-5, 3e-3)  # eV, in the region "light"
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
# The DES Y3 prior (Abbott et al. 2022, table I).
_LENSING: dict[str, Range] = {
    "Omega_b": (0.03, 0.07),
    "Omega_m": (0.1, 0.9),
    "h": (0.55, 0.91),
    "sum_mnu": (0.06, 0.6),
    "w0": (-2.0, -1 / 3),
    "wa": (0.0, 0.0),
    "Omega_k": (0.0, 0.0),
}
_EXTENDED = DRAWN_FROM._replace(outer=BROAD, optional=OPTIONS)
in_broad = _EXTENDED._replace(optional={}).in_outer


def from_fractions(named: Mapping[str, Any]) -> Parameters:
    """`named` may give `Omega_b` and `Omega_m`."""
    values = dict(named)
    if "Omega_m" not in values:
        return Parameters(**values)
    matter, baryons = (values.pop(name) * values["h"] ** 2 for name in ("Omega_m", "Omega_b"))
    p = Parameters(**values, omega_b=np.round(baryons, 7), omega_cdm=0.0)
    return p._replace(omega_cdm=np.round(matter - Background(p).matter(1.0), 6))


class Region(NamedTuple):
    box: Box
    conditions: tuple[Callable[[Parameters], Truth], ...]

    def contains(self, p: Parameters) -> Truth:
        fractions = {"Omega_b": p.omega_b / p.h**2, "Omega_m": Background(p).matter(1.0) / p.h**2}
        values = in_full(p)._asdict() | fractions
        verdicts = [within(values[name], bounds) for name, bounds in self.box.items()]
        return reduce(np.logical_and, verdicts + [test(p) for test in self.conditions])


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


def _in_survey(p: Parameters) -> Truth:
    return in_wide(p) & (p.w0 + p.wa < -0.5)


def _has_equal_masses(p: Parameters) -> Truth:
    return np.isclose(p.nu_r1, 1 / 3) & np.isclose(p.nu_r2, 1 / 3)


REGIONS = {
    "flat": Region(CORE | {"Omega_k": (0.0, 0.0)}, (in_core, _outside_corner)),
    "core": Region(CORE, (in_core, _outside_corner)),
    "interior": Region(_INTERIOR, (in_core,)),
    "edge": Region(CORE, (in_core, _outside_corner, lambda p: ~np.asarray(in_box(p, _INTERIOR)))),
    "survey": Region(_SURVEY, (_in_survey,)),
    "lcdm": Region(_LCDM, (in_core,)),
    "wide": Region(WIDE, (in_wide,)),
    "quintessence": Region(
        CORE | {"w0": (-0.75, -0.5), "wa": (0.35, 0.6)}, (in_core, in_quintessence_corner)
    ),
    "negative_dark_energy": Region(
        CORE | {"omega_cdm": (0.22, 0.30), "h": (0.55, 0.63)},
        (in_core, lambda p: Background(p).dark_energy(1.0) < 0),
    ),
    "light": Region(
        _SURVEY, (_in_survey, lambda p: within(np.array(p.masses).min(axis=0), LIGHTEST))
    ),
    "extended": Region(CORE | OPTIONS, (_EXTENDED.in_core, _outside_corner)),
    "lensing": Region(_LENSING, (in_broad, _has_equal_masses)),
    "broad": Region(BROAD, (in_broad,)),
}
# These have no spectra.
BACKGROUND_REGIONS = {
    "background": Region(BACKGROUND, (BACKGROUND_DOMAIN.contains,)),
    "sparse_background": Region(
        BACKGROUND | OPTIONS | {"omega_cdm": (0.001, 0.05), "sum_mnu": (0.0, 1.0)},
        (BACKGROUND_DOMAIN.contains,),
    ),
}
