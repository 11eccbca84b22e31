"""Traced input cannot be refused, so the entries that it spoils become NaN, derivatives and all."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

from emu_pk._arrays import Array, Real, Truth


@jax.custom_jvp
def substitute(value: Array, ok: Truth, safe: Real) -> Array:
    """`value` where `ok`, else `safe`; derivatives pass as if nothing had been replaced."""
    return jnp.where(ok, value, safe)


@substitute.defjvp
def _substitute_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    return substitute(*primals), tangents[0]


@jax.custom_jvp
def spoil(value: Array, ok: Array) -> Array:
    """NaN wherever `ok`, of the same shape, is false."""
    return jnp.where(ok, value, jnp.nan)


@spoil.defjvp
def _spoil_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    """Multiplying by NaN would do in forward mode. In reverse mode it would turn the zero cotangent
    of a bad entry into NaN, and so spoil the derivatives of every good one. A linear solve is JAX's
    public way to give a linear map a transpose of one's own.
    """
    value, ok = primals
    return spoil(value, ok), jax.lax.custom_linear_solve(
        lambda x: x,
        tangents[0],
        solve=lambda _, x: jnp.where(ok, x, jnp.nan),
        transpose_solve=lambda _, x: jnp.where(ok | (x == 0), x, jnp.nan),
    )
