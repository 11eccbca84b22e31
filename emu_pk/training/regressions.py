"""The regressions that the shipped networks solve: inputs, targets, and what each error weighs."""

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.axes import AcousticSpline
from emu_pk.training.examples import LATE, Lessons
from emu_pk.training.fitting import Table
from emu_pk.training.importance import by_redshift, importance, of_slopes
from emu_pk.training.target import AXES


def _along_u(spline: AcousticSpline, rows: Array) -> Array:
    p = Parameters.of(rows)
    return importance(rows, spline.u(np.arange(spline.nodes)) / (acoustic_scale(p) * p.h)[:, None])


def _both_halves(cold: Array, counted: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(cold, cold * counted[..., None]), -1)


def _flat(values: Array) -> Array:
    return values.reshape(-1, *values.shape[2:])


def shape_table(lessons: Lessons) -> Table:
    rows, _, for_forecasts, values, slopes = lessons
    along = Table(slopes.shape_inputs, slopes.shape, of_slopes(for_forecasts)[:, None])
    return Table(values.shape_inputs, values.shape, _along_u(AXES.shape, rows), slopes=along)


def growth_table(lessons: Lessons) -> Table:
    rows, z, for_forecasts, values, slopes = lessons
    k = np.exp(AXES.growth.ln_k(np.arange(AXES.growth.nodes)))
    cold = importance(rows, k)[:, None] * by_redshift(z[:, :LATE, None])
    weights = _flat(_both_halves(cold, values.counted[:, :LATE]))
    emphasis = np.repeat(of_slopes(for_forecasts), LATE)[:, None]
    along = Table(_flat(slopes.growth_inputs), _flat(slopes.growth), emphasis)
    return Table(_flat(values.growth_inputs), _flat(values.growth), weights, along)


def early_table(lessons: Lessons) -> Table:
    rows, z, _, values, _ = lessons
    cold = _along_u(AXES.early, rows)[:, None] * by_redshift(z[:, LATE:, None])
    weights = _both_halves(cold, values.counted[:, LATE:])
    return Table(*map(_flat, (values.early_inputs, values.early, weights)))


TABLES = {"shape": shape_table, "growth": growth_table, "early": early_table}
