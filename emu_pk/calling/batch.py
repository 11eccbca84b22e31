"""Checking a batch of cosmologies, and sizing its chunks."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY
from emu_pk.calling.call import Call, admits, parameter_problems
from emu_pk.calling.evaluation import WORK_PER_REDSHIFT
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters

MAX_BATCH_VALUES = 10**10
_VALUES_PER_CHUNK = 2**20  # its working set stays near the cache
_ROWS_PER_CHECK, _MAX_THREADS = 2**15, 8
_LISTED_ROWS = 5


def threads() -> int:
    """For the host's part of a batch, which on a GPU is most of the time."""
    return min(os.process_cpu_count() or 1, _MAX_THREADS)


def row_problems(domain: Domain, call: Call, rows: Array) -> list[str]:
    integrates = call.grid is not None

    def refused(start: int) -> Array:
        columns = np.asfortranarray(rows[start : start + _ROWS_PER_CHECK])
        with np.errstate(all="ignore"):
            inside = admits(domain, Parameters.of(columns), integrates, NUMPY)
        return start + np.flatnonzero(~np.asarray(inside))

    with ThreadPoolExecutor(threads()) as pool:
        bad = np.concatenate([*pool.map(refused, range(0, len(rows) or 1, _ROWS_PER_CHECK))])
    listed = {index: Parameters(*rows[index].tolist()) for index in bad[:_LISTED_ROWS]}
    problems = [
        f"Row {index}: {problem}"
        for index, p in listed.items()
        for problem in parameter_problems(domain, p, integrates)
    ]
    return problems + [f"{len(bad) - _LISTED_ROWS} more rows."] * (len(bad) > _LISTED_ROWS)


def fitting_rows(call: Call, x: Array, z: Array, rows: Array) -> int:
    """How many rows make one chunk."""
    if (size := len(rows) * z.size * x.size) > MAX_BATCH_VALUES:
        raise ValueError(
            f"That is {size:,} values; one batch returns at most {MAX_BATCH_VALUES:,}."
        )
    wavenumbers = call.grid.nodes if call.grid else x.size
    return max(_VALUES_PER_CHUNK // (max(z.size, 1) * (wavenumbers + WORK_PER_REDSHIFT)), 1)
