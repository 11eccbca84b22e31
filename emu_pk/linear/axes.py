"""Warped axes, on which evenly spaced nodes fall where the spectrum has its structure."""

import math
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Range, Real
from emu_pk._arrays.namespace import NUMPY, Namespace


class AcousticAxis(NamedTuple):
    """A coordinate along u = k r_drag that advances by one from node to node."""

    per_efold: float  # nodes per e-fold, everywhere
    low_per_efold: float  # extra ones below the acoustic scale
    per_radian: float  # nodes per unit of u through the BAO
    damping: float  # the u around which those thin out

    def position(self, u: Real, ln_u: Array | None = None, xp: Namespace = NUMPY) -> Array:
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


class Axes(NamedTuple):
    """Where the networks' spline coefficients stand. Weights carry theirs."""

    acoustic: AcousticAxis  # the shape's
    shape_nodes: int
    shape_origin: float  # the node at which that axis is zero
    shape_redshift: float  # that of the shape's spectrum, from which the growth is counted
    growth_nodes: int  # even in ln k, with one to spare at each end
    growth_k: Range  # h/Mpc

    @property
    def growth_spacing(self) -> float:
        return math.log(self.growth_k[1] / self.growth_k[0]) / (self.growth_nodes - 3)

    def shape_position(self, u: Array, ln_u: Array, xp: Namespace) -> Array:
        return self.acoustic.position(u, ln_u, xp) + self.shape_origin

    def shape_u(self, positions: Array) -> Array:
        return self.acoustic.invert(positions - self.shape_origin)

    def growth_position(self, ln_k: Array) -> Array:
        return (ln_k - math.log(self.growth_k[0])) * (1 / self.growth_spacing) + 1

    def growth_ln_k(self, positions: Array) -> Array:
        return math.log(self.growth_k[0]) + (positions - 1) * self.growth_spacing
