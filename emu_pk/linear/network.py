"""A perceptron in which a few units of each layer stay linear."""

from typing import NamedTuple

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY, Namespace

# They carry trends, and the first input, which is always 1. So no layer needs a bias.
LINEAR_UNITS = 7


class Network(NamedTuple):
    hidden: tuple[Array, ...]
    output: Array

    def __call__(self, x: Array, xp: Namespace = NUMPY) -> Array:
        for layer in self.hidden:
            x = xp.product(x, layer)
            # Added to x, this bend is shaped like SiLU, and needs no exponential.
            square = x * x
            bend = square * xp.rsqrt(1 + square)
            x = x + (xp.index_along(x) >= LINEAR_UNITS).astype(x.dtype) * bend
        return xp.product(x, self.output)
