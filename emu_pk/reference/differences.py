"""Finite-difference stencils, for the derivatives of CLASS and of emulators without autodiff."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background import n_eff_per_state
from emu_pk.cosmology.neutrinos import mass_fractions, minimum_sum
from emu_pk.cosmology.parameters import MASS_FRACTIONS, TABLE, Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.reference.request import Modes, Request

# The centres of twelve equal bins in ln k, from 1e-3 to 10 h/Mpc.
WAVENUMBERS = np.array([float(f"{k:.4g}") for k in np.logspace(-3, 1, 25)[1::2]])
REDSHIFTS = (0.0, 0.13, 0.5, 1.0, 2.0, 3.0, 5.0)
_SMALL_FROM = 0.5  # h/Mpc


class Stencil(NamedTuple):
    offsets: tuple[float, ...]
    weights: tuple[float, ...]

    def scaled(self, factor: float) -> Stencil:
        return Stencil(
            tuple(offset * factor for offset in self.offsets),
            tuple(weight / factor for weight in self.weights),
        )

    def apply(self, function: Callable[[float], Array]) -> Array:
        terms = [w * function(x) for x, w in zip(self.offsets, self.weights, strict=True)]
        return sum(terms[1:], terms[0])


_CENTRAL_2 = Stencil((-1, 1), (-1 / 2, 1 / 2))
_CENTRAL_4 = Stencil((-2, -1, 1, 2), (1 / 12, -8 / 12, 8 / 12, -1 / 12))
_FORWARD_4 = Stencil((0, 1, 2, 3, 4), (-25 / 12, 4, -3, 4 / 3, -1 / 4))

_REDSHIFT_STEP = 0.04
ORDERED_MASS = "sum_mnu_ordered"  # the name of a slope in `sum_mnu` that holds the ordering
DIFFERENCED = tuple(name for name, facts in TABLE.items() if facts.step)
EXACT = tuple(name for name in TABLE if name not in DIFFERENCED)


def central_stencil(step: float) -> Stencil:
    return _CENTRAL_4.scaled(step)


def ordering_of(p: Parameters) -> str:
    """For masses that follow one: the middle state is near the heaviest only if it is inverted."""
    _, middle, heavy = p.masses
    return "inverted" if middle > 0.9 * heavy else "normal"


def _room_for_states(p: Parameters, name: str) -> float:
    """How far `N_eff` can fall, or `T_ncdm` rise, before the massless part turns negative."""
    total = value_of(p, "N_eff")
    carried = sum(mass > 0 for mass in p.masses) * n_eff_per_state(p)
    if name == "N_eff":
        return float(total - carried)
    return float(value_of(p, "T_ncdm") * ((total / carried) ** 0.25 - 1))


def parameter_stencil(p: Parameters, name: str) -> Stencil:
    """The table's step is a share of the value for `omega_cdm`, and of the room for a fraction."""
    if name == ORDERED_MASS:
        return _CENTRAL_4.scaled(float(p.sum_mnu - minimum_sum(ordering_of(p))) / 3)
    step, value = TABLE[name].step or 0.01, float(getattr(p, name))
    if name in ("N_eff", "T_ncdm") and (room := _room_for_states(p, name)) < 2 * step:
        return _CENTRAL_4.scaled(room / 2)
    if name in MASS_FRACTIONS:
        return _CENTRAL_2.scaled(step * min(value, float(1 - p.nu_r1 - p.nu_r2)))
    if name == "sum_mnu":
        return _CENTRAL_4.scaled(min(step, value / 8))
    return _CENTRAL_4.scaled(step * value if name == "omega_cdm" else step)


def redshift_stencil(z: float) -> Stencil:
    """One-sided at the ends of the range."""
    step = _REDSHIFT_STEP * (1 + z)
    if z in (REDSHIFTS[0], REDSHIFTS[-1]):
        return _FORWARD_4.scaled(step if z == REDSHIFTS[0] else -step)
    return _CENTRAL_4.scaled(step)


def with_half(stencil: Stencil) -> tuple[Stencil, Stencil]:
    """The stencil, and the one at half the step that measures its floor."""
    return stencil, stencil.scaled(0.5)


def shifted(p: Parameters, name: str, offset: float) -> Parameters:
    if name == ORDERED_MASS:
        nu_r1, nu_r2 = mass_fractions(ordering_of(p), p.sum_mnu + offset)
        return p._replace(sum_mnu=p.sum_mnu + offset, nu_r1=nu_r1, nu_r2=nu_r2)
    return p._replace(**{name: getattr(p, name) + offset})


def _request(p: Parameters, z: Sequence[float], level: str) -> Request:
    k = WAVENUMBERS
    modes = [Modes("acoustic", k[k < _SMALL_FROM] * p.h), Modes("small", k[k > _SMALL_FROM] * p.h)]
    return Request(p, modes, z, level)


@cache
def point_request(p: Parameters, level: str) -> Request:
    return _request(p, REDSHIFTS, level)


def parameter_requests(p: Parameters, name: str, level: str = "difference") -> list[Request]:
    offsets = {x for stencil in with_half(parameter_stencil(p, name)) for x in stencil.offsets}
    return [point_request(shifted(p, name, offset), level) for offset in sorted(offsets)]


@cache
def redshift_request(p: Parameters) -> Request:
    z = {
        round(z + offset, 9)
        for z in REDSHIFTS
        for stencil in with_half(redshift_stencil(z))
        for offset in stencil.offsets
    }
    return _request(p, sorted(z), "difference")
