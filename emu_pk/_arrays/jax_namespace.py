"""The array namespace in JAX."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp

from emu_pk._arrays import Array, Real, Truth, scheduling
from emu_pk._arrays.namespace import Lookup, Namespace


class JaxNamespace(Namespace):
    chunk_values = 2**23
    vmap = staticmethod(jax.vmap)

    @staticmethod
    def from_host(values: Array) -> Array:
        """Unlike `asarray`, this compiles nothing."""
        return jax.device_put(values)

    def rsqrt(self, x: Real) -> Array:
        return jax.lax.rsqrt(x)

    def erfc(self, x: Array) -> Array:
        return jax.lax.erfc(x)

    def product(self, x: Array, matrix: Array) -> Array:
        """At full precision: a GPU's default float32 product rounds at 5e-4."""
        return jnp.dot(x, jnp.asarray(matrix, x.dtype), precision="highest")

    def index_along(self, x: Array) -> Array:
        return jax.lax.broadcasted_iota(jnp.int32, x.shape, x.ndim - 1)

    def gather(self, values: Array, indices: Array) -> Array:
        taken = jnp.asarray(values).at[indices]
        return taken.get(mode="promise_in_bounds", wrap_negative_indices=False)

    def lookup(self, fused: Lookup, stacked: Lookup, table: Array, position: Array) -> Array:
        return _lookup(fused, stacked, table, position)

    def slope(self, function: Callable[[Array], Array], x: Array, direction: Array) -> Array:
        return jax.jvp(function, (x,), (direction,))[1]

    def serially[Result](self, function: Callable[..., Result], *arguments: Array) -> Result:
        return scheduling.serially(function, *arguments)

    def after(self, earlier: Array, value: Array) -> Array:
        return scheduling.after(earlier, value)

    def either(
        self, choice: Truth, first: Callable[[], Array], second: Callable[[], Array]
    ) -> Array:
        if isinstance(choice, bool):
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
