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
        damped = u * xp.rsqrt(1 + u * u * self.damping**-2)
        position = self.per_efold * ln_u + self.per_radian * damped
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


class AcousticSpline(NamedTuple):
    axis: AcousticAxis
    nodes: int
    origin: float  # the node at which the axis is zero

    def position(self, u: Array, ln_u: Array, xp: Namespace) -> Array:
        return self.axis.position(u, ln_u, xp) + self.origin

    def u(self, positions: Array) -> Array:
        return self.axis.invert(positions - self.origin)


class EvenSpline(NamedTuple):
    """Its nodes are even in ln k, with one to spare at each end."""

    nodes: int
    k: Range  # h/Mpc

    @property
    def spacing(self) -> float:
        return math.log(self.k[1] / self.k[0]) / (self.nodes - 3)

    def position(self, ln_k: Array) -> Array:
        return (ln_k - math.log(self.k[0])) * (1 / self.spacing) + 1

    def ln_k(self, positions: Array) -> Array:
        return math.log(self.k[0]) + (positions - 1) * self.spacing

    def spanning(self, k: Array) -> tuple[slice, EvenSpline]:
        """The nodes that matter to these wavenumbers, and the spline of those alone."""
        cells = np.clip(self.position(np.log([k.min(), k.max()])).astype(int), 1, self.nodes - 3)
        first, last = cells.tolist()
        low, high = np.exp(self.ln_k(np.array([first, last + 1]))).tolist()
        return slice(first - 1, last + 3), EvenSpline(last - first + 4, (low, high))


class Axes(NamedTuple):
    """Where the networks' spline coefficients stand. Weights carry theirs."""

    shape: AcousticSpline
    growth: EvenSpline
    early: AcousticSpline
    handover: Range  # the redshifts over which the early network takes the growth network's place
