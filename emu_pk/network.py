"""A perceptron in which a few units of each layer stay linear."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from emu_pk.parameters import Array
from emu_pk.products import matmul

# They carry trends, and the first input, which is always 1. So no layer needs a bias.
LINEAR_UNITS = 7


class Network(NamedTuple):
    hidden: tuple[Array, ...]
    output: Array

    def __call__(self, x: Array) -> Array:
        for layer in self.hidden:
            x = matmul(x, layer)
            unit = jax.lax.broadcasted_iota(jnp.int32, x.shape, x.ndim - 1)
            x += (unit >= LINEAR_UNITS).astype(x.dtype) * _bend(x)
        return matmul(x, self.output)


def _bend(x: Array) -> Array:
    """Added to x, it is shaped like SiLU, and needs no exponential."""
    return x * x * jax.lax.rsqrt(1 + x * x)
