"""The array namespace in JAX. What depends on no JAX array is left to NumPy, and never compiled.

JAX 0.12 remembers the precision in which it first met a NumPy array, even once `enable_x64` has
changed. So an array that outlives a call must reach it only as a copy, or with a `dtype`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, Real, Truth, scheduling
from emu_pk._arrays.namespace import NUMPY, Lookup, Namespace


def _are_constant(values: Sequence[object]) -> bool:
    return not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(values))


def _in_jax(values: Array) -> jax.Array:
    return values if isinstance(values, jax.Array) else jnp.asarray(values, float)


class JaxNamespace(Namespace):
    chunk_values = 2**23
    vmap = staticmethod(jax.vmap)

    def __getattr__(self, name: str) -> Any:
        def function(*arguments: Any, **options: Any) -> Any:
            module = np if _are_constant(arguments) else jnp
            return getattr(module, name)(*arguments, **options)

        setattr(self, name, function)
        return function

    @staticmethod
    def from_host(values: Array) -> Array:
        """Unlike `asarray`, this compiles nothing."""
        return jax.device_put(values)

    def rsqrt(self, x: Real) -> Array:
        return NUMPY.rsqrt(x) if _are_constant([x]) else jax.lax.rsqrt(x)

    def erfc(self, x: Array) -> Array:
        return NUMPY.erfc(x) if _are_constant([x]) else jax.lax.erfc(x)

    def product(self, x: Array, matrix: Array) -> Array:
        """At full precision: a GPU's default float32 product rounds at 5e-4."""
        if _are_constant([x, matrix]):
            return NUMPY.product(x, matrix)
        dtype = (matrix if _are_constant([x]) else x).dtype
        x, matrix = jnp.asarray(x, dtype), jnp.asarray(matrix, dtype)
        # On a CPU, "highest" makes a vector's product 20 times as slow as this, its equal.
        on_cpu = "F32_F32_F32" if x.dtype == np.float32 else "F64_F64_F64"
        return jnp.dot(x, matrix, precision=on_cpu if jax.default_backend() == "cpu" else "highest")

    def gather(self, values: Array, indices: Array) -> Array:
        taken = _in_jax(values).at[indices]
        return taken.get(mode="promise_in_bounds", wrap_negative_indices=False)

    def lookup(self, fused: Lookup, stacked: Lookup, table: Array, position: Array) -> Array:
        return _lookup(fused, stacked, table, position)

    def slope(self, function: Callable[[Array], Array], x: Array, direction: Array) -> Array:
        return self.with_slope(function, x, direction)[1]

    def with_slope(
        self, function: Callable[[Array], Array], x: Array, direction: Array
    ) -> tuple[Array, Array]:
        return jax.jvp(function, (_in_jax(x),), (_in_jax(direction),))

    def serially[Result](self, function: Callable[..., Result], *arguments: Array) -> Result:
        return scheduling.serially(function, *arguments)

    def after(self, earlier: Array, value: Array) -> Array:
        return scheduling.after(earlier, value)

    def stored[Values](self, values: Values) -> Values:
        return values if _are_constant([values]) else jax.lax.optimization_barrier(values)

    def either(
        self, choice: Truth, first: Callable[[], Array], second: Callable[[], Array]
    ) -> Array:
        if _are_constant([choice]):
            return super().either(choice, first, second)
        return jax.lax.cond(choice, first, second)

    def in_turn(self, function: Callable[..., Array], *arguments: Array) -> Array:
        # Without the checkpoint, reverse mode would keep every slice's intermediates.
        return jax.lax.map(jax.checkpoint(lambda slices: function(*slices)), arguments)


JAX = JaxNamespace(jnp)


@partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _lookup(fused: Lookup, stacked: Lookup, table: Array, position: Array) -> Array:
    return fused(table, position, JAX)


@_lookup.defjvp
def _lookup_jvp(
    fused: Lookup, stacked: Lookup, primals: Sequence[Array], tangents: Sequence[Array]
) -> tuple[Array, Array]:
    # Taking the slope first keeps its arithmetic out of a Jacobian's every column.
    (table, position), (d_table, d_position) = primals, tangents
    value, slope = jax.jvp(
        lambda x: stacked(table, x, JAX), (position,), (jnp.ones_like(position),)
    )
    return value, stacked(d_table, position, JAX) + slope * d_position
