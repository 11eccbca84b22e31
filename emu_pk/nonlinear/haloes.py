"""HMcode's population of haloes: how many there are at each virial radius, and how dense."""

import math
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.nonlinear import profiles
from emu_pk.nonlinear.radii import Curves, Local
from emu_pk.nonlinear.universe import Growth

_LN_CORE = math.log(0.01) / 3  # a halo forms when 1 % of its mass collapses (Bullock et al. 2001)
_STEP = 0.0542  # in ln R, between CAMB's halo masses
_TO_STEPS = np.gradient(np.eye(len(profiles.LN_RADII)), axis=1)
_RAREST = 3.0  # in ln nu: nothing is left by then


def _abundance(ln_peak: Array, xp: Namespace) -> Array:
    """The mass function per unit ln nu, of Sheth & Tormen (1999)."""
    ln_scaled = math.log(0.707) + 2 * (ln_peak := xp.minimum(ln_peak, _RAREST))
    return 0.21616 * (1 + xp.exp(-0.3 * ln_scaled)) * xp.exp(ln_peak - xp.exp(ln_scaled) / 2)


def _blurred_kink(x: Array, width: Array, xp: Namespace) -> Array:
    """What to add to max(x, 0) for a sum with steps of `width` to equal the integral."""
    narrow, wide = (xp.maximum(reach * width - xp.abs(x), 0) ** 2 for reach in (0.5, 1))
    return (8 * narrow - wide) / (12 * width)


class Haloes(NamedTuple):
    """By redshift and `profiles.LN_RADII`."""

    ln_radius: Array  # that which held the mass at the mean density
    weights: Array  # the share of the mass, times that sphere's volume
    compaction: Array  # the concentration over its least value

    @classmethod
    def of(
        cls, peaks: Curves, growth: Growth, ln_radius: Array, near: Local, crowding: Array | float
    ) -> Haloes:
        xp, (ln_peak, slope, bend) = peaks.xp, near
        # CAMB's steps in nu are central differences, which lie a little above the slope.
        third = xp.product(bend, _TO_STEPS / profiles.SPACING)
        steps = slope + _STEP**2 / 6 * (slope * (slope * slope + 3 * bend) + third)
        volume = 4 * math.pi / 3 * xp.exp(3 * ln_radius)
        weights = _abundance(ln_peak, xp) * volume * steps * profiles.SPACING.copy() / crowding
        fall = -peaks.at(ln_radius + _LN_CORE)
        width = xp.maximum(xp.abs(xp.product(fall, _TO_STEPS)), 1e-4)
        since = growth.expansion_since(xp.maximum(fall, 0), xp)
        since += _blurred_kink(fall, width, xp) / growth.rate[:, None]
        return cls(ln_radius, weights, growth.dolag[:, None] * xp.exp(since))


def populations(
    peaks: Curves, growth: Growth, overdensity: Array, bloating: Array
) -> tuple[Haloes, Haloes]:
    """As they are, and with their sizes multiplied by nu to the power `bloating`.

    `peaks` is ln nu. The last two arguments are columns.
    """
    xp = peaks.xp
    ln_radius = profiles.LN_RADII.astype(overdensity.dtype)[None] + xp.log(overdensity) / 3
    near = peaks.around(ln_radius)
    plain = Haloes.of(peaks, growth, ln_radius, near, 1.0)

    # Two steps of Newton's method find the halo that is bloated to each radius.
    shift = -bloating * near.value / (1 + bloating * near.slope)
    near = peaks.around(ln_radius + shift)
    rest = -(shift + bloating * near.value) / (1 + bloating * near.slope)
    moved = Local(near.value + near.slope * rest, near.slope + near.bend * rest, near.bend)
    crowding = 1 + bloating * moved.slope
    return plain, Haloes.of(peaks, growth, ln_radius + shift + rest, moved, crowding)
