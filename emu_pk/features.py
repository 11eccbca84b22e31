"""The networks' inputs: the physical quantities on which the spectrum depends most simply."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.background import ONE_MOMENTUM, Background, neutrino_density
from emu_pk.parameters import Array, Parameters

Z_SHAPE = 5.6  # the redshift of the shape network's spectrum
_A_SHAPE = 1 / (1 + Z_SHAPE)
_EARLY_A = np.array([_A_SHAPE, 1 / 25, 1 / 150, 1 / 1000])
# In eV. The growth network's are spaced more finely, since it has most of the neutrinos' effect.
_SHAPE_MASSES = np.array([0.003, 0.015, 0.07, 0.3])
_GROWTH_MASSES = np.array([0.0015, 0.005, 0.016, 0.05, 0.15, 0.45])
# The three-point Gauss nodes between `Z_SHAPE` and z, and z itself.
_HISTORY = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1.0])


def counted_as_matter(mass: Array) -> Array:
    """CLASS counts a state as matter if it has any mass at all. This rounds off that step."""
    return 1 - jnp.exp(-mass * (1 / 0.002 + mass / 0.0007**2))


def _counted_densities(p: Parameters, a: Array, floor: float = 0.0) -> list[Array]:
    return [
        (counted_as_matter(mass) + floor) * neutrino_density(mass, a, jnp, ONE_MOMENTUM)
        for mass in p.masses
    ]


def neutrino_share(p: Parameters, a: Array) -> Array:
    """The neutrinos that count as matter, relative to cold matter. Exactly 0 without mass."""
    return sum(_counted_densities(p, a)) / Background(p).cold(a)


def _streaming_features(p: Parameters, a: Array) -> tuple[Array, Array]:
    """Where each state streams freely, in h/Mpc: summed by its mass, and averaged by its density."""
    omega = p.omega_b + p.omega_cdm
    scales = _GROWTH_MASSES.astype(a.dtype) * (p.h * jax.lax.rsqrt(omega) / 1.8)
    heavy = [mass / (mass + scales) for mass in p.masses]
    densities = _counted_densities(p, a, floor=1e-3)
    summed = sum(mass * state for mass, state in zip(p.masses, heavy, strict=True)) / omega
    mean = sum(rho * state[None] for rho, state in zip(densities, heavy, strict=True))
    return summed, mean / sum(densities)


def shape_features(p: Parameters) -> Array:
    """Masses enter only through sums over the states, so their order cannot matter."""
    background = Background(p, jnp, ONE_MOMENTUM)
    omega = p.omega_b + p.omega_cdm
    a = _EARLY_A.astype(omega.dtype)
    early = background.dark_energy_fraction(a)
    scales = _SHAPE_MASSES.astype(omega.dtype)
    scalars = [
        jnp.log(p.omega_b) - math.log(0.022),
        jnp.log(omega) - math.log(0.15),
        p.omega_b / omega,
        p.sum_mnu / omega,
        p.Omega_k * p.h**2 / omega,
        early[0] * background.equation_of_state(_A_SHAPE),
    ]
    states = sum(m * m / (m + scales) for m in p.masses) / omega
    return jnp.concatenate([jnp.stack(scalars), early, states])


def growth_features(p: Parameters, shape: Array, z: Array) -> Array:
    """By redshift: the `shape` features, and the expansion history since `Z_SHAPE`."""
    background = Background(p, jnp, ONE_MOMENTUM)
    elapsed = (math.log(1 + Z_SHAPE) - jnp.log1p(z))[:, None]
    a = _A_SHAPE * jnp.exp(elapsed * _HISTORY.astype(z.dtype)[None])
    expansion = background.expansion(a)
    # The growth rate is close to the square root of the matter fraction.
    rate = jnp.sqrt(background.cold(a) / expansion)
    curvature = background.curvature(a) / expansion
    pressure = background.equation_of_state(a) * background.dark_energy(a) / expansion
    horizon = jnp.log(expansion[:, -1:] * (a[:, -1:] / p.h) ** 2)
    summed, mean = _streaming_features(p, a[:, -1:])
    late = jnp.stack([p.h - 0.7, p.w0 + 1, p.wa])
    constant = jnp.concatenate([shape[: -len(_SHAPE_MASSES)], summed, late])
    return jnp.concatenate(
        [
            jnp.broadcast_to(constant, (len(z), len(constant))),
            mean,
            elapsed,
            horizon,
            (rate - 1) * elapsed,
            curvature * elapsed,
            pressure * elapsed,
        ],
        axis=1,
    )
