"""Finite-difference stencils, for the derivatives of CLASS and of emulators without autodiff."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from emu_pk.domain import Z_RANGE
from emu_pk.parameters import Array, Parameters
from emu_pk.reference.request import Modes, Request

# The centres of twelve equal bins in ln k, from 1e-3 to 10 h/Mpc.
WAVENUMBERS = np.array([float(f"{k:.4g}") for k in np.logspace(-3, 1, 25)[1::2]])
REDSHIFTS = (0.0, 0.13, 0.5, 1.0, 2.0, 3.0, 5.0)
_SMALL_FROM = 0.5  # h/Mpc


class Stencil(NamedTuple):
    offsets: tuple[float, ...]
    weights: tuple[float, ...]

    def scaled(self, factor: float) -> "Stencil":
        return Stencil(
            tuple(offset * factor for offset in self.offsets),
            tuple(weight / factor for weight in self.weights),
        )

    def apply(self, function: Callable[[float], Array]) -> Array:
        return sum(w * function(x) for x, w in zip(self.offsets, self.weights, strict=True))


_CENTRAL_2 = Stencil((-1, 1), (-1 / 2, 1 / 2))
_CENTRAL_4 = Stencil((-2, -1, 1, 2), (1 / 12, -8 / 12, 8 / 12, -1 / 12))
_FORWARD_1 = Stencil((0, 1), (-1, 1))
_FORWARD_4 = Stencil((0, 1, 2, 3, 4), (-25 / 12, 4, -3, 4 / 3, -1 / 4))

# Large enough to rise above CLASS's noise of about 1e-6, and small enough for fourth order.
_STEPS = {"omega_b": 4e-4, "h": 0.008, "w0": 0.03, "wa": 0.04, "Omega_k": 0.01}
_REDSHIFT_STEP = 0.04
_ZERO_MASS_STEP = 0.006  # eV: 1 % of the range
MASS_FRACTIONS = ("nu_r1", "nu_r2")
DIFFERENCED = ("omega_b", "omega_cdm", "h", "sum_mnu", "w0", "wa", "Omega_k", *MASS_FRACTIONS)


def parameter_stencil(p: Parameters, name: str) -> Stencil:
    if name in MASS_FRACTIONS:
        return _CENTRAL_2.scaled(0.15 * min(getattr(p, name), 1 - p.nu_r1 - p.nu_r2))
    if name == "sum_mnu":
        if p.sum_mnu == 0:
            return _FORWARD_1.scaled(_ZERO_MASS_STEP)
        return _CENTRAL_4.scaled(min(0.025, p.sum_mnu / 8))
    if name == "omega_cdm":
        return _CENTRAL_4.scaled(0.025 * p.omega_cdm)
    return _CENTRAL_4.scaled(_STEPS.get(name, 0.01))


def redshift_stencil(z: float) -> Stencil:
    """One-sided at the ends of the range."""
    step = _REDSHIFT_STEP * (1 + z)
    if z in Z_RANGE:
        return _FORWARD_4.scaled(step if z == Z_RANGE[0] else -step)
    return _CENTRAL_4.scaled(step)


def with_half(stencil: Stencil) -> tuple[Stencil, Stencil]:
    """The stencil, and the one at half the step that measures its floor."""
    return stencil, stencil.scaled(0.5)


def shifted(p: Parameters, name: str, offset: float) -> Parameters:
    return p._replace(**{name: getattr(p, name) + offset})


def _request(p: Parameters, z: Array, level: str) -> Request:
    k = WAVENUMBERS
    modes = [Modes("acoustic", k[k < _SMALL_FROM] * p.h), Modes("small", k[k > _SMALL_FROM] * p.h)]
    return Request(p, modes, z, level)


def point_request(p: Parameters, level: str = "difference") -> Request:
    return _request(p, REDSHIFTS, level)


def parameter_requests(p: Parameters, name: str, level: str = "difference") -> list[Request]:
    offsets = {x for stencil in with_half(parameter_stencil(p, name)) for x in stencil.offsets}
    return [point_request(shifted(p, name, offset), level) for offset in sorted(offsets)]


def redshift_request(p: Parameters) -> Request:
    z = {
        round(z + offset, 9)
        for z in REDSHIFTS
        for stencil in with_half(redshift_stencil(z))
        for offset in stencil.offsets
    }
    return _request(p, sorted(z), "difference")
