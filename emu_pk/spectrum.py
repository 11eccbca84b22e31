"""One cosmology's spectrum as a function of (k, z), with the user's options applied."""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from emu_pk import constants as c
from emu_pk import model
from emu_pk.domain import K_RANGE
from emu_pk.features import Inputs, Straightened, prepare
from emu_pk.parameters import Array, Parameters
from emu_pk.scheduling import serially

CONTINUED_K_RANGE = (1e-8, 1e5)  # h/Mpc
_LOG_GROWTH_SCALE = 0.03  # times omega_m, in 1/Mpc: where the transfer function's logarithm is 0

Primordial = Callable[[Array], Array]


class Spectrum(NamedTuple):
    """Its methods take one-dimensional arrays inside the domain, and `k` in h/Mpc."""

    weights: model.Weights
    field: str
    vector: Array
    primordial: Primordial | None
    constant_k: bool  # whether the wavenumbers will be known when the call compiles

    @property
    def params(self) -> Parameters:
        return Parameters.of(self.vector)

    def __call__(self, k: Array, z: Array, paired: bool = False) -> Array:
        return self._with_primordial(self._power_law(k, z, paired), k)

    def continued(self, k: Array, z: Array, paired: bool = False) -> Array:
        """Beyond the range too: as k^n_s below it, and as k^(n_s - 4) ln^2 k above it."""
        p = self.params
        edge = jnp.where(k < K_RANGE[0], K_RANGE[0], jnp.where(k > K_RANGE[1], K_RANGE[1], k))
        scale = _LOG_GROWTH_SCALE * (p.omega_b + p.omega_cdm) / p.h
        high = jnp.where(k > K_RANGE[1], k, K_RANGE[1])
        transfer = (K_RANGE[1] / high) ** 2 * jnp.log(high / scale) / jnp.log(K_RANGE[1] / scale)
        power = self._power_law(edge, z, paired)
        return self._with_primordial(_times(power, (k / edge) ** p.n_s * transfer**2), k)

    def _power_law(self, k: Array, z: Array, paired: bool) -> Array:
        inputs = serially(_prepare, self.vector, z)
        return model.power(self.weights, self.field, k, inputs, paired, self.constant_k)

    def _with_primordial(self, power: Array, k: Array) -> Array:
        if self.primordial is None:
            return power
        p = self.params
        ln_ratio = jnp.log(k * p.h / c.K_PIVOT)
        power_law = jnp.exp(p.ln10A_s - math.log(1e10) + (p.n_s - 1) * ln_ratio)
        return _times(power, self.primordial(k * p.h) / power_law)


def _prepare(vector: Array, z: Array) -> Inputs:
    return prepare(Straightened.of(vector), z)


def _times(power: Array, factor: Array) -> Array:
    return power * jnp.broadcast_to(factor, power.shape)


@jax.tree_util.register_pytree_node_class
class RunningSpectrum:
    """A primordial spectrum with a running index, for the `primordial` option."""

    def __init__(self, *, ln10A_s: Array, n_s: Array, alpha_s: Array) -> None:
        self.ln10A_s, self.n_s, self.alpha_s = ln10A_s, n_s, alpha_s

    def __call__(self, k: Array) -> Array:
        ln_ratio = jnp.log(k / c.K_PIVOT)
        tilt = self.n_s - 1 + self.alpha_s / 2 * ln_ratio
        return 1e-10 * jnp.exp(self.ln10A_s + tilt * ln_ratio)

    def tree_flatten(self) -> tuple[tuple[Array, ...], None]:
        return (self.ln10A_s, self.n_s, self.alpha_s), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: tuple[Array, ...]) -> "RunningSpectrum":
        return cls(ln10A_s=leaves[0], n_s=leaves[1], alpha_s=leaves[2])
