"""The expansion rate and distances, in km/s/Mpc and Mpc (not Mpc/h), as CLASS gives them."""

from functools import cache

import numpy as np

from emu_pk._arrays import Array, Floats, Range, Real
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import Background, sound_integrand
from emu_pk.cosmology.parameters import Parameters

BACKGROUND_Z_RANGE: Range = (0.0, 2000.0)
# This and the numbers in `drag_terms` only keep its terms near zero at Planck's densities.
_BEND_SCALE = 2.5 * (800 / 1060) ** 4


@cache
def _unit_gauss(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def hubble(p: Parameters, z: Array, xp: Namespace) -> Array:
    return 100 * (1 + z) ** 2 * xp.sqrt(Background(p, xp).total(1 / (1 + z)))


def comoving_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    """Integrated in sqrt(a), in which the matter era's integrand is flat."""
    nodes, weights = _unit_gauss(24)
    span = -xp.expm1(-xp.log1p(z) / 2)
    root_a = 1 - xp.outer(span, nodes.astype(z.dtype))
    integrand = 2 * root_a / xp.sqrt(Background(p, xp).total(root_a**2))
    return c.HUBBLE_DISTANCE * span * xp.product(integrand, weights)


def transverse_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    chi = comoving_distance(p, z, xp)
    x = p.Omega_k * (p.h * chi / c.HUBBLE_DISTANCE) ** 2
    series: Real = 1.0  # of sinh(sqrt x) / sqrt x, which has no seam at zero curvature
    for n in range(16, 0, -2):
        series = 1 + x / (n * (n + 1)) * series
    return chi * series


def angular_diameter_distance(p: Parameters, z: Array, xp: Namespace) -> Array:
    return transverse_distance(p, z, xp) / (1 + z)


def matter_fraction(p: Parameters, z: Array, xp: Namespace) -> Array:
    background = Background(p, xp)
    return xp.asarray(background.matter(1 / (1 + z)) / background.total(1 / (1 + z)))


def sound_horizon(p: Parameters, a: Array, xp: Namespace) -> Array:
    nodes, weights = _unit_gauss(10)
    earlier = a * (nodes**2).astype(a.dtype)
    integrand = sound_integrand(p, earlier, Background(p, xp).total(earlier))
    return a * xp.product(xp.asarray(integrand), 2 * nodes * weights)


def drag_terms(p: Parameters, xp: Namespace) -> Array:
    """Monomials in what sets the drag epoch: the baryons, and the expansion rate around it."""
    background = Background(p, xp)
    baryons = xp.log(p.omega_b / 0.0224)
    rate = xp.log(background.total(1 / 1060) * (1060 / 0.19))
    bend = xp.log(background.total(1 / 800) / background.total(1 / 1060) * _BEND_SCALE)
    cubic = [baryons**i * rate**j for i in range(4) for j in range(4 - i)]
    return xp.stack([*cubic, bend, bend * rate, bend * baryons, bend**2, bend * rate**2])


def r_drag(p: Parameters, coefficients: Array, xp: Namespace) -> Array:
    """`coefficients` give ln(1 + z_drag) from `drag_terms`; `emu_pk.training.drag` fits them."""
    return sound_horizon(p, xp.exp(-xp.product(drag_terms(p, xp), coefficients)), xp)
