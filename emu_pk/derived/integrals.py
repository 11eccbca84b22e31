"""The variance in spheres, and the correlation function."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from emu_pk._arrays import Array, Range
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.distances import matter_fraction
from emu_pk.cosmology.parameters import FIELDS
from emu_pk.derived.grids import Grid
from emu_pk.derived.growth import per_ln_a
from emu_pk.linear.spectrum import Spectrum

type Kernel = Callable[[Array, float, Namespace], Array]

_KEPT_MATRICES = 4  # each is at most one chunk
RADIUS_RANGE: Range = (0.05, 100.0)  # Mpc/h
SEPARATION_RANGE: Range = (1.0, 200.0)  # Mpc/h


def fade(x: Array, centre: float, xp: Namespace) -> Array:
    """From 1 to 0 around `centre`, so smoothly that an oscillation under it integrates the same."""
    return xp.erfc((x / centre - 1) * 4.5) / 2


def top_hat_squared(x: Array, fade_at: float, xp: Namespace) -> Array:
    """At large x, where the grid cannot follow the oscillation, its mean takes over."""
    small, large = xp.where(x < 1, x * x, 0), xp.where(x < 1, 1, x)
    series = 1 - small / 10 * (
        1 - small / 28 * (1 - small / 54 * (1 - small / 88 * (1 - small / 130)))
    )
    inverse = 1 / large
    square = inverse**2
    exact = (3 * square * (xp.sin(large) * inverse - xp.cos(large))) ** 2
    mean = 4.5 * square**2 * (1 + square)
    return xp.where(x < 1, series**2, exact + (1 - fade(large, fade_at, xp)) * (mean - exact))


def _weighted(spectrum: Spectrum, at_edge: Array, grid: Grid) -> Array:
    """The variance that each node holds, from P at the nearest wavenumbers in the domain."""
    power = at_edge * (spectrum.continuation(grid.k) * grid.weights.copy())
    if spectrum.primordial is None:
        return power
    return power * spectrum.primordial[None, :: grid.probes]


def _variance_by_node(spectrum: Spectrum, z: Array, grid: Grid) -> Array:
    return _weighted(spectrum, spectrum(spectrum.edge(grid.k), z), grid)


def _wave(x: Array, fade_at: float, xp: Namespace) -> Array:
    return xp.sin(x) / x * fade(x, fade_at, xp)


def _top_hat_slope(x: Array, fade_at: float, xp: Namespace) -> Array:
    """That of its square, in ln x."""
    return xp.slope(lambda x: top_hat_squared(x, fade_at, xp), x, x)


def _new_matrix(kernel: Kernel, grid: Grid, lengths: Array, xp: Namespace) -> Array:
    return kernel(xp.outer(grid.k.astype(lengths.dtype), lengths), grid.fade, xp)


@lru_cache(_KEPT_MATRICES)
def _kept_matrix(kernel: Kernel, grid: Grid, lengths: bytes) -> Array:
    return _new_matrix(kernel, grid, np.frombuffer(lengths), NUMPY)


def _matrix(kernel: Kernel, grid: Grid, lengths: Array, xp: Namespace) -> Array:
    """A sampler asks for the same lengths at every step, and their matrix is most of the work."""
    if isinstance(lengths, np.ndarray):
        return _kept_matrix(kernel, grid, lengths.astype(float).tobytes())
    return _new_matrix(kernel, grid, lengths, xp)


def sigma(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    by_node, xp = _variance_by_node(spectrum, z, grid), spectrum.xp
    return xp.sqrt(xp.product(by_node, _matrix(top_hat_squared, grid, radius, xp)))


def sigma_slope(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    by_node, xp = _variance_by_node(spectrum, z, grid), spectrum.xp
    variance = xp.product(by_node, _matrix(top_hat_squared, grid, radius, xp))
    return xp.product(by_node, _matrix(_top_hat_slope, grid, radius, xp)) / (2 * variance)


def sigma_rate(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    return per_ln_a(lambda z: sigma(spectrum, radius, z, grid), z, spectrum.xp)


def sigma_velocity(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    """The covariance of total matter with the cold matter's velocity divergence, over sigma."""
    xp = spectrum.xp

    def contrasts(z: Array) -> Array:
        power, k = spectrum.at(z), spectrum.edge(grid.k)
        return xp.stack([xp.sqrt(_weighted(spectrum, power(field, k), grid)) for field in FIELDS])

    (total, _), (_, divergence) = xp.with_slope(contrasts, z, -1 - z)
    window = _matrix(top_hat_squared, grid, radius, xp)
    return xp.product(total * divergence, window) / xp.sqrt(xp.product(total * total, window))


def s8(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    omega_m = matter_fraction(spectrum.params, z, spectrum.xp)[:, None]
    return sigma(spectrum, radius, z, grid) * spectrum.xp.sqrt(omega_m / 0.3)


def correlation(spectrum: Spectrum, separation: Array, z: Array, grid: Grid) -> Array:
    by_node, xp = _variance_by_node(spectrum, z, grid), spectrum.xp
    return xp.product(by_node, _matrix(_wave, grid, separation, xp))
