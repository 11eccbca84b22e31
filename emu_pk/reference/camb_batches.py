"""CAMB's training solves, in batches. They are cheap, so they stay in the work folder."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from emu_pk._arrays import Array
from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.camb_solver import CAMB_VERSION, camb_power
from emu_pk.reference.generate import new_pool
from emu_pk.reference.request import key_of
from emu_pk.reference.training_design import Batch, U, camb_batch

CAMB_SOLVES = 5500  # less the few that CLASS could not solve
_BATCH_SIZE = 100
_FORMAT, _VERSION = "emu_pk CAMB batch", 1
_HIGHEST_K = 600.0  # h/Mpc
# A state this light, in eV, makes the modes past this k ten times as dear, and does nothing there.
_LIGHT, _HIGHEST_K_IF_LIGHT = 0.004, 15.0


class Solves(NamedTuple):
    """By cosmology. Each redshift's row of `ln_power` stands at `U`, with NaN where it has none."""

    rows: Array
    z: Array
    ln_power: Array  # also by field


def _solve(row: Array, z: Array) -> Array:
    p = Parameters(*row.tolist())
    k = U / (acoustic_scale(p) * p.h)
    is_light = any(1e-10 < mass < _LIGHT for mass in p.masses)
    wanted = k < (_HIGHEST_K_IF_LIGHT if is_light else _HIGHEST_K)
    ln_power = np.full((2, len(z), len(k)), np.nan)
    ln_power[..., wanted] = np.log(camb_power(p, k[wanted], z))
    return ln_power


def _load_or_solve(folder: Path, batch: Batch) -> Solves:
    key = key_of([CAMB_VERSION, U.tolist(), batch.rows.round(8).tolist(), batch.z.tolist()])
    path = folder / f"camb-{key}.npz"
    try:
        return Solves(**read_archive(path, _FORMAT, _VERSION)[1])
    except FileNotFoundError, DamagedFile:
        solves = Solves(*batch, np.array([_solve(*each) for each in zip(*batch, strict=True)]))
        write_archive(path, _FORMAT, _VERSION, {}, solves._asdict(), compress=False)
        return solves


def _numbered(folder: Path, size: int, number: int) -> Solves:
    return _load_or_solve(folder, camb_batch(size, number))


def _size_and_numbers(count: int) -> tuple[int, range]:
    return (size := min(count, _BATCH_SIZE)), range(count // size)


def camb_cosmologies(count: int) -> list[Parameters]:
    size, numbers = _size_and_numbers(count)
    return [
        Parameters(*row) for number in numbers for row in camb_batch(size, number).rows.tolist()
    ]


def camb_solves(folder: Path, count: int, workers: int) -> Solves:
    size, numbers = _size_and_numbers(count)
    with new_pool(workers) as pool:
        batches = pool.map(partial(_numbered, folder, size), numbers)
        parts = list(tqdm(batches, "CAMB", len(numbers), unit="batch"))
    return Solves(*map(np.concatenate, zip(*parts, strict=True)))
