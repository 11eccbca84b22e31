"""The expansion rate and distances, in km/s/Mpc and Mpc (not Mpc/h), as CLASS gives them."""

from functools import cache

import numpy as np

from emu_pk._arrays import Array, Floats, Real
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import Background, sound_integrand
from emu_pk.cosmology.parameters import Parameters

_ROOT_A = np.linspace(0.01, 1, 67)
_MPC_PER_GYR = 306.601394


@cache
def unit_gauss(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def hubble(p: Parameters, z: Array, xp: Namespace) -> Array:
    return 100 * (1 + z) ** 2 * xp.sqrt(Background(p, xp).total(1 / (1 + z)))


def expansion_margins(p: Parameters, xp: Namespace) -> Array:
    """The total density over that of matter and radiation, at each `_ROOT_A` on the first axis.

    It nears 0 where curvature or negative dark energy stalls the expansion.
    """
    a = (_ROOT_A**2).reshape((-1,) + (1,) * np.ndim(p.h)).astype(getattr(p.h, "dtype", float))
    background = Background(p, xp)
    return xp.asarray(background.total(a) / background.matter_and_radiation(a))


def _back_to(p: Parameters, span: Array, power: int, xp: Namespace) -> Array:
    """The integral of a^power dt / a, in Mpc, back to sqrt(a) = 1 - `span`.

    It runs in sqrt(a), in which the matter era's integrand is flat, and in two parts, so that
    its nodes crowd wherever the expansion is slowest. `p` broadcasts against `span`.
    """
    nodes, weights = (each.astype(span.dtype) for each in unit_gauss(48))
    slowest = 1 - xp.gather(_ROOT_A, xp.argmin(expansion_margins(p, xp), axis=0))
    first = xp.minimum(xp.clip(slowest, 0.08, 0.85), span)
    starts, widths = xp.stack([0 * span, first]), xp.stack([first, span - first])
    root_a = 1 - starts[..., None] - widths[..., None] * nodes
    if np.ndim(p.h):
        p = Parameters(*(xp.asarray(value)[..., None] for value in p.given.values()))
    integrand = 2 * root_a ** (1 + 2 * power) / xp.sqrt(Background(p, xp).total(root_a**2))
    recent, earlier = widths * xp.product(integrand, weights)
    return c.HUBBLE_DISTANCE * (recent + earlier)


def comoving_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    return _back_to(p, -xp.expm1(-xp.log1p(z) / 2), 0, xp)


def age(p: Parameters, z: Array, xp: Namespace) -> Array:
    """Today's, in Gyr, in the shape of `z`."""
    return _back_to(p, xp.ones_like(z), 1, xp) / _MPC_PER_GYR


def _sinh_ratio(x: Array) -> Real:
    """sinh(sqrt x) / sqrt x as a series, which has no seam at zero curvature."""
    series: Real = 1.0
    for n in range(16, 0, -2):
        series = 1 + x / (n * (n + 1)) * series
    return series


def _across(p: Parameters, chi: Array) -> Array:
    x = p.Omega_k * (p.h * chi / c.HUBBLE_DISTANCE) ** 2
    return chi * _sinh_ratio(x / 4) * (1 + x / 8 * _sinh_ratio(x / 16) ** 2)  # the double angle


def transverse_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    return _across(p, comoving_distance(p, z, xp))


def angular_diameter_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    return transverse_distance(p, z, xp) / (1 + z)


def matter_fraction(p: Parameters, z: Array, xp: Namespace) -> Array:
    background = Background(p, xp)
    return xp.asarray(background.matter(1 / (1 + z)) / background.total(1 / (1 + z)))


def distance_between(p: Parameters, near: Array, far: Array, xp: Namespace) -> Array:
    """The angular-diameter distance of `far` as seen from `near`, which are redshifts."""
    chi = comoving_distance(p, far, xp) - comoving_distance(p, near, xp)
    return _across(p, chi) / (1 + far)


def sound_horizon(p: Parameters, a: Array, xp: Namespace, loading: Real | None = None) -> Array:
    """`a` ends with an axis of length 1, as do any columns in `p`."""
    nodes, weights = unit_gauss(20)
    earlier = a * (nodes**2).astype(a.dtype)
    integrand = sound_integrand(p, earlier, Background(p, xp).total(earlier), loading)
    return a * xp.product(xp.asarray(integrand), 2 * nodes * weights)[..., None]
