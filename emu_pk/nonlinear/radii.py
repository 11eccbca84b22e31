"""Curves against the logarithm of a smoothing radius, with a row for each redshift."""

from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.linear.axes import EvenSpline

_LONGEST_STEP = 0.05  # in ln R, of Newton's method


def radii_of(axis: EvenSpline) -> Array:
    return np.exp(axis.ln_k(np.arange(1, axis.nodes - 1)))


class Local(NamedTuple):
    """A curve at some radii, and its derivatives in ln R."""

    value: Array
    slope: Array
    bend: Array


class Curves(NamedTuple):
    axis: EvenSpline
    values: Array  # at `radii_of(axis)`
    coefficients: Array
    xp: Namespace

    @classmethod
    def through(cls, axis: EvenSpline, values: Array, xp: Namespace) -> Curves:
        return cls(axis, values, xp.product(values, splines.through(axis.nodes - 2)), xp)

    def _position(self, ln_radius: Array) -> Array:
        return self.xp.stored(self.xp.clip(self.axis.position(ln_radius), 1, self.axis.nodes - 2))

    def at(self, ln_radius: Array) -> Array:
        """Past the axis, they are level."""
        return splines.evaluate(self.coefficients, self._position(ln_radius), self.xp)

    def around(self, ln_radius: Array) -> Local:
        position, spacing = self._position(ln_radius), self.axis.spacing
        value, slope, bend = splines.with_derivatives(self.coefficients, position, self.xp)
        return self.xp.stored(Local(value, slope * (1 / spacing), bend * spacing**-2))

    def root(self, lowest: Real) -> Array:
        """The ln R, as a column, at which rising curves cross zero; at least `lowest`."""
        xp, axis, (left, right) = self.xp, self.axis, (self.values[:, :-1], self.values[:, 1:])
        passed = xp.clip(-left / xp.maximum(right - left, 1e-6), 0, 1).sum(axis=1, keepdims=True)
        chord = xp.maximum(axis.ln_k(1 + passed), lowest)
        there = self.around(chord)
        step = xp.clip(-there.value / xp.maximum(there.slope, 1e-6), -_LONGEST_STEP, _LONGEST_STEP)
        return xp.maximum(chord + step, lowest)
