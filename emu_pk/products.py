"""The matrix product, at full precision: a GPU's default float32 one rounds at 5e-4."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from emu_pk.parameters import Array


def matmul(x: Array, matrix: Array) -> Array:
    """The last axis of `x` times the first of `matrix`, which may be a vector."""
    if matrix.ndim == 1:
        return matmul(x, matrix[:, None])[..., 0]
    return _product(x, jnp.asarray(matrix, x.dtype))


def _dot(x: Array, matrix: Array) -> Array:
    return jnp.dot(x, matrix, precision="highest")


def _product_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    (x, matrix), (dx, dmatrix) = primals, tangents
    terms = [] if isinstance(dx, SymbolicZero) else [_tangent_product.bind(dx, matrix)]
    terms += [] if isinstance(dmatrix, SymbolicZero) else [_dot(x, dmatrix)]
    return _product(x, matrix), sum(terms[1:], terms[0])


def _transpose(cotangent: Array, _: Array, matrix: Array) -> list[Any]:
    return [_dot(ad.instantiate_zeros(cotangent), matrix.T), None]


def _batch(args: Sequence[Array], axes: Sequence[Any]) -> tuple[Array, int]:
    if axes[1] is None:
        return _tangent_product.bind(jnp.moveaxis(args[0], axes[0], 0), args[1]), 0
    return jax.vmap(_dot, tuple(axes))(*args), 0


_product = jax.custom_jvp(_dot)
_product.defjvp(_product_jvp, symbolic_zeros=True)

# In reverse mode JAX multiplies along the matrix's other axis, which on a CPU wakes a second thread
# and takes ten times as long. This primitive transposes the matrix, which XLA does as it compiles.
_tangent_product = Primitive("tangent_product")
_tangent_product.def_impl(_dot)
_tangent_product.def_abstract_eval(lambda x, m: x.update(shape=x.shape[:-1] + m.shape[1:]))
mlir.register_lowering(_tangent_product, mlir.lower_fun(_dot, multiple_results=False))
ad.defjvp(
    _tangent_product, lambda dx, _, m: _tangent_product.bind(dx, m), lambda dm, x, _: _dot(x, dm)
)
ad.primitive_transposes[_tangent_product] = _transpose
batching.primitive_batchers[_tangent_product] = _batch
