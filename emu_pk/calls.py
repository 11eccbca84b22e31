"""What every call shares: compile once, refuse bad values, and guard traced ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import checks
from emu_pk.cosmology import Params, as_vector, is_traced, real_array
from emu_pk.domain import Z_RANGE, Range, within
from emu_pk.guard import spoil, substitute
from emu_pk.model import Weights
from emu_pk.parameters import Array, Parameters
from emu_pk.scheduling import serially
from emu_pk.spectrum import Primordial, Spectrum

MAX_VALUES = 10**9  # in one result
_SAFE_COSMOLOGY = np.array(Parameters(0.022, 0.12, 0.7, 1.0, 3.0, 0.1))


class Scale(NamedTuple):
    """The argument that comes before `z`: a wavenumber or a length, in units of h."""

    name: str
    bounds: Range
    unit: str
    h_power: int  # in Mpc, it is h to this power times as large


class Call(NamedTuple):
    """All that is fixed when a call compiles."""

    # Takes the spectrum and one-dimensional `x` and `z`; returns an array by `z` and `x`.
    function: Callable[[Spectrum, Array, Array], Array]
    scale: Scale | None = None
    field: str = "m"
    z_range: Range = Z_RANGE
    h_power: int = 0  # the result in Mpc is h to this power times as large
    h_units: bool = True
    paired: bool = False  # `x` and `z` broadcast, and `function` returns one value for each pair


def _is_valid(vector: Array) -> Array:
    return checks.is_valid(Parameters.of(vector), jnp)


def _evaluate(
    weights: Weights,
    call: Call,
    guarded: bool,
    constant_x: bool,
    x: Array,
    z: Array,
    vector: Array,
    primordial: Any,
) -> Array:
    x, z, vector = (jnp.asarray(values, dtype=float) for values in (x, z, vector))
    if call.paired:
        x, z = jnp.broadcast_arrays(x, z)
    shape = z.shape if call.paired else z.shape + x.shape
    x, z = x.ravel(), z.ravel()
    if guarded:
        ok = serially(_is_valid, jax.lax.stop_gradient(vector))
        vector = substitute(vector, ok, _SAFE_COSMOLOGY.astype(vector.dtype))
    h = Parameters.of(vector).h
    if call.scale and not call.h_units:
        x = x * h**-call.scale.h_power
    if guarded:
        z_ok = within(z, call.z_range)
        x_ok = within(x, call.scale.bounds) if call.scale else jnp.ones(x.shape, bool)
        x, z = substitute(x, x_ok, jnp.ones_like(x)), substitute(z, z_ok, jnp.zeros_like(z))
        ok &= z_ok & x_ok if call.paired else z_ok[:, None] & x_ok[None]
    result = call.function(
        Spectrum(weights, call.field, vector, primordial, constant_x and call.h_units), x, z
    )
    if not call.h_units:
        result = result * h**call.h_power
    return (spoil(result, ok) if guarded else result).reshape(shape)


def _as_array(name: str, values: Any) -> Array:
    if is_traced(values):
        return values
    if isinstance(values, list | tuple) and any(map(is_traced, jax.tree.leaves(values))):
        return jnp.asarray(values)
    return real_array(name, values).astype(float, copy=False)  # or z=0 and z=0.5 compile apart


def _check_size(call: Call, x: Array, z: Array) -> None:
    if call.paired:
        try:
            size = int(np.prod(np.broadcast_shapes(x.shape, z.shape)))
        except ValueError:
            raise ValueError(
                f"Paired k and z must broadcast, but have shapes {x.shape} and {z.shape}."
            ) from None
    else:
        size = x.size * z.size
    if size > MAX_VALUES:
        raise ValueError(f"That is {size:,} values; one call returns at most {MAX_VALUES:,}.")


def concrete_problems(call: Call, x: Array, z: Array, vector: Array) -> list[str]:
    """What is wrong with whichever arguments are not traced."""
    p = None if is_traced(vector) else Parameters(*vector.tolist())
    problems = checks.parameter_problems(p) if p else []
    if not is_traced(z):
        problems += checks.range_problems("z", z, call.z_range)
    if call.scale and not is_traced(x):
        name, (low, high), unit, h_power = call.scale
        if call.h_units:
            problems += checks.range_problems(name, x, (low, high), f" {unit}")
        elif p and p.h > 0:
            factor, unit = p.h**h_power, "1/Mpc" if h_power > 0 else "Mpc"
            problems += checks.range_problems(name, x, (low * factor, high * factor), f" {unit}")
    return problems


class Caller:
    def __init__(self, weights: Weights) -> None:
        self.compiled = jax.jit(partial(_evaluate, weights), static_argnums=(0, 1, 2))

        def over_rows(call: Call, x: Array, z: Array, rows: Array) -> Array:
            return jax.vmap(lambda row: _evaluate(weights, call, False, True, x, z, row, None))(
                rows
            )

        self.over_rows = jax.jit(over_rows, static_argnums=0)

    def __call__(
        self, call: Call, x: Any, z: Any, params: Params, primordial: Primordial | None = None
    ) -> Array:
        x, z = _as_array(call.scale.name if call.scale else "x", x), _as_array("z", z)
        vector = as_vector(params)
        _check_size(call, x, z)
        if primordial is not None and jax.tree_util.all_leaves([primordial]):
            primordial = jax.tree_util.Partial(primordial)
        traced = is_traced(x) or is_traced(z) or is_traced(vector)
        # Dispatch first, so that the checks run while XLA works. No input can make it unsafe.
        result = self.compiled(call, traced, traced and not is_traced(x), x, z, vector, primordial)
        checks.refuse(concrete_problems(call, x, z, vector))
        return result
