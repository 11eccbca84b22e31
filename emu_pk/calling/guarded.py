"""Evaluating a call on traced arguments, where whatever would be refused becomes NaN."""

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, within
from emu_pk._arrays.guard import spoil, substitute
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.calling.call import Call, admits
from emu_pk.calling.evaluation import Arguments, evaluate, x_in_h_units
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import DEFAULTS, NAMES, TABLE, Parameters
from emu_pk.derived.grids import TOLERANCE, doubts
from emu_pk.linear.model import Weights
from emu_pk.linear.primordial import is_valid


def _safe_vector(domain: Domain) -> Array:
    """Any cosmology for which the arithmetic stays finite."""
    centres = {name: np.mean(domain.core.get(name, TABLE[name].range)) for name in NAMES}
    return np.array(list((centres | DEFAULTS).values()))


def evaluate_guarded(weights: Weights, call: Call, arguments: Arguments, constant_x: bool) -> Array:
    x, z, vector, primordial = arguments
    domain, shape = weights.domain, call.shape(x, z)

    def contains(vector: Array) -> Array:
        integrates = call.grid is not None and primordial is None
        return jnp.asarray(admits(domain, Parameters.of(vector), integrates, JAX))

    ok = JAX.serially(contains, jax.lax.stop_gradient(vector))
    vector = substitute(vector, ok, _safe_vector(domain).astype(vector.dtype))
    z_ok, x_ok = jnp.asarray(within(z, call.z_range or domain.z)), jnp.ones(x.shape, bool)
    z = substitute(z, z_ok, jnp.zeros_like(z))
    if call.scale:
        x_ok &= within(x_in_h_units(call, x, vector), call.scale.bounds or domain.k)
        x = substitute(x, x_ok, jnp.ones_like(x))
    if primordial is not None:
        valid = jnp.asarray(is_valid(primordial))
        primordial = substitute(primordial, valid, jnp.ones_like(primordial))
        if call.grid:
            radius, p = x_in_h_units(call, x, vector).ravel(), Parameters.of(vector)
            errors = doubts(call.grid, *jax.lax.stop_gradient((primordial, p, radius)), JAX)
            valid = valid.all() & (errors <= TOLERANCE).all(axis=0).reshape(x.shape)
        x_ok &= valid
    z_ok = z_ok if call.paired else z_ok.reshape(z.shape + (1,) * x.ndim)
    result = evaluate(weights, JAX, call, Arguments(x, z, vector, primordial), constant_x)
    return spoil(result, ok & jnp.broadcast_to(z_ok, shape) & jnp.broadcast_to(x_ok, shape))
