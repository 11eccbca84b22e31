"""Warped axes, on which evenly spaced nodes fall where the spectrum has its structure."""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from emu_pk.parameters import Array


class AcousticAxis(NamedTuple):
    """A coordinate along u = k r_drag that advances by one from node to node."""

    per_efold: float  # nodes per e-fold, everywhere
    low_per_efold: float  # extra ones below the acoustic scale
    per_radian: float  # nodes per unit of u through the BAO
    damping: float  # the u around which those thin out

    def position(self, u: Array) -> Array:
        return (
            self.per_efold * np.log(u)
            + self.low_per_efold * np.log(u / (u + 20))
            + self.per_radian * u / np.sqrt(1 + (u / self.damping) ** 2)
        )


def invert(axis: "AcousticAxis", positions: Array, xp: ModuleType = np) -> Array:
    """The points at which a monotonic axis takes `positions`, by bisection in the logarithm."""
    low, high = np.full(len(positions), -20.0), np.full(len(positions), 20.0)
    for _ in range(60):
        middle = (low + high) / 2
        above = axis.position(np.exp(middle)) > positions
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return np.exp(low)


def nodes(axis: AcousticAxis, first: float, last: float) -> Array:
    """Evenly spaced nodes from `first` to `last`, at most one unit apart."""
    start, stop = axis.position(first), axis.position(last)
    return invert(axis, np.linspace(start, stop, int(np.ceil(stop - start)) + 1))
