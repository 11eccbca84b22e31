"""Uniform cubic B-splines. Coefficient `i` is centred on position `i`."""

import jax.numpy as jnp

from emu_pk.parameters import Array

# From about this many curves on, one matrix product beats gathering from each.
_DENSE_FROM = 3


def _cell_and_weights(position: Array, size: int) -> tuple[Array, tuple[Array, ...]]:
    cell = jnp.clip(position.astype(jnp.int32), 1, size - 3)
    t = position - cell.astype(position.dtype)
    s = 1 - t
    return cell - 1, (s**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 / 6)


def basis(position: Array, size: int) -> Array:
    """The matrix that takes `size` coefficients to the values at `position`."""
    first, weights = _cell_and_weights(position, size)
    offset = jnp.arange(size, dtype=first.dtype)[:, None] - first[None]
    return sum(jnp.where(offset == j, weight[None], 0) for j, weight in enumerate(weights))


def evaluate(coefficients: Array, position: Array) -> Array:
    """One curve at every `position`, which must lie from 1 to its length less 2."""
    first, weights = _cell_and_weights(position, len(coefficients))
    return sum(
        weight * coefficients.at[first + j].get(mode="promise_in_bounds", wrap_negative_indices=False)
        for j, weight in enumerate(weights)
    )


def evaluate_rows(coefficients: Array, position: Array) -> Array:
    """Each row's curve at every `position`."""
    if 0 < len(coefficients) < _DENSE_FROM:
        return jnp.stack([evaluate(row, position) for row in coefficients])
    return jnp.dot(coefficients, basis(position, coefficients.shape[1]), precision="highest")
