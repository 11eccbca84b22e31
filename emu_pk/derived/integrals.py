"""The variance in spheres, and the correlation function."""

from emu_pk._arrays import Array, Range
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.distances import matter_fraction
from emu_pk.derived.grids import Grid
from emu_pk.derived.growth import per_ln_a
from emu_pk.linear.spectrum import Spectrum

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


def _variance_by_node(spectrum: Spectrum, z: Array, grid: Grid) -> Array:
    k, weights = grid.k.astype(z.dtype), grid.weights.astype(z.dtype)
    power = spectrum.continued(k, z) * weights[None]
    if spectrum.primordial is None:
        return power
    return power * spectrum.primordial[None, :: grid.probes]


def _phases(lengths: Array, grid: Grid, xp: Namespace) -> Array:
    return xp.outer(grid.k.astype(lengths.dtype), lengths)


def _in_spheres(by_node: Array, radius: Array, grid: Grid, xp: Namespace) -> Array:
    return xp.sqrt(xp.product(by_node, top_hat_squared(_phases(radius, grid, xp), grid.fade, xp)))


def sigma(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    return _in_spheres(_variance_by_node(spectrum, z, grid), radius, grid, spectrum.xp)


def sigma_slope(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    by_node, xp = _variance_by_node(spectrum, z, grid), spectrum.xp
    return xp.slope(lambda r: xp.log(_in_spheres(by_node, r, grid, xp)), radius, radius)


def sigma_rate(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    return per_ln_a(lambda z: sigma(spectrum, radius, z, grid), z, spectrum.xp)


def sigma_velocity(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    """The covariance of total matter with the cold matter's velocity divergence, over sigma."""
    xp = spectrum.xp

    def contrast(field: str, z: Array) -> Array:
        return xp.sqrt(_variance_by_node(spectrum._replace(field=field), z, grid))

    total, divergence = contrast("m", z), per_ln_a(lambda z: contrast("cb", z), z, xp)
    window = top_hat_squared(_phases(radius, grid, xp), grid.fade, xp)
    return xp.product(total * divergence, window) / xp.sqrt(xp.product(total * total, window))


def s8(spectrum: Spectrum, radius: Array, z: Array, grid: Grid) -> Array:
    omega_m = matter_fraction(spectrum.params, z, spectrum.xp)[:, None]
    return sigma(spectrum, radius, z, grid) * spectrum.xp.sqrt(omega_m / 0.3)


def correlation(spectrum: Spectrum, separation: Array, z: Array, grid: Grid) -> Array:
    xp = spectrum.xp
    x = _phases(separation, grid, xp)
    kernel = xp.sin(x) / x * fade(x, grid.fade, xp)
    return xp.product(_variance_by_node(spectrum, z, grid), kernel)
