"""Uniform cubic B-splines. Coefficient `i` is centred on position `i`."""

from functools import cache

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY, Namespace

# From about this many curves on, one matrix product beats gathering from each.
_DENSE_FROM = 3
# And for this few constant positions, it does so for one curve.
_FOLDED_UP_TO = 1024


def _cell(coefficients: Array, position: Array, xp: Namespace) -> tuple[Array, Array]:
    """The flat index of the first of the four coefficients that matter, and the way past it."""
    size = coefficients.shape[-1]
    cell = xp.minimum(xp.maximum(position.astype(np.int32), 1), size - 3)
    first = cell - 1
    if coefficients.ndim > 1:
        first = first + size * np.arange(len(coefficients), dtype=np.int32)[:, None]
    return first, position - cell.astype(position.dtype)


def _weights(t: Array) -> tuple[Array, ...]:
    s = 1 - t
    t2, s2 = t * t, s * s
    return s2 * s * (1 / 6), 2 / 3 - t2 * (1 - t / 2), 2 / 3 - s2 * (1 - s / 2), t2 * t * (1 / 6)


def _in_four_gathers(coefficients: Array, position: Array, xp: Namespace) -> Array:
    first, t = _cell(coefficients, position, xp)
    a, b, c, d = (w * xp.gather(coefficients.ravel(), first + j) for j, w in enumerate(_weights(t)))
    return a + b + c + d


def _together(coefficients: Array, position: Array, xp: Namespace) -> tuple[Array, Array]:
    """Four gathers fuse best, but one makes for a single scatter in reverse mode."""
    first, t = _cell(coefficients, position, xp)
    offsets = np.arange(4, dtype=np.int32).reshape((4,) + (1,) * first.ndim)
    return t, xp.gather(coefficients.ravel(), first + offsets)


def _in_one_gather(coefficients: Array, position: Array, xp: Namespace) -> Array:
    t, taken = _together(coefficients, position, xp)
    return (xp.stored(xp.stack(_weights(t))) * taken).sum(axis=0)


def with_derivatives(coefficients: Array, position: Array, xp: Namespace) -> tuple[Array, ...]:
    """What `evaluate` gives, and its first two derivatives in `position`."""
    t, taken = _together(coefficients, position, xp)
    a, b, c, d = xp.unstack(taken)
    slope, bend, third = (c - a) / 2, (a - b) + (c - b), (d - a) + 3 * (b - c)
    value = b + bend / 6 + t * (slope + t * (bend / 2 + t * third / 6))
    return value, slope + t * (bend + t * third / 2), bend + t * third


def spread(position: Array, size: int, xp: Namespace) -> Array:
    """The weight of each of `size` coefficients at `position`, along one more axis."""
    if isinstance(position, np.ndarray):  # NumPy is faster to set four than to work out all
        weights = np.zeros((position.size, size))
        first, t = _cell(weights, position.reshape(-1, 1), NUMPY)
        for offset, weight in enumerate(_weights(t)):
            weights.put(first + offset, weight)
        return weights.reshape(*position.shape, size)
    distance = xp.abs(position[..., None] - np.arange(size, dtype=position.dtype))
    outer, inner = xp.maximum(2 - distance, 0), xp.maximum(1 - distance, 0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def basis(position: Array, size: int, xp: Namespace = NUMPY) -> Array:
    """The matrix that takes `size` coefficients to the values at `position`."""
    return spread(position, size, xp).T


@cache
def through(count: int) -> Array:
    """The matrix from values at positions 1 to `count` to the not-a-knot spline's coefficients."""
    no_knots = [np.pad([1, -4, 6, -4, 1], ends) for ends in ((0, count - 3), (count - 3, 0))]
    at_values = basis(np.arange(1.0, count + 1), count + 2).T
    matrix = np.linalg.inv(np.vstack([at_values, no_knots]))[:, :count].T
    return np.where(np.abs(matrix) > 1e-14, matrix, 0)  # or float32 would meet subnormal numbers


def cardinal(distance: Array) -> Array:
    """A tapered sinc. It interpolates what its nodes resolve, and removes what they cannot."""
    return np.sinc(distance) * np.exp(-np.minimum(distance**2 / 18, 60))


def evaluate(coefficients: Array, position: Array, xp: Namespace = NUMPY) -> Array:
    """One curve at every `position`, or each row's curve at its own row of positions.

    They must lie from 1 to the curve's length less 2.
    """
    return xp.lookup(_in_four_gathers, _in_one_gather, coefficients, position)


def evaluate_rows(coefficients: Array, position: Array, constant: bool, xp: Namespace) -> Array:
    """Each row's curve at every `position`. Whether those are `constant` affects only speed."""
    folded = constant and len(position) <= _FOLDED_UP_TO
    if coefficients.ndim == 2 and 0 < len(coefficients) < _DENSE_FROM and not folded:
        return xp.stack([evaluate(row, position, xp) for row in coefficients])
    matrix = basis(position, coefficients.shape[-1], xp)
    if isinstance(matrix, np.ndarray) and (used := np.flatnonzero(matrix.any(axis=1))).size:
        kept = slice(used[0], used[-1] + 1)
        coefficients, matrix = coefficients[..., kept], matrix[kept]
    return xp.product(coefficients, matrix)
