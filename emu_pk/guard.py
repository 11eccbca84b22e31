"""Traced input cannot be refused, so the entries that it spoils become NaN, derivatives and all.

`y * where(ok, 1, nan)` would do in forward mode. In reverse mode it turns the zero cotangent of a
bad entry into NaN, which spoils the derivatives of every good one. Hence a primitive of our own.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from emu_pk.parameters import Array


@jax.custom_jvp
def substitute(value: Array, ok: Array, safe: Array) -> Array:
    """`value` where `ok`, else `safe`; derivatives pass as if nothing had been replaced."""
    return jnp.where(ok, value, safe)


@substitute.defjvp
def _substitute_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    return substitute(*primals), tangents[0]


def spoil(value: Array, ok: Array) -> Array:
    """NaN wherever `ok`, which broadcasts to `value`, is false."""
    return _spoil.bind(value, jnp.broadcast_to(ok, value.shape), spare_zeros=False)


def _evaluate(value: Array, ok: Array, *, spare_zeros: bool) -> Array:
    return jnp.where(ok | (value == 0) if spare_zeros else ok, value, jnp.nan)


def _jvp(tangent: Array, _: Array, ok: Array, *, spare_zeros: bool) -> Array:
    return _spoil.bind(tangent, ok, spare_zeros=spare_zeros)


def _transpose(cotangent: Array, _: Array, ok: Array, *, spare_zeros: bool) -> list[Any]:
    return [_spoil.bind(ad.instantiate_zeros(cotangent), ok, spare_zeros=True), None]


def _batch(args: Sequence[Array], axes: Sequence[Any], *, spare_zeros: bool) -> tuple[Array, int]:
    aligned = jax.vmap(lambda *pair: pair, in_axes=tuple(axes))(*args)
    return _spoil.bind(*aligned, spare_zeros=spare_zeros), 0


_spoil = Primitive("spoil")
_spoil.def_impl(_evaluate)
_spoil.def_abstract_eval(lambda value, ok, spare_zeros: value)
mlir.register_lowering(_spoil, mlir.lower_fun(_evaluate, multiple_results=False))
ad.defjvp(_spoil, _jvp, None)
ad.primitive_transposes[_spoil] = _transpose
batching.primitive_batchers[_spoil] = _batch
