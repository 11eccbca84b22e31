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

    def position(self, u: Array, ln_u: Array = None, xp: ModuleType = np) -> Array:
        """Passing `ln_u` saves a logarithm per wavenumber and cosmology."""
        ln_u = xp.log(u) if ln_u is None else ln_u
        position = self.per_efold * ln_u + self.per_radian * u / xp.sqrt(
            1 + u * u * self.damping**-2
        )
        if self.low_per_efold:
            position += self.low_per_efold * xp.log(u / (u + 20))
        return position

    def invert(self, positions: Array) -> Array:
        """By bisection in ln u."""
        low, high = np.full(len(positions), -20.0), np.full(len(positions), 20.0)
        for _ in range(60):
            middle = (low + high) / 2
            above = self.position(np.exp(middle)) > positions
            low, high = np.where(above, low, middle), np.where(above, middle, high)
        return np.exp(low)

    def nodes(self, first: float, last: float) -> Array:
        """Evenly spaced nodes from `first` to `last`, at most one unit apart."""
        start, stop = self.position(first), self.position(last)
        return self.invert(np.linspace(start, stop, int(np.ceil(stop - start)) + 1))
