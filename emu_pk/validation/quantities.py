"""Derived quantities of CLASS, by converged integrals over its spectrum, and their errors.

CLASS's own sigma is too coarse at its default sampling. These share no code with the emulator.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.integrate import simpson
from scipy.interpolate import make_interp_spline
from scipy.special import spherical_jn

from emu_pk.domain import within
from emu_pk.parameters import Array, Parameters
from emu_pk.reference import differences
from emu_pk.reference.catalogue import dense_request
from emu_pk.reference.held_out import DESIGNS, cosmologies
from emu_pk.reference.solver import Solve
from emu_pk.reference.thermal import thermal_history
from emu_pk.validation.claims import Claim
from emu_pk.validation.metrics import MAIN_BAND, Error
from emu_pk.validation.scoring import Score, Scorer, score_each

_Z = np.array([0.0, 0.5, 1.0, 2.0, 5.0])
_BACKGROUND_Z = np.array([0.01, 0.5, 1.0, 2.0, 5.0, 1100.0])
_RADII = np.geomspace(0.05, 100, 12)
_SEPARATIONS = np.array([1.0, 3, 10, 30, 60, 80, 90, 100, 110, 120, 150, 200])
_SPEED_OF_LIGHT = 299792.458
_LN_K = np.linspace(np.log(1e-4), np.log(3e3), 60001)


@cache
def _background(p: Parameters) -> dict[str, Array]:
    with thermal_history(p) as cosmo:
        return {
            "hubble": cosmo.Hubble(_BACKGROUND_Z) * _SPEED_OF_LIGHT,
            "comoving_distance": cosmo.comoving_distance(_BACKGROUND_Z),
            "angular_diameter_distance": cosmo.angular_distance(_BACKGROUND_Z),
            "Omega_m": cosmo.Om_m(np.append(0.0, _BACKGROUND_Z[1:-1])),
            "r_drag": cosmo.rs_drag,
        }


@cache
def _kernels() -> dict[str, Array]:
    k = np.exp(_LN_K)
    x = k * np.append(_RADII, 8.0)[:, None]
    window = 3 * spherical_jn(1, x) / x
    y = k * _SEPARATIONS[:, None]
    return {
        "variance": window**2,
        "variance_slope": -6 * window * spherical_jn(2, x),
        # A damping this gentle only makes the integral converge.
        "correlation": np.sinc(y / np.pi) * np.exp(-((y / 400) ** 4)),
    }


class _Integrals:
    def __init__(self, solve: Solve, field: str) -> None:
        self.solve = solve
        # The solve's redshifts cluster tightly around each of `_Z`.
        self.row = make_interp_spline(solve.z, np.log(solve.field(field)), 5)
        self.nodes = within(solve.k, MAIN_BAND)
        self.dimensionless = cache(self._dimensionless)

    def _dimensionless(self, z: float) -> Array:
        """Through the nodes, and on as a power law; nothing below the first mode."""
        ln_k = np.log(self.solve.k)
        apart = np.diff(ln_k, prepend=-np.inf) > 5e-3  # a spline through close nodes rings
        spline = make_interp_spline(ln_k[apart], self.row(z)[apart], 3)
        inside = np.clip(_LN_K, ln_k[0], ln_k[-1])
        ln_power = spline(inside) + spline(ln_k[-1], 1) * (_LN_K - inside)
        return np.where(ln_k[0] > _LN_K, 0, np.exp(ln_power + 3 * _LN_K)) / (2 * np.pi**2)

    def integral(self, kernel: str, z: float, rows: slice = slice(None)) -> Array:
        return simpson(_kernels()[kernel][rows] * self.dimensionless(z), dx=_LN_K[1] - _LN_K[0])

    def sigma8(self, z: float) -> float:
        return self.integral("variance", z, slice(-1, None))[0] ** 0.5


def _per_ln_a(function: Callable[[float], Array], z: float) -> Array:
    return -(1 + z) * differences.redshift_stencil(z).apply(lambda offset: function(z + offset))


def _from_spectrum(name: str, c: _Integrals) -> tuple[tuple[Array, ...], Callable[[float], Array]]:
    """The arguments that come before z, and the reference as a function of z."""
    k, radii = c.solve.k[c.nodes], slice(-1)
    table: dict[str, tuple[tuple[Array, ...], Callable[[float], Array]]] = {
        "sigma": ((_RADII,), lambda z: c.integral("variance", z, radii) ** 0.5),
        "sigma_slope": (
            (_RADII,),
            lambda z: c.integral("variance_slope", z, radii) / c.integral("variance", z, radii) / 2,
        ),
        "sigma8": ((), c.sigma8),
        "fsigma8": ((), lambda z: _per_ln_a(c.sigma8, z)),
        "growth_factor": ((k,), lambda z: np.exp((c.row(z) - c.row(0))[c.nodes] / 2)),
        "growth_rate": ((k,), lambda z: _per_ln_a(c.row, z)[c.nodes] / 2),
        "correlation": ((_SEPARATIONS,), lambda z: c.integral("correlation", z)),
    }
    return table[name]


def quantity_scores(scorer: Scorer, claim: Claim) -> list[Score]:
    """Each cosmology's largest error over the scales and redshifts sampled."""
    name, call = claim.sample, scorer.subject.call

    def departure(p: Parameters) -> Array:
        if claim.field is None:
            z = np.append(0.0, _BACKGROUND_Z[1:-1]) if name == "Omega_m" else _BACKGROUND_Z
            return call(name, p, *([] if name == "r_drag" else [z])) / _background(p)[name] - 1
        integrals = _Integrals(scorer.load(dense_request(p)), claim.field)
        if name == "S8":
            reference = integrals.sigma8(0.0) * (_background(p)["Omega_m"][0] / 0.3) ** 0.5
            return call(name, p, field=claim.field) / reference - 1
        scales, reference_at = _from_spectrum(name, integrals)
        # Padded to one length, so that the emulator compiles once.
        padded = [np.resize(values, 256) for values in scales]
        value = call(name, p, *padded, _Z, field=claim.field)
        value = value[:, : len(scales[0])] if scales else value
        reference = np.array([reference_at(z) for z in _Z])
        if name == "correlation":  # it crosses zero, so errors are relative to the peak of r^2 xi
            value, reference = value * _SEPARATIONS**2, reference * _SEPARATIONS**2
            return (value - reference) / np.abs(reference).max(axis=1, keepdims=True)
        return value / reference - 1

    points = cosmologies(DESIGNS["quantities"])
    return score_each(points, lambda p: Error(100 * float(np.abs(departure(p)).max())))
