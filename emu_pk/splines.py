"""Uniform cubic B-splines. Coefficient `i` is centred on position `i`."""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.parameters import Array
from emu_pk.products import matmul

# From about this many curves on, one matrix product beats gathering from each.
_DENSE_FROM = 3
# For constant positions XLA builds that matrix as it compiles, if given every centre in full.
_FOLDED_UP_TO = 1024


def _cell_and_weights(position: Array, size: int) -> tuple[Array, tuple[Array, ...]]:
    cell = jnp.clip(position.astype(jnp.int32), 1, size - 3)
    t = position - cell.astype(position.dtype)
    s = 1 - t
    return cell - 1, (s**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 / 6)


def basis(position: Array, size: int) -> Array:
    """The matrix that takes `size` coefficients to the values at `position`."""
    centres = np.arange(size, dtype=position.dtype)[:, None]
    if len(position) <= _FOLDED_UP_TO:
        centres = np.tile(centres, len(position))
    distance = jnp.abs(centres - position[None])
    return (jnp.maximum(2 - distance, 0) ** 3 - 4 * jnp.maximum(1 - distance, 0) ** 3) / 6


def _take(coefficients: Array, indices: Array) -> Array:
    return coefficients.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


@jax.custom_jvp
def evaluate(coefficients: Array, position: Array) -> Array:
    """One curve at every `position`, which must lie from 1 to its length less 2."""
    first, weights = _cell_and_weights(position, len(coefficients))
    return sum(weight * _take(coefficients, first + j) for j, weight in enumerate(weights))


@evaluate.defjvp
def _evaluate_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    """Four gathers fuse best, but one makes for a single scatter in reverse mode."""

    def in_one_gather(coefficients: Array, position: Array) -> Array:
        first, weights = _cell_and_weights(position, len(coefficients))
        taken = _take(coefficients, jnp.stack([first + j for j in range(len(weights))]))
        return sum(weight * values for weight, values in zip(weights, taken, strict=True))

    # Taking the slope first keeps its arithmetic out of a Jacobian's every column.
    (coefficients, position), (d_coefficients, d_position) = primals, tangents
    value, slope = jax.jvp(
        partial(in_one_gather, coefficients), (position,), (jnp.ones_like(position),)
    )
    return value, in_one_gather(d_coefficients, position) + slope * d_position


def evaluate_rows(coefficients: Array, position: Array, constant: bool) -> Array:
    """Each row's curve at every `position`. Whether those are `constant` affects only speed."""
    if 0 < len(coefficients) < _DENSE_FROM and not (constant and len(position) <= _FOLDED_UP_TO):
        return jnp.stack([evaluate(row, position) for row in coefficients])
    return matmul(coefficients, basis(position, coefficients.shape[1]))
