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
# Four early scale factors, then the one at which a light, closed universe expands most slowly.
_EPOCHS = np.array([_A_SHAPE, 1 / 25, 1 / 150, 1 / 1000, 0.67])
# In eV: four for the shape network, then finer ones for the growth, which has most of the effect.
_MASSES = np.array([0.003, 0.015, 0.07, 0.3, 0.0015, 0.005, 0.016, 0.05, 0.15, 0.45])
_SHAPE_MASSES = 4
_SHAPE_INPUTS = 19  # the later ones describe times that the shape has not reached
# The three-point Gauss nodes between `Z_SHAPE` and z, and z itself.
_HISTORY = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1.0])


class Inputs(NamedTuple):
    """All that the networks and the closed forms need to know of a cosmology and its redshifts."""

    timeless: Array  # the inputs that are the same at every redshift
    evolving: Array  # the others, by redshift
    neutrino_shares: Array  # by redshift: those that count as matter, over cold matter
    scale: Array  # the acoustic one, in Mpc/h
    scalars: Array  # its logarithm, ln P's constant, n_s and Omega_k

    @property
    def shape(self) -> Array:
        return self.timeless[:_SHAPE_INPUTS]

    @property
    def growth(self) -> Array:
        rows = jnp.broadcast_to(self.timeless, (len(self.evolving), len(self.timeless)))
        return jnp.concatenate([rows, self.evolving], axis=1)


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
    for_growth = jax.lax.iota(jnp.int32, len(_MASSES)) >= _SHAPE_MASSES
    scales = _MASSES.astype(a.dtype) * jnp.where(for_growth, p.h * jax.lax.rsqrt(omega) / 1.8, 1)
    heavy = masses / (masses + scales[None])
    densities = neutrino_density(masses, a[None], jnp, ONE_MOMENTUM)
    counted = counted_as_matter(masses)
    weights = ((counted + 1e-3) * densities * (1 / OMEGA_PER_STATE))[..., None]
    mean = _over_states(weights * heavy[:, None, _SHAPE_MASSES:]) / _over_states(weights)
    shares = _over_states(counted * densities) / (omega * a)
    return _over_states(masses * heavy) / omega, mean, shares


def prepare(p: Parameters, z: Array) -> Inputs:
    """The arithmetic is on a few small arrays, since XLA makes a kernel of every costly scalar."""
    background, omega = Background(p, jnp, ONE_MOMENTUM), p.omega_b + p.omega_cdm
    elapsed = (math.log(1 + Z_SHAPE) - jnp.log1p(z))[:, None]
    history = _A_SHAPE * jnp.exp(elapsed * _HISTORY.astype(z.dtype)[None])
    summed, mean, shares = _neutrino_features(p, history[:, -1])

    a = jnp.concatenate([_EPOCHS.astype(z.dtype), history.ravel()])
    inverse = 1 / background.total(a)
    matter, dark_energy = background.cold(a) * inverse, background.dark_energy(a) * inverse
    pressure = background.equation_of_state(a) * dark_energy

    def at_epochs_and_history(values: Array) -> tuple[Array, Array]:
        return values[: len(_EPOCHS)], values[len(_EPOCHS) :].reshape(history.shape)

    # The fractions level off where dark energy rules; this logarithm does not.
    ln_matter, _ = at_epochs_and_history(jnp.log(matter))
    logarithms = jnp.log(jnp.stack([p.omega_b / 0.022, omega / 0.15]))
    ratios = jnp.stack([p.omega_b, sum(p.masses), p.Omega_k * p.h**2]) / omega
    one, shared = jnp.ones(1, z.dtype), [logarithms, ratios, pressure[:1], dark_energy[:4]]
    shape_sums, growth_sums = jnp.split(summed, [_SHAPE_MASSES])
    late = jnp.stack([p.h - 0.7, p.w0 + 1, p.wa])

    growth_rate = jnp.sqrt(matter) - 1  # roughly, and less 1
    rates = (growth_rate, background.curvature(a) * inverse, pressure)
    horizon = -jnp.log(at_epochs_and_history(inverse * (a * p.h) ** 2)[1][:, -1:])
    evolving = [mean, elapsed, horizon, *(at_epochs_and_history(r)[1] * elapsed for r in rates)]

    scale = acoustic_scale(p, jnp) * p.h
    return Inputs(
        timeless=jnp.concatenate([one, *shared, shape_sums, ln_matter, growth_sums, late]),
        evolving=jnp.concatenate(evolving, axis=1),
        neutrino_shares=shares,
        scale=scale,
        scalars=jnp.stack([jnp.log(scale), ln_known_factors(0.0, p, jnp), p.n_s, p.Omega_k]),
    )
