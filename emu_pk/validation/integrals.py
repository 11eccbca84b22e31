"""Derived quantities of CLASS, by converged integrals over its spectrum.

CLASS's own sigma is too coarse at its default sampling. These share no code with the emulator.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.integrate import simpson
from scipy.interpolate import make_interp_spline
from scipy.special import spherical_jn

from emu_pk._arrays import Array
from emu_pk.reference import differences
from emu_pk.reference.solver import Solve

_LN_K = np.linspace(np.log(1e-4), np.log(3e3), 60001)


def top_hat_squared(x: Array) -> Array:
    return (3 * spherical_jn(1, x) / x) ** 2


def top_hat_squared_slope(x: Array) -> Array:
    """In ln x."""
    return -18 * spherical_jn(1, x) * spherical_jn(2, x) / x


def bessel(x: Array) -> Array:
    """j0, under a damping so gentle that it only makes the integral converge."""
    return np.sinc(x / np.pi) * np.exp(-((x / 400) ** 4))


@cache
def _table(kernel: Callable[[Array], Array], lengths: tuple[float, ...]) -> Array:
    # Simpson's weights: those of the ends, and of the inner points by turns.
    ends, odd = simpson(np.eye(3), dx=_LN_K[1] - _LN_K[0])[:2]
    weights = np.resize([2 * ends, odd], len(_LN_K))
    weights[[0, -1]] = ends
    return kernel(np.outer(lengths, np.exp(_LN_K))) * weights


def per_ln_a(function: Callable[[float], Array], z: float) -> Array:
    return -(1 + z) * differences.redshift_stencil(z).apply(lambda offset: function(z + offset))


class Integrals:
    """Over one solve of `samples.dense`."""

    def __init__(self, solve: Solve, field: str) -> None:
        self.k = solve.k
        # The solve's redshifts cluster tightly around each that is asked for.
        self._row = make_interp_spline(solve.z, np.log(solve.field(field)), 5)
        self._dimensionless = cache(self._through_the_nodes)

    def ln_pk(self, k: Array, z: float) -> Array:
        """At some of its nodes."""
        return self._row(z)[self.k.searchsorted(k * (1 - 1e-7))]

    def _through_the_nodes(self, z: float) -> Array:
        """And on as a power law; nothing below the first mode."""
        ln_k = np.log(self.k)
        apart = np.diff(ln_k, prepend=-np.inf) > 5e-3  # a spline through close nodes rings
        spline = make_interp_spline(ln_k[apart], self._row(z)[apart], 3)
        inside = np.clip(_LN_K, ln_k[0], ln_k[-1])
        ln_power = spline(inside) + spline(ln_k[-1], 1) * (_LN_K - inside)
        return np.where(ln_k[0] > _LN_K, 0, np.exp(ln_power + 3 * _LN_K)) / (2 * np.pi**2)

    def of(self, kernel: Callable[[Array], Array], lengths: Array | float, z: float) -> Array:
        """The integral of k^3 P / (2 pi^2) times kernel(k length) over ln k, for each length."""
        table = _table(kernel, tuple(np.ravel(lengths)))
        return (table @ self._dimensionless(z)).reshape(np.shape(lengths))

    def sigma(self, radius: Array | float, z: float) -> Array:
        return np.sqrt(self.of(top_hat_squared, radius, z))
