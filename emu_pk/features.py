"""The networks' inputs: the physical quantities on which the spectrum depends most simply."""

import math
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.background import (
    OMEGA_PER_STATE,
    ONE_MOMENTUM,
    Background,
    acoustic_scale,
    neutrino_density,
)
from emu_pk.parameters import Array, Parameters
from emu_pk.primordial import ln_known_factors

Z_SHAPE = 5.6  # the redshift of the shape network's spectrum
_A_SHAPE = 1 / (1 + Z_SHAPE)
_EARLY_A = np.array([_A_SHAPE, 1 / 25, 1 / 150, 1 / 1000])
# In eV. The growth network's are spaced more finely, since it has most of the neutrinos' effect.
_SHAPE_MASSES = np.array([0.003, 0.015, 0.07, 0.3])
_GROWTH_MASSES = np.array([0.0015, 0.005, 0.016, 0.05, 0.15, 0.45])
# The three-point Gauss nodes between `Z_SHAPE` and z, and z itself.
_HISTORY = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1.0])


class Inputs(NamedTuple):
    """All that the networks and the closed forms need to know of a cosmology and its redshifts."""

    shape: Array
    growth: Array  # by redshift
    neutrino_shares: Array  # by redshift: those that count as matter, over cold matter
    scalars: Array  # the acoustic scale in Mpc/h, its logarithm, ln P's constant, n_s and Omega_k


def counted_as_matter(mass: Array) -> Array:
    """CLASS counts a state as matter if it has any mass at all. This rounds off that step."""
    return 1 - jnp.exp(-mass * (1 / 0.002 + mass / 0.0007**2))


class Straightened(Parameters):
    """Masses under 2 meV are raised a little, so that P_m leaves zero mass nearly in a line.

    The networks follow CLASS, where it starts almost flat and then bends. Straightened, the slope
    at zero is near the one that a forecast finds with a step of a few meV.
    """

    @cached_property
    def masses(self) -> tuple[Array, ...]:
        raw = jnp.stack(super().masses)
        return tuple(raw * (1 + 1.6 * jnp.exp(-((raw / 9.5e-4) ** 2)) / (1 + raw / 1.5e-4)))


def _over_states(values: Array) -> Array:
    """Masses enter only through such sums, so their order cannot matter."""
    return values[0] + values[1] + values[2]


def _neutrino_features(p: Parameters, a: Array) -> tuple[Array, Array, Array]:
    """How heavy the states are, on several scales: summed by mass, and averaged by density."""
    omega, masses = p.omega_b + p.omega_cdm, jnp.stack(p.masses)[:, None]
    # The growth's scales follow the free-streaming wavenumber in h/Mpc.
    streaming = _GROWTH_MASSES.astype(a.dtype) * (p.h * jax.lax.rsqrt(omega) / 1.8)
    heavy = masses / (masses + jnp.concatenate([_SHAPE_MASSES.astype(a.dtype), streaming])[None])
    densities, counted = (
        neutrino_density(masses, a[None], jnp, ONE_MOMENTUM),
        counted_as_matter(masses),
    )
    weights = ((counted + 1e-3) * densities * (1 / OMEGA_PER_STATE))[..., None]
    mean = _over_states(weights * heavy[:, None, len(_SHAPE_MASSES) :]) / _over_states(weights)
    return (
        _over_states(masses * heavy) / omega,
        mean,
        _over_states(counted * densities) / (omega * a),
    )


def prepare(p: Parameters, z: Array) -> Inputs:
    """The arithmetic is on a few small arrays, since XLA makes a kernel of every costly scalar."""
    background, omega = Background(p, jnp, ONE_MOMENTUM), p.omega_b + p.omega_cdm
    elapsed = (math.log(1 + Z_SHAPE) - jnp.log1p(z))[:, None]
    a = _A_SHAPE * jnp.exp(elapsed * _HISTORY.astype(z.dtype)[None])
    summed, mean, shares = _neutrino_features(p, a[:, -1])

    early = background.dark_energy_fraction(_EARLY_A.astype(z.dtype))
    logarithms = jnp.log(jnp.stack([p.omega_b / 0.022, omega / 0.15]))
    ratios = jnp.stack([p.omega_b, sum(p.masses), p.Omega_k * p.h**2]) / omega
    shared = jnp.concatenate(
        [logarithms, ratios, early[:1] * background.equation_of_state(_A_SHAPE), early]
    )
    shape_sums, growth_sums = jnp.split(summed, [len(_SHAPE_MASSES)])
    constant = jnp.concatenate([shared, growth_sums, jnp.stack([p.h - 0.7, p.w0 + 1, p.wa])])

    total = background.total(a)
    inverse = 1 / total
    history = [
        jnp.sqrt(background.cold(a) * inverse) - 1,  # close to the growth rate, less 1
        background.curvature(a) * inverse,
        background.equation_of_state(a) * background.dark_energy(a) * inverse,
    ]
    horizon = jnp.log(total[:, -1:] / (a[:, -1:] * p.h) ** 2)
    columns = [jnp.broadcast_to(constant, (len(z), len(constant))), mean, elapsed, horizon]
    growth = jnp.concatenate([*columns, *(values * elapsed for values in history)], axis=1)

    scale = acoustic_scale(p, jnp) * p.h
    scalars = jnp.stack([scale, jnp.log(scale), ln_known_factors(0.0, p, jnp), p.n_s, p.Omega_k])
    return Inputs(jnp.concatenate([shared, shape_sums]), growth, shares, scalars)
