"""Sums over NFW haloes, as products with constant matrices.

The haloes stand at fixed virial radii, and their profiles are splines in the concentration. So a
call evaluates no profile.
"""

import math
from functools import cache

import numpy as np

from emu_pk._arrays import Array, splines
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.derived.integrals import fade
from emu_pk.linear.axes import EvenSpline

_FINE = 0.01  # in ln(k r). The step of the wavenumbers is a multiple of it.
_PER_WAVENUMBER, _WAVENUMBERS = 36, 32
_RADII, _LARGEST = 32, 24.0  # Mpc/h
# Their step in ln r grows among the small ones, where the variance changes slowly.
_STEPS, _WIDENING = (0.28, 0.4), (9.0, 3.0)
AXIS = EvenSpline(
    _WAVENUMBERS + 2, (300 * math.exp(-_FINE * _PER_WAVENUMBER * (_WAVENUMBERS - 1)), 300.0)
)
_KNOTS, _OFFSET, _DENSEST = 16, 4.0, 500.0
_WARPED = (_OFFSET**-0.25, (_OFFSET + _DENSEST) ** -0.25)
_REACH = 20  # of the filter, in radii
_DEPTH = 1400  # fine steps from a halo's edge to where its mass no longer counts


def _ladder(index: Array) -> tuple[Array, Array]:
    """ln r of the radius with this index, and the step there."""
    (least, more), (middle, width) = _STEPS, _WIDENING
    below = (middle - index) / width
    ln_radius = least * (index + 1 - _RADII) - more * width * np.logaddexp(0, below)
    return math.log(_LARGEST) + ln_radius, least + more / (1 + np.exp(-below))


LN_RADII, SPACING = _ladder(np.arange(_RADII))


def _position(concentration: Array, xp: Namespace) -> Array:
    """The knots are about even in ln c where most haloes are, from 3 to 100."""
    warped = xp.rsqrt(xp.sqrt(_OFFSET + xp.minimum(concentration, _DENSEST)))
    return 1 + (_WARPED[0] - warped) * ((_KNOTS - 3) / (_WARPED[0] - _WARPED[1]))


def _transforms(ln_phase: Array, concentration: Array) -> Array:
    """Of the profile, by concentration and by these fine steps in ln(k r)."""
    depth = np.exp(_FINE * (np.arange(-_DEPTH, 0) + 0.5))
    shells = (depth / (1 + concentration[:, None] * depth)) ** 2
    # Integration by parts gives the midpoint rule's error at the edge, which this takes out.
    shells[:, -3:] *= np.array([25 / 24, 21 / 24, 26 / 24])
    phase = np.exp(ln_phase[0] + _FINE * (np.arange(-_DEPTH, len(ln_phase)) + 0.5))
    waves = np.sin(phase) / phase * fade(phase, 60.0, NUMPY)
    size = 1 << len(waves).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(waves, size) * np.fft.rfft(shells, size).conj())
    return correlation[:, : len(ln_phase)] / shells.sum(axis=1, keepdims=True)


@cache
def _matrices() -> dict[int, Array]:
    """The transform to each power, by radius and knot, and by wavenumber."""
    concentration = np.linspace(*_WARPED, 3 * _KNOTS) ** -4 - _OFFSET
    index = np.arange(-_REACH, _RADII + _REACH, 0.002)
    ladder, spacing = _ladder(index)
    ln_radius = np.arange(float(ladder[0]), float(ladder[-1]), _FINE)
    # The edge makes it ring faster than the radii follow, which would otherwise be aliased.
    taps = splines.cardinal(np.arange(_RADII)[:, None] - np.interp(ln_radius, ladder, index))
    taps /= np.interp(ln_radius, ladder, spacing)
    taps /= taps.sum(axis=1, keepdims=True)
    starts = _PER_WAVENUMBER * np.arange(_WAVENUMBERS)
    steps = _FINE * np.arange(len(ln_radius) + starts[-1])
    transforms = _transforms(math.log(AXIS.k[0]) + ladder[0] + steps, concentration)
    to_knots = np.linalg.pinv(splines.basis(_position(concentration, NUMPY), _KNOTS))

    def filtered(values: Array) -> Array:
        return np.stack([(taps @ values[i : i + len(ln_radius)]).ravel() for i in starts], -1)

    return {power: filtered(transforms.T**power @ to_knots) for power in (1, 2)}


def summed(weights: Array, concentration: Array, power: int, xp: Namespace) -> Array:
    """By redshift, and at the nodes of `AXIS`. The arguments are by redshift and radius."""
    weights, position = xp.stored((weights, _position(concentration, xp)))
    spread = weights[..., None] * splines.spread(position, _KNOTS, xp)
    return xp.product(spread.reshape(len(weights), len(LN_RADII) * _KNOTS), _matrices()[power])
