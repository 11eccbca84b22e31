"""The regressions that the shipped networks solve: inputs, targets, and what each error weighs."""

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.axes import AcousticSpline
from emu_pk.training.examples import LATE, Lessons
from emu_pk.training.fitting import Table
from emu_pk.training.importance import by_redshift, importance
from emu_pk.training.target import AXES

_RATIO_WEIGHT = 0.8  # of ln(P_m / P_cb), which spoils only one field
_NOISY_FROM = 60.0  # h/Mpc: the teacher's round-off grows as k^4, and there spoils its differences


def _trust(k: Array, rows: int) -> Array:
    return np.broadcast_to(np.float32(1 / (1 + (k / _NOISY_FROM) ** 3)), (rows, k.shape[-1]))


def _along_u(spline: AcousticSpline, rows: Array) -> Array:
    p = Parameters.of(rows)
    return importance(rows, spline.u(np.arange(spline.nodes)) / (acoustic_scale(p) * p.h)[:, None])


def _both_halves(cold: Array, counted: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(cold, _RATIO_WEIGHT * cold * counted[..., None]), -1)


def _flat(values: Array) -> Array:
    return values.reshape(-1, *values.shape[2:])


def shape_table(lessons: Lessons) -> Table:
    rows, _, values, slopes = lessons
    k = AXES.shape.u(np.arange(AXES.shape.nodes)) / 100  # at the usual sound horizon
    along = Table(slopes.shape_inputs, slopes.shape, _trust(k, len(rows)))
    return Table(values.shape_inputs, values.shape, _along_u(AXES.shape, rows), slopes=along)


def growth_table(lessons: Lessons) -> Table:
    rows, _, values, slopes = lessons
    k = np.exp(AXES.growth.ln_k(np.arange(AXES.growth.nodes)))
    cold = importance(rows, k)[:, None]
    weights = _flat(_both_halves(cold, values.counted[:, :LATE]))
    trust = _trust(np.append(k, 0 * k), len(weights))  # the ratio of the fields has no round-off
    along = Table(_flat(slopes.growth_inputs), _flat(slopes.growth), trust)
    return Table(_flat(values.growth_inputs), _flat(values.growth), weights, along)


def early_table(lessons: Lessons) -> Table:
    rows, z, values, _ = lessons
    cold = _along_u(AXES.early, rows)[:, None] * np.float32(by_redshift(z[:, LATE:, None]))
    weights = _both_halves(cold, values.counted[:, LATE:])
    return Table(*map(_flat, (values.early_inputs, values.early, weights)))


TABLES = {"shape": shape_table, "growth": growth_table, "early": early_table}
