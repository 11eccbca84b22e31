"""Sums over NFW haloes, as products with constant matrices.

The haloes stand at fixed virial radii, and their profiles are splines in the concentration. So a
call evaluates no profile.
"""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emu_pk._arrays import Array, splines
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.derived.integrals import fade
from emu_pk.linear.axes import EvenSpline

_FINE = 0.01  # in ln(k r). The steps of the radii and the wavenumbers are multiples of it.
_PER_RADIUS, _PER_WAVENUMBER, _WAVENUMBERS = 26, 36, 32
SPACING = _FINE * _PER_RADIUS
LN_RADII = math.log(1.2e-4) + SPACING * np.arange(48)  # Mpc/h
AXIS = EvenSpline(
    _WAVENUMBERS + 2, (300 * math.exp(-_FINE * _PER_WAVENUMBER * (_WAVENUMBERS - 1)), 300.0)
)
_KNOTS, _OFFSET, _DENSEST = 16, 4.0, 500.0
_WARPED = (_OFFSET**-0.25, (_OFFSET + _DENSEST) ** -0.25)
_REACH = 24 * _PER_RADIUS  # of the filter, in fine steps
_DEPTH = 1400  # fine steps from a halo's edge to where its mass no longer counts


def _position(concentration: Array, xp: Namespace) -> Array:
    """The knots are about even in ln c where most haloes are, from 3 to 100."""
    warped = xp.rsqrt(xp.sqrt(_OFFSET + xp.minimum(concentration, _DENSEST)))
    return 1 + (_WARPED[0] - warped) * ((_KNOTS - 3) / (_WARPED[0] - _WARPED[1]))


@cache
def _matrix(power: int) -> Array:
    """The transform of the profile to this `power`, by radius and knot, and by wavenumber."""
    concentration = np.linspace(*_WARPED, 3 * _KNOTS) ** -4 - _OFFSET
    depth = np.exp(_FINE * (np.arange(-_DEPTH, 0) + 0.5))[:, None]
    shells = (depth / (1 + concentration * depth)) ** 2
    # Integration by parts gives the midpoint rule's error at the edge, which this takes out.
    shells[-3:] *= np.array([[25 / 24], [21 / 24], [26 / 24]])
    steps = _PER_RADIUS * np.arange(len(LN_RADII))[:, None] + _PER_WAVENUMBER * np.arange(
        _WAVENUMBERS
    )
    offsets = np.arange(-_REACH - _DEPTH, steps.max() + _REACH) + 0.5
    phase = AXIS.k[0] * np.exp(LN_RADII[0] + _FINE * offsets)
    waves = sliding_window_view(np.sin(phase) / phase * fade(phase, 60.0, NUMPY), _DEPTH)
    transform = np.ascontiguousarray(waves) @ (shells / shells.sum(axis=0))
    # The edge makes it ring faster than the radii follow, which would otherwise be aliased.
    taps = splines.cardinal(np.arange(-_REACH, _REACH + 1) / _PER_RADIUS)
    distinct, index = np.unique(steps, return_inverse=True)
    filtered = sliding_window_view(transform**power, len(taps), axis=0)[distinct] @ taps
    to_knots = np.linalg.pinv(splines.basis(_position(concentration, NUMPY), _KNOTS))
    table = (filtered @ to_knots / taps.sum())[index.reshape(steps.shape)]
    return table.swapaxes(1, 2).reshape(-1, _WAVENUMBERS)


def summed(weights: Array, concentration: Array, power: int, xp: Namespace) -> Array:
    """By redshift, and at the nodes of `AXIS`. The arguments are by redshift and radius."""
    knots = np.arange(_KNOTS, dtype=weights.dtype)[None, None]
    spread = weights[..., None] * splines.bell(_position(concentration, xp)[..., None] - knots, xp)
    return xp.product(spread.reshape(len(weights), len(LN_RADII) * _KNOTS), _matrix(power))
