"""Curves against the logarithm of a smoothing radius, with a row for each redshift."""

from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.linear.axes import EvenSpline

STEP = 0.0542  # in ln R, of a difference: that between CAMB's halo masses


def radii_of(axis: EvenSpline) -> Array:
    return np.exp(axis.ln_k(np.arange(1, axis.nodes - 1)))


class Local(NamedTuple):
    """A curve at one step below some radii, at them, and at one step above."""

    below: Array
    value: Array
    above: Array

    @property
    def slope(self) -> Array:
        return (self.above - self.below) * (0.5 / STEP)

    @property
    def bend(self) -> Array:
        return (self.above + self.below - 2 * self.value) * (1 / STEP**2)


class Curves(NamedTuple):
    axis: EvenSpline
    values: Array  # at `radii_of(axis)`
    coefficients: Array
    xp: Namespace

    @classmethod
    def through(cls, axis: EvenSpline, values: Array, xp: Namespace) -> Curves:
        return cls(axis, values, xp.product(values, splines.through(axis.nodes - 2)), xp)

    def at(self, ln_radius: Array) -> Array:
        """Past the axis, they are level."""
        position = self.xp.clip(self.axis.position(ln_radius), 1, self.axis.nodes - 2)
        return splines.evaluate(self.coefficients, position, self.xp)

    def around(self, ln_radius: Array) -> Local:
        return Local(*(self.at(ln_radius + step) for step in (-STEP, 0, STEP)))

    def root(self, lowest: Real) -> Array:
        """The ln R, as a column, at which rising curves cross zero; at least `lowest`."""
        xp, axis, (left, right) = self.xp, self.axis, (self.values[:, :-1], self.values[:, 1:])
        passed = xp.clip(-left / xp.maximum(right - left, 1e-6), 0, 1).sum(axis=1, keepdims=True)
        chord = xp.maximum(axis.ln_k(1 + passed), lowest)
        there = self.around(chord)
        step = xp.clip(-there.value / xp.maximum(there.slope, 1e-6), -STEP, STEP)
        return xp.maximum(chord + step, lowest)
