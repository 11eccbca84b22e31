"""The expansion rate and distances, in km/s/Mpc and Mpc (not Mpc/h), as CLASS gives them."""

import jax.numpy as jnp
import numpy as np

from emu_pk import constants as c
from emu_pk.background import Background, sound_integrand
from emu_pk.domain import Range
from emu_pk.network import matmul
from emu_pk.parameters import Array, Parameters

BACKGROUND_Z_RANGE: Range = (0.0, 2000.0)
_BEND_SCALE = 2.5 * (800 / 1060) ** 4  # keeps that term of `drag_terms` small


def _unit_gauss(count: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def hubble(p: Parameters, z: Array) -> Array:
    return 100 * (1 + z) ** 2 * jnp.sqrt(Background(p, jnp).total(1 / (1 + z)))


def comoving_distance(p: Parameters, z: Array) -> Array:
    """Integrated in sqrt(a), in which the matter era's integrand is flat."""
    nodes, weights = _unit_gauss(24)
    span = -jnp.expm1(-jnp.log1p(z) / 2)
    root_a = 1 - jnp.outer(span, nodes.astype(z.dtype))
    integrand = 2 * root_a / jnp.sqrt(Background(p, jnp).total(root_a**2))
    return c.HUBBLE_DISTANCE * span * matmul(integrand, weights)


def transverse_distance(p: Parameters, z: Array) -> Array:
    chi = comoving_distance(p, z)
    x = p.Omega_k * (p.h * chi / c.HUBBLE_DISTANCE) ** 2
    series = 1.0  # of sinh(sqrt x) / sqrt x, which has no seam at zero curvature
    for n in range(16, 0, -2):
        series = 1 + x / (n * (n + 1)) * series
    return chi * series


def angular_diameter_distance(p: Parameters, z: Array) -> Array:
    return transverse_distance(p, z) / (1 + z)


def matter_fraction(p: Parameters, z: Array) -> Array:
    background = Background(p, jnp)
    return background.matter(1 / (1 + z)) / background.total(1 / (1 + z))


def sound_horizon(p: Parameters, a: Array) -> Array:
    nodes, weights = _unit_gauss(10)
    earlier = a * (nodes**2).astype(a.dtype)
    integrand = sound_integrand(p, earlier, Background(p, jnp).total(earlier))
    return a * matmul(integrand, 2 * nodes * weights)


def drag_terms(p: Parameters) -> Array:
    """Monomials in what sets the drag epoch: the baryons, and the expansion rate around it."""
    background = Background(p, jnp)
    baryons = jnp.log(p.omega_b / 0.0224)
    rate = jnp.log(background.total(1 / 1060) * (1060 / 0.19))
    bend = jnp.log(background.total(1 / 800) / background.total(1 / 1060) * _BEND_SCALE)
    cubic = [baryons**i * rate**j for i in range(4) for j in range(4 - i)]
    return jnp.stack([*cubic, bend, bend * rate, bend * baryons, bend**2, bend * rate**2])


def r_drag(p: Parameters, coefficients: Array) -> Array:
    """`coefficients` give ln(1 + z_drag) from `drag_terms`."""
    return sound_horizon(p, jnp.exp(-matmul(drag_terms(p), coefficients)))
