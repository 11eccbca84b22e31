"""Evaluating a call on traced arguments, where whatever would be refused becomes NaN."""

from functools import reduce
from operator import and_

import jax
import jax.numpy as jnp

from emu_pk._arrays import Array, Truth, within
from emu_pk._arrays.guard import spoil, substitute
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.calling.call import Call, admits
from emu_pk.calling.evaluation import Arguments, evaluate, x_in_h_units
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.presets import PLANCK_2018
from emu_pk.cosmology.vectors import as_floats
from emu_pk.derived.grids import TOLERANCE, doubts
from emu_pk.linear.model import Knowledge
from emu_pk.linear.primordial import is_valid
from emu_pk.linear.weights import AnyWeights
from emu_pk.nonlinear.domain import FEEDBACK

_SAFE = to_rows(as_floats(PLANCK_2018)._replace(alpha_s=0.0))  # for it, the arithmetic stays finite


def _is_in_doubt(ok: Truth) -> bool:
    """Otherwise it is of a constant axis, which the caller has checked."""
    return isinstance(ok, jax.Array)


def _substituted(values: Array, ok: Truth, safe: float) -> Array:
    return substitute(jnp.asarray(values), ok, safe) if _is_in_doubt(ok) else values


def evaluate_guarded(
    weights: AnyWeights, call: Call, arguments: Arguments, known: Knowledge
) -> Array:
    x, z, vector, primordial, log10T_AGN = arguments
    domain, shape = weights.domain, call.shape(x, z)

    def contains(vector: Array, *heat: Array) -> Array:
        integrates = call.grid is not None and primordial is None
        conditions = call.conditions(domain, *heat)
        return jnp.asarray(admits(conditions, Parameters.of(vector), integrates, JAX))

    checked = (vector,) if log10T_AGN is None else (vector, log10T_AGN)
    ok = JAX.serially(contains, *jax.lax.stop_gradient(checked))
    if log10T_AGN is not None:
        log10T_AGN = substitute(log10T_AGN, ok, jnp.full_like(log10T_AGN, FEEDBACK[0]))
    vector = substitute(vector, ok, _SAFE[: len(vector)].astype(vector.dtype))
    z_ok = within(z, call.domain(domain).z)
    x_ok: Truth = True
    z = _substituted(z, z_ok, 0.0)
    if call.scale:
        x_ok = within(x_in_h_units(call, x, vector), call.scale.bounds or domain.k)
        x = _substituted(x, x_ok, 1.0)
    if primordial is not None:
        valid = jnp.asarray(is_valid(primordial))
        primordial = substitute(primordial, valid, jnp.ones_like(primordial))
        if call.grid:
            radius, p = x_in_h_units(call, x, vector).ravel(), Parameters.of(vector)
            errors = doubts(call.grid, *jax.lax.stop_gradient((primordial, p, radius)), JAX)
            valid = valid.all() & (errors <= TOLERANCE).all(axis=0).reshape(x.shape)
        x_ok = x_ok & valid
    z_ok = z_ok if call.paired else JAX.reshape(z_ok, z.shape + (1,) * x.ndim)
    result = evaluate(weights, JAX, call, Arguments(x, z, vector, primordial, log10T_AGN), known)
    ok = reduce(and_, filter(_is_in_doubt, (z_ok, x_ok)), ok)
    return spoil(jnp.asarray(result), jnp.broadcast_to(ok, shape))
