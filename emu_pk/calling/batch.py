"""Checking a batch of cosmologies, and sizing its chunks."""

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY
from emu_pk.calling.call import Call, admits, parameter_problems
from emu_pk.calling.evaluation import WORK_PER_REDSHIFT
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters

MAX_BATCH_VALUES = 10**10
_VALUES_PER_CHUNK = 2**20  # its working set stays near the cache
_LISTED_ROWS = 5


def row_problems(domain: Domain, call: Call, rows: Array) -> list[str]:
    integrates = call.grid is not None
    with np.errstate(all="ignore"):
        bad = np.flatnonzero(~np.asarray(admits(domain, Parameters.of(rows), integrates, NUMPY)))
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
