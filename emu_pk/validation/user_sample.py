"""The rows of a user's table or chain that the suite solves."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emu_pk._arrays import Floats
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.interfaces.chains.chain import Wishes
from emu_pk.interfaces.selection import read_file, read_pairs, rows_inside
from emu_pk.interfaces.tables import Table

MAX_SOLVED = 10_000
_FROM_A_CHAIN = 20


class UserSample(NamedTuple):
    table: Table
    covered: NDArray[np.intp]  # indices of its rows
    drawn: NDArray[np.intp]


def by_weight(rows: NDArray[np.intp], weights: Floats, count: int) -> NDArray[np.intp]:
    """Without replacement (Efraimidis and Spirakis 2006), and the same in every process."""
    rows = rows[weights[rows] > 0]
    with np.errstate(over="ignore"):
        keys = -np.log(np.random.default_rng(0).random(len(rows))) / weights[rows]
    return np.sort(rows[np.argsort(keys)[:count]])


def read_sample(path: Path, option: Any) -> UserSample:
    """A table's rows outside the domain stay in, and are reported as not covered."""
    wishes = Wishes(read_pairs(option.given), option.unused)
    table = read_file(path, *wishes)
    covered: NDArray[np.intp] = np.arange(len(table.rows))
    is_chain = table.weights is not None
    if is_chain or option.skip_outside or np.isnan(table.rows).any():
        covered = rows_inside(path, table, TRAINING_DOMAIN, wishes, option.skip_outside)
    count = (_FROM_A_CHAIN if is_chain else len(covered)) if option.draws is None else option.draws
    if not 0 < count <= MAX_SOLVED:
        raise ValueError(f"The suite solves from 1 to at most {MAX_SOLVED:,} rows; give --draws.")
    weights = np.ones(len(table.rows)) if table.weights is None else table.weights
    if not len(drawn := by_weight(covered, weights, count)):
        raise ValueError(f"No row of {path} inside the domain has any weight.")
    return UserSample(table, covered, drawn)
