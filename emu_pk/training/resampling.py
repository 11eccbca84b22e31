"""Matrices that move values from one grid to another, and evaluation in batches."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from scipy.interpolate import make_interp_spline

from emu_pk._arrays import Array, splines

_BATCH = 32


def spline_matrix(nodes: Array, degree: int) -> Callable[[Array], Array]:
    """From points to the matrix that takes values at `nodes`, on the last axis, to those points."""
    spline = make_interp_spline(nodes, np.eye(len(nodes)), degree)
    return lambda points: spline(points).T


def lagrange(grid: Array, points: Array, order: int = 8) -> Array:
    """The same from an even `grid` to traced `points`, by local polynomials."""
    position = (points - grid[0]) / (grid[1] - grid[0])
    first = jnp.clip(jnp.floor(position) - (order // 2 - 1), 0, len(grid) - order)
    nodes = np.arange(order)
    gaps = nodes[:, None] - nodes + np.eye(order)
    factors = ((position - first)[:, None, None] - nodes) / gaps
    weights = jnp.prod(jnp.where(np.eye(order, dtype=bool), 1, factors), axis=-1)
    offset = (np.arange(len(grid))[:, None] - first).astype(int)
    taken = weights[np.arange(len(points)), jnp.clip(offset, 0, order - 1)]
    return jnp.where((offset >= 0) & (offset < order), taken, 0)


def fitting_positions(nodes: int) -> Array:
    """A spline's coefficients are fitted to twice as many points."""
    return np.linspace(1, nodes - 2, 2 * nodes - 5)


def to_coefficients(nodes: int) -> Array:
    return np.linalg.pinv(splines.basis(fitting_positions(nodes), nodes))


def in_batches[Tree](function: Callable[..., Tree], *arrays: Array, size: int = _BATCH) -> Tree:
    """`function` over equal batches of rows, so that it compiles once."""
    count = len(arrays[0])
    results = [
        jax.device_get(
            function(*(array[np.arange(start, start + size) % count] for array in arrays))
        )
        for start in range(0, count, size)
    ]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)
