"""Keeping small kernels off XLA's CPU thread pool."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from emu_pk._arrays import Array


def serially[Result](function: Callable[..., Result], *args: Array) -> Result:
    """`function(*args)`, as the branch of a conditional that is always taken.

    XLA hands independent kernels to other threads, and waking one takes longer than a whole
    spectrum. A branch is scheduled on its own: in order, if all of its arrays are small.
    """
    # On a mesh, the branches would have to agree on how every result is sharded.
    if jax.default_backend() != "cpu" or not jax.sharding.get_abstract_mesh().empty:
        return function(*args)
    # Recomputing is cheaper than passing every intermediate from branch to branch in reverse mode.
    compiled = jax.jit(jax.checkpoint(function, prevent_cse=False))
    shapes = compiled.eval_shape(*args)

    def never(first: Array, *_: Array) -> Result:
        filler = jax.lax.stop_gradient(first[0])  # a constant would be allocated on every call
        return jax.tree.map(lambda like: jnp.full(like.shape, filler, like.dtype), shapes)

    return jax.lax.cond(jax.lax.optimization_barrier(True), compiled, never, *args)


def after(earlier: Array, value: Array) -> Array:
    """`value`, but only once the finite `earlier` is known.

    XLA runs one chain faster than two: by about 15 % in the benchmark of the Jacobian.
    """
    return value + 0 * jax.lax.stop_gradient(earlier[0])
