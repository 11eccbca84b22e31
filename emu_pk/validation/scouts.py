"""Cheap stand-ins for CLASS, with which a search can try many thousands of cosmologies."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import jax
import numpy as np
from camb import CAMBError

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.emulator import PkEmulator
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.linear.features import prepare
from emu_pk.reference.camb_solver import camb_power
from emu_pk.training.resampling import in_batches
from emu_pk.training.teacher import Teacher, from_nodes, from_smooth, smooth

Z = np.array([0.0, 0.3, 0.7, 1.4, 2.7, 5.0])
_TEACHER_K = np.concatenate([np.geomspace(1e-3, 0.03, 24)[:-1], np.geomspace(0.03, 10, 100)])
# Few, since each costs a millisecond or two. The networks err most at the lowest.
_CAMB_K = np.concatenate([np.geomspace(1e-3, 0.02, 9), np.geomspace(0.03, 0.45, 15), [0.8, 2, 10]])
_CHUNK = 512


@partial(jax.jit, static_argnums=0)
def _parts(on_camb: bool, teacher: Teacher, rows: Array) -> tuple[Array, Array]:
    """All of the teacher, or else what it adds to CAMB."""

    def one(row: Array) -> tuple[Array, Array]:
        f, heated = prepare(row, Z, JAX), smooth(row, Z, True)
        if on_camb:
            return heated - smooth(row, Z, False), teacher.from_class(f)
        return heated, teacher.from_camb(f) + teacher.from_class(f)

    return jax.vmap(one)(rows)


def _ln_camb(row: Array) -> Array:
    """NaN where CAMB declines, as it does once light has passed a closed universe's antipode."""
    try:
        return np.log(camb_power(Parameters(*row.tolist()), _CAMB_K, Z))
    except CAMBError:
        return np.full((len(FIELDS), len(Z), len(_CAMB_K)), np.nan)


def _errors(emulator: PkEmulator, teacher: Teacher, rows: Array, pool: Executor | None) -> Array:
    k, columns = _CAMB_K if pool else _TEACHER_K, Parameters.of(rows[:, None])
    truth: Any
    if pool:
        truth = np.array(list(pool.map(_ln_camb, rows, chunksize=8)))
    else:
        truth = -reduced_spectrum(np.ones_like(k), k, columns)[:, None, None] + np.zeros(
            (2, len(Z), 1)
        )
    with jax.enable_x64(True):
        parts = in_batches(partial(_parts, pool is not None, teacher), rows)
    for index, u in enumerate(k * columns.h * acoustic_scale(columns)):
        cold, ratio = parts[0][index] @ from_smooth(u) + parts[1][index] @ from_nodes(u)
        truth[index] += [cold + ratio, cold]
    ours = [emulator.pk_batch(k, Z, Parameters.of(rows), field=field) for field in FIELDS]
    return 100 * np.abs(np.log(np.stack(ours, axis=1)) - truth).max(axis=(1, 2, 3))


def scouted_errors(
    emulator: PkEmulator, teacher: Teacher, rows: Array, pool: Executor | None
) -> Array:
    """Each row's total error in per cent: against CAMB, on the `pool`, or else the teacher.

    CAMB is corrected by what the teacher has learnt of its difference from CLASS. The teacher
    stands in where CAMB fails, so that no row is dropped.
    """
    chunks = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
    errors = np.concatenate([_errors(emulator, teacher, chunk, pool) for chunk in chunks])
    if pool and (failed := np.isnan(errors)).any():
        errors[failed] = scouted_errors(emulator, teacher, rows[failed], None)
    return errors
