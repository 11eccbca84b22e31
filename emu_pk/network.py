"""A perceptron in which a few units of each layer stay linear."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.parameters import Array

# They carry constants and trends to the output, which then needs neither a bias nor a bypass.
LINEAR_UNITS = 6


def matmul(x: Array, matrix: Array) -> Array:
    """At full precision: a GPU's default float32 product rounds at 5e-4."""
    return jnp.dot(x, matrix.astype(x.dtype), precision="highest")


class Network(NamedTuple):
    hidden: tuple[Array, ...]  # each has its bias as a last row
    output: Array

    def last_layer(self, x: Array) -> Array:
        for layer in self.hidden:
            x = matmul(x, layer[:-1])
            x += jnp.broadcast_to(layer[-1].astype(x.dtype), x.shape)
            bends = jnp.broadcast_to(np.arange(x.shape[-1]) >= LINEAR_UNITS, x.shape)
            x += bends.astype(x.dtype) * _bend(x)
        return x

    def __call__(self, x: Array) -> Array:
        return matmul(self.last_layer(x), self.output)


def _bend(x: Array) -> Array:
    """Added to x, it is shaped like SiLU, and needs no exponential."""
    return x * x * jax.lax.rsqrt(1 + x * x)
