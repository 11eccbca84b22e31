"""The networks' inputs: the physical quantities on which the spectrum depends most simply.

Stored weights name the version that they were trained on, so a released version never changes.
The epochs, mass scales and centring constants here were chosen by trial, to span the domain.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.cosmology.background import (
    OMEGA_PER_STATE,
    ONE_MOMENTUM,
    Background,
    acoustic_scale,
    neutrino_density,
)
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import ln_known_factors

# After the shape's own: three early scale factors, then the one at which a light, closed universe
# expands most slowly.
_EPOCHS = (1 / 25, 1 / 150, 1 / 1000, 0.67)
# In eV: four for the shape network, then finer ones for the growth, which has most of the effect.
_MASSES = np.array([0.003, 0.015, 0.07, 0.3, 0.0015, 0.005, 0.016, 0.05, 0.15, 0.45])
_SHAPE_MASSES = 4
_SHAPE_INPUTS = 19  # the later ones describe times that the shape has not reached
# The three-point Gauss nodes between the shape's redshift and z, and z itself.
_HISTORY = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1.0])


class Inputs(NamedTuple):
    """All that the networks and the closed forms need to know of a cosmology and its redshifts.

    With many cosmologies, each has one more axis, in front.
    """

    timeless: Array  # the inputs that are the same at every redshift
    evolving: Array  # the others, by redshift
    neutrino_shares: Array  # by redshift: those that count as matter, over cold matter
    scale: Array  # the acoustic one, in Mpc/h
    scalars: Array  # its logarithm, ln P's constant, n_s and Omega_k

    @property
    def shape(self) -> Array:
        return self.timeless[..., :_SHAPE_INPUTS]

    def growth(self, xp: Namespace) -> Array:
        shape = (*self.evolving.shape[:-1], self.timeless.shape[-1])
        rows = xp.broadcast_to(self.timeless[..., None, :], shape)
        return xp.concatenate([rows, self.evolving], axis=-1)


def counted_as_matter(mass: Real, xp: Namespace) -> Array:
    """CLASS counts a state as matter if it has any mass at all. This rounds off that step.

    Its two scales were chosen by trial, so that a state counts in full from 2 meV on.
    """
    return 1 - xp.exp(-mass * (1 / 0.002 + mass / 0.0007**2))


class _Straightened(Parameters):
    """Masses under 2 meV are raised a little, so that P_m leaves zero mass nearly in a line.

    The networks follow CLASS, where it starts almost flat and then bends. The constants were tuned
    by trial, to bring the slope at zero near CLASS's mean slope over a few meV. They were revised
    once after the held-out `sum_mnu_at_0` had been seen, so that figure is no blind test.
    """

    @cached_property
    def masses(self) -> tuple[Real, ...]:
        xp = namespace_for(self.sum_mnu)
        raw = xp.asarray(super().masses)
        return tuple(raw * (1 + 1.6 * xp.exp(-((raw / 9.5e-4) ** 2)) / (1 + raw / 1.5e-4)))


def _over_states(values: Array) -> Array:
    """Masses enter only through such sums, so their order cannot matter."""
    return values[0] + values[1] + values[2]


def _neutrino_features(
    p: Parameters, a: Array, column: Callable[[Array], Array], xp: Namespace
) -> tuple[Array, Array, Array]:
    """How heavy the states are, on several scales: summed by mass, and averaged by density."""
    omega, masses = p.omega_b + p.omega_cdm, xp.asarray(p.masses)[:, None]
    # The growth's scales follow the free-streaming wavenumber in h/Mpc.
    for_growth = column(xp.index_along(_MASSES)) >= _SHAPE_MASSES
    scales = column(_MASSES.astype(a.dtype)) * xp.where(for_growth, p.h * xp.rsqrt(omega) / 1.8, 1)
    heavy = masses / (masses + scales[None])
    densities = neutrino_density(masses, a[None], xp, ONE_MOMENTUM)
    counted = counted_as_matter(masses, xp)
    weights = ((counted + 1e-3) * densities * (1 / OMEGA_PER_STATE))[:, :, None]
    mean = _over_states(weights * heavy[:, None, _SHAPE_MASSES:]) / _over_states(weights)
    shares = _over_states(counted * densities) / (omega * a)
    return _over_states(masses * heavy) / omega, mean, shares


def prepare(p: Parameters, z: Array, shape_redshift: float, xp: Namespace) -> Inputs:
    """The arithmetic is on a few small arrays, since XLA makes a kernel of every costly scalar.

    If the parameters are columns, their axis comes last until the end, where it broadcasts.
    """
    many = np.shape(p.h)

    def column(values: Array) -> Array:
        return values.reshape(values.shape + (1,) * len(many))

    background, omega = Background(p, xp, ONE_MOMENTUM), p.omega_b + p.omega_cdm
    epochs = np.array([1 / (1 + shape_redshift), *_EPOCHS], z.dtype)
    elapsed = (math.log(1 + shape_redshift) - xp.log1p(z))[:, None]
    history = epochs[0] * xp.exp(elapsed * _HISTORY.astype(z.dtype)[None])
    summed, mean, shares = _neutrino_features(p, column(history[:, -1]), column, xp)

    a, elapsed = column(xp.concatenate([epochs, history.ravel()])), column(elapsed)
    dark_energy = xp.asarray(background.dark_energy(a))
    inverse = 1 / (background.matter_and_radiation(a) + dark_energy + background.curvature(a))
    matter, dark_energy = background.cold(a) * inverse, dark_energy * inverse
    pressure = background.equation_of_state(a) * dark_energy

    def along_history(values: Array) -> Array:
        return values[len(epochs) :].reshape(history.shape + many)

    # The fractions level off where dark energy rules; this logarithm does not.
    ln_matter = xp.log(matter)[: len(epochs)]
    logarithms = xp.log(xp.asarray([p.omega_b / 0.022, omega / 0.15]))
    ratios = xp.asarray([p.omega_b, sum(p.masses), p.Omega_k * p.h**2]) / omega
    one, shared = xp.ones((1, *many), z.dtype), [logarithms, ratios, pressure[:1], dark_energy[:4]]
    shape_sums, growth_sums = summed[:_SHAPE_MASSES], summed[_SHAPE_MASSES:]
    late = xp.asarray([p.h - 0.7, p.w0 + 1, p.wa])

    growth_rate = xp.sqrt(matter) - 1  # roughly, and less 1
    rates = (growth_rate, background.curvature(a) * inverse, pressure)
    horizon = -xp.log(along_history(inverse * (a * p.h) ** 2)[:, -1:])
    times = xp.broadcast_to(elapsed, horizon.shape) if many else elapsed
    evolving = [mean, times, horizon, *(along_history(rate) * elapsed for rate in rates)]

    scale = acoustic_scale(p, xp) * p.h
    inputs = Inputs(
        timeless=xp.concatenate([one, *shared, shape_sums, ln_matter, growth_sums, late]),
        evolving=xp.concatenate(evolving, axis=1),
        neutrino_shares=shares,
        scale=scale,
        scalars=xp.asarray([xp.log(scale), ln_known_factors(0.0, p, xp), p.n_s, p.Omega_k]),
    )
    return Inputs(*(xp.moveaxis(values, -1, 0) for values in inputs)) if many else inputs


def _version_1(vector: Array, z: Array, shape_redshift: float, xp: Namespace) -> Inputs:
    return prepare(_Straightened.of(vector), z, shape_redshift, xp)


VERSIONS = {1: _version_1}
