"""Many cosmologies in bounded memory, spread over every local JAX device."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from emu_pk import checks
from emu_pk.cosmology import as_values, is_traced, real_array, with_defaults
from emu_pk.parameters import NAMES, Array, Parameters

MAX_BATCH_VALUES = 10**10
_VALUES_PER_DEVICE = 2**20  # a chunk's working set stays near the cache
_HIDDEN_VALUES = 400  # per redshift, inside the networks
_LISTED_ROWS = 5


def as_rows(params: Any) -> Array:
    """From a table of vectors, or a `Cosmology` or mapping of columns."""
    values = as_values(params)
    if any(map(is_traced, jax.tree.leaves(values) if values is not params else [values])):
        raise TypeError("pk_batch takes concrete values. Under a JAX transformation, use jax.vmap.")
    if values is not params:
        columns = [real_array(name, column) for name, column in zip(NAMES, values, strict=True)]
        values = np.stack(np.broadcast_arrays(*columns), axis=-1)
    rows = real_array("params", values)
    if rows.ndim != 2:
        raise ValueError(f"params must have one row a cosmology, but has shape {rows.shape}.")
    return with_defaults(rows)


def row_problems(rows: Array) -> list[str]:
    with np.errstate(all="ignore"):
        bad = np.flatnonzero(~checks.is_valid(Parameters.of(rows.astype(float, copy=False))))
    problems = [
        f"Row {index}: {problem}"
        for index in bad[:_LISTED_ROWS]
        for problem in checks.parameter_problems(Parameters(*rows[index].tolist()))
    ]
    return problems + [f"{len(bad) - _LISTED_ROWS} more rows."] * (len(bad) > _LISTED_ROWS)


def map_rows(function: Callable[..., Array], k: Array, z: Array, rows: Array) -> Array:
    """`function(k, z, chunk)` over chunks of one size, so that it compiles once."""
    shape = (len(rows), *z.shape, *k.shape)
    if (size := int(np.prod(shape))) > MAX_BATCH_VALUES:
        raise ValueError(
            f"That is {size:,} values; one batch returns at most {MAX_BATCH_VALUES:,}."
        )
    devices = jax.local_devices()
    sharding = NamedSharding(Mesh(devices, "rows"), PartitionSpec("rows"))
    fits = _VALUES_PER_DEVICE * (1 if devices[0].platform == "cpu" else 64)
    fits //= max(z.size, 1) * (k.size + _HIDDEN_VALUES)
    needed = 1 << max(-(-len(rows) // len(devices)) - 1, 0).bit_length()
    chunk = len(devices) * max(min(fits, needed), 1)

    output = np.empty(shape, dtype=jax.dtypes.canonicalize_dtype(float))
    starts = range(0, len(rows), chunk)

    def launch(start: int) -> Array:
        padded = rows.take(np.arange(start, start + chunk), axis=0, mode="clip")
        return function(k, z, jax.device_put(padded.astype(output.dtype), sharding))

    pending = [launch(start) for start in starts[:1]]
    for start in starts:
        # The next chunk is computed while this one is copied.
        pending += [launch(start + chunk)] if start + chunk < len(rows) else []
        output[start : start + chunk] = np.asarray(pending.pop(0))[: len(rows) - start]
    return output
