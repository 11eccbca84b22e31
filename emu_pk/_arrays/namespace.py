"""The array namespace, `xp`, over which the numerics are written once for NumPy and JAX."""

import math
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real, Truth, is_traced

Lookup = Callable[[Array, Array, "Namespace"], Array]

_DIFFERENCE_STEP = 1e-5  # balances truncation against float64's rounding, near 1e-10
_ERFC_LEVEL_FROM = 4.4  # beyond it, erfc is within 5e-10 of 0 or 2


class Namespace:
    """An array module's functions, and the few more that the numerics need, here for NumPy."""

    chunk_values = 2**21  # the size of the largest intermediate array

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(self._module, name))
        return value

    def rsqrt(self, x: Real) -> Array:
        return 1 / self.sqrt(x)

    def erfc(self, x: Array) -> Array:
        values, falling = np.where(x < 0, 2.0, 0.0), np.abs(x) < _ERFC_LEVEL_FROM
        values[falling] = np.fromiter(map(math.erfc, x[falling].tolist()), float)
        return values

    def product(self, x: Array, matrix: Array) -> Array:
        """The last axis of `x` times the first of `matrix`, which may be a vector."""
        if x.ndim <= 2:
            return x @ matrix
        return (x.reshape(-1, len(matrix)) @ matrix).reshape(x.shape[:-1] + matrix.shape[1:])

    def gather(self, values: Array, indices: Array) -> Array:
        return values.take(indices)

    def lookup(self, fused: Lookup, stacked: Lookup, table: Array, position: Array) -> Array:
        """`fused(table, position)`, linear in `table`. JAX differentiates its equal, `stacked`."""
        return fused(table, position, self)

    def slope(self, function: Callable[[Array], Array], x: Array, direction: Array) -> Array:
        """The derivative of `function` at `x`, along `direction`."""
        step = _DIFFERENCE_STEP * direction
        return (function(x + step) - function(x - step)) / (2 * _DIFFERENCE_STEP)

    def with_slope(
        self, function: Callable[[Array], Array], x: Array, direction: Array
    ) -> tuple[Array, Array]:
        return function(x), self.slope(function, x, direction)

    def serially[Result](self, function: Callable[..., Result], *arguments: Array) -> Result:
        """`function(*arguments)`, as one unit of work."""
        return function(*arguments)

    def after(self, earlier: Array, value: Array) -> Array:
        """`value`, but only once `earlier` is known."""
        return value

    def stored[Values](self, values: Values) -> Values:
        """`values`, worked out once. XLA would repeat cheap arithmetic wherever they are read."""
        return values

    def either(
        self, choice: Truth, first: Callable[[], Array], second: Callable[[], Array]
    ) -> Array:
        """`first()` if `choice` holds, else `second()`."""
        return first() if choice else second()

    def in_turn(self, function: Callable[..., Array], *arguments: Array) -> Array:
        """`function` of each slice along the first axis, one at a time, stacked."""
        return np.stack([function(*slices) for slices in zip(*arguments, strict=True)])

    def nan_unless(self, ok: Truth, value: Real) -> Array:
        """By adding, since `where` would turn the derivatives of a bad value into zeros."""
        return value + self.where(ok, 0.0, math.nan)


NUMPY = Namespace(np)
FLOATS = Namespace(math)  # for checks on Python floats, where NumPy is ten times as slow


@cache
def with_jax() -> Namespace:
    from emu_pk._arrays.jax_namespace import JAX

    return JAX


def namespace_for(*values: object) -> Namespace:
    """NumPy's, unless a value is traced."""
    return with_jax() if any(map(is_traced, values)) else NUMPY
