"""Evaluating a call, on arrays of any shape and with either namespace."""

from functools import partial
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, chunks
from emu_pk._arrays.namespace import Namespace
from emu_pk.calling.call import Call
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import with_values
from emu_pk.linear.model import Knowledge
from emu_pk.linear.primordial import FLAT_SPECTRUM
from emu_pk.linear.spectrum import Spectrum
from emu_pk.linear.weights import AnyWeights

# The intermediate values that the spectrum needs: in a spline's basis, and inside the networks.
_WORK_PER_WAVENUMBER, WORK_PER_REDSHIFT = 48, 400


class Arguments(NamedTuple):
    x: Array
    z: Array
    vector: Array
    primordial: Array | None = None  # over the flat spectrum: at the call's grid, or else at `x`
    log10T_AGN: Array | None = None


def x_in_h_units(call: Call, x: Array, vector: Array) -> Array:
    if call.scale is None or call.h_units:
        return x
    return x * Parameters.of(vector).h ** -call.scale.h_power


def _in_pairs(function: partial[Array], x: Array, z: Array, xp: Namespace) -> Array:
    """The axes along which `z` varies become one, so that the networks run once for each `z`."""
    shape = np.broadcast_shapes(x.shape, z.shape)
    z_shape = (1,) * (len(shape) - z.ndim) + z.shape
    order = sorted(range(len(shape)), key=lambda axis: z_shape[axis] == 1)
    rows = xp.broadcast_to(x, shape).transpose(order)
    result = function(rows.reshape(z.size, rows.size // max(z.size, 1)), z.ravel())
    return result.reshape(rows.shape).transpose(np.argsort(order).tolist())


def evaluate(
    weights: AnyWeights, xp: Namespace, call: Call, arguments: Arguments, known: Knowledge
) -> Array:
    """For valid arguments. With NumPy, `vector` may be rows of them, which come first."""
    x, z, vector, primordial, log10T_AGN = arguments
    if primordial is not None:
        vector = with_values(vector, FLAT_SPECTRUM, xp)
    on_grid = primordial if call.grid else None
    known = known._replace(constant_k=known.constant_k and call.h_units)
    spectrum = Spectrum(weights, xp, call.field, vector, known, on_grid, log10T_AGN)
    per_x, per_z = (work + (call.grid.nodes if call.grid else 0) for work in call.work)
    function = partial(
        chunks.in_chunks,
        partial(call.function, spectrum, **({"grid": call.grid} if call.grid else {})),
        costs=(per_x + _WORK_PER_WAVENUMBER, per_z + WORK_PER_REDSHIFT),
        xp=xp,
    )
    x = x_in_h_units(call, x, vector)
    if call.paired:
        result = _in_pairs(function, x, z, xp)
    else:
        result = function(x.ravel(), z.ravel()).reshape(vector.shape[:-1] + z.shape + x.shape)
    if primordial is not None and call.is_spectrum:
        result = result * xp.broadcast_to(primordial, result.shape)
    return result if call.h_units else result * spectrum.params.h**call.h_power
