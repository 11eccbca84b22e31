"""Quantities that follow from the spectrum. Each returns an array by redshift and `x`."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.background import acoustic_scale
from emu_pk.domain import K_RANGE, Range
from emu_pk.parameters import Array
from emu_pk.products import matmul
from emu_pk.spectrum import Spectrum

RADIUS_RANGE: Range = (0.05, 100.0)  # Mpc/h
SEPARATION_RANGE: Range = (1.0, 200.0)  # Mpc/h

Quantity = Callable[[Spectrum, Array, Array], Array]


def _log_grid(bounds: Range, count: int) -> tuple[Array, Array]:
    """Wavenumbers, and trapezoid weights that turn P into the variance that it holds."""
    k = np.geomspace(*bounds, count)
    weights = k**3 * math.log(k[1] / k[0]) / (2 * math.pi**2)
    weights[[0, -1]] /= 2
    return k, weights


# Past the domain, since stopping at its end would cost the slope 0.02 % at the smallest radius.
_SIGMA_K, _SIGMA_WEIGHTS = _log_grid((K_RANGE[0], 1500.0), 544)
_CORRELATION_K, _CORRELATION_WEIGHTS = _log_grid(K_RANGE, 4096)


def _fade(x: Array, centre: float) -> Array:
    """From 1 to 0 around `centre`, so smoothly that an oscillation under it integrates the same."""
    return jax.scipy.special.erfc((x / centre - 1) * 4.5) / 2


def _top_hat_squared(x: Array) -> Array:
    """At large x, where the grid cannot follow the oscillation, its mean takes over."""
    small, large = jnp.where(x < 1, x * x, 0), jnp.where(x < 1, 1, x)
    series = 1 - small / 10 * (
        1 - small / 28 * (1 - small / 54 * (1 - small / 88 * (1 - small / 130)))
    )
    inverse = 1 / large
    exact = (3 * inverse**2 * (jnp.sin(large) * inverse - jnp.cos(large))) ** 2
    mean = 4.5 * inverse**4 * (1 + inverse**2)
    return jnp.where(x < 1, series**2, exact + (1 - _fade(large, 45.0)) * (mean - exact))


def _transform(spectrum: Spectrum, z: Array, k: Array, weights: Array, kernel: Array) -> Array:
    return matmul(spectrum.continued(k.astype(z.dtype), z) * weights.astype(z.dtype)[None], kernel)


def sigma(spectrum: Spectrum, radius: Array, z: Array) -> Array:
    window = _top_hat_squared(jnp.outer(_SIGMA_K.astype(z.dtype), radius))
    return jnp.sqrt(_transform(spectrum, z, _SIGMA_K, _SIGMA_WEIGHTS, window))


def sigma_slope(spectrum: Spectrum, radius: Array, z: Array) -> Array:
    return jax.jvp(lambda r: jnp.log(sigma(spectrum, r, z)), (radius,), (radius,))[1]


def correlation(spectrum: Spectrum, separation: Array, z: Array) -> Array:
    x = jnp.outer(_CORRELATION_K.astype(z.dtype), separation)
    # The fade is a smoothing in separation, of 1 %: far finer than the acoustic peak.
    kernel = jnp.sin(x) / x * _fade(x, 150.0)
    return _transform(spectrum, z, _CORRELATION_K, _CORRELATION_WEIGHTS, kernel)


def _per_ln_a(function: Callable[[Array], Array], z: Array) -> Array:
    return jax.jvp(function, (z,), (-1 - z,))[1]


def sigma_rate(spectrum: Spectrum, radius: Array, z: Array) -> Array:
    return _per_ln_a(lambda z: sigma(spectrum, radius, z), z)


def growth_factor(spectrum: Spectrum, k: Array, z: Array) -> Array:
    power = spectrum(k, jnp.append(z, jnp.zeros(1, z.dtype)))
    return jnp.sqrt(power[:-1] / power[-1:])


def growth_rate(spectrum: Spectrum, k: Array, z: Array) -> Array:
    return _per_ln_a(lambda z: jnp.log(spectrum(k, z)) / 2, z)


def _eisenstein_hu(spectrum: Spectrum, k: Array) -> Array:
    """ln P, up to a constant, with no oscillation (Eisenstein & Hu 1998, equations 28 to 31)."""
    p = spectrum.params
    omega = p.omega_b + p.omega_cdm
    baryons = p.omega_b / omega
    alpha = 1 - 0.328 * jnp.log(431 * omega) * baryons + 0.38 * jnp.log(22.3 * omega) * baryons**2
    shape = omega * (alpha + (1 - alpha) / (1 + (0.43 * k * p.h * acoustic_scale(p, jnp)) ** 4))
    q = k * p.h * 1.019 / shape
    logarithm = jnp.log(2 * math.e + 1.8 * q)
    return p.n_s * jnp.log(k) - 2 * jnp.log1p((14.2 + 731 / (1 + 62.5 * q)) * q**2 / logarithm)


_SMOOTHING_K = np.geomspace(*K_RANGE, 384)
_SMOOTHING_WIDTH = 0.25 * math.log(10)


def no_wiggle(spectrum: Spectrum, k: Array, z: Array) -> Array:
    """Gaussian smoothing of the ratio to Eisenstein & Hu (Vlah et al. 2016, appendix A).

    Far from the BAO the spectrum is returned as it is, with its curvature and Jeans features.
    """
    nodes = _SMOOTHING_K.astype(z.dtype)
    ratio = jnp.exp(jnp.log(spectrum(nodes, z)) - _eisenstein_hu(spectrum, nodes)[None])
    kernel = jnp.exp(-(((np.log(nodes)[:, None] - jnp.log(k)[None]) / _SMOOTHING_WIDTH) ** 2) / 2)
    smooth = matmul(ratio, kernel / kernel.sum(axis=0, keepdims=True))
    acoustic = jnp.exp(-((0.003 / k) ** 4) - (k / 3) ** 4)
    power = spectrum(k, z)
    return power + acoustic[None] * (smooth * jnp.exp(_eisenstein_hu(spectrum, k))[None] - power)
