"""The regressions of the teacher's networks: what the solves add to all that comes before."""

from collections.abc import Iterable
from functools import partial

import jax
import numpy as np
from scipy.interpolate import make_interp_spline

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.cosmology.standard import completed
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.linear.features import prepare
from emu_pk.reference.camb_batches import Solves
from emu_pk.reference.solver import Solve
from emu_pk.reference.training_design import AXIS, PIVOT, U
from emu_pk.training.fitting import Table
from emu_pk.training.importance import by_redshift, importance
from emu_pk.training.resampling import in_batches
from emu_pk.training.target import AXES
from emu_pk.training.teacher import (
    Teacher,
    all_inputs,
    envelopes,
    from_nodes,
    from_smooth,
    gas_inputs,
    smooth,
)

_REDSHIFTS = 15  # a solve's are repeated up to this many
_SMOOTH_FROM = 150.0  # the u past which a difference is only noise about a slow trend
_FILTERED_UP_TO = 30.0
_FAR_INSIDE = 20.0  # the u by which the horizon is long past
_FEWEST_NEUTRINOS = 3e-3  # a smaller envelope weighs as this, or light states would go unlearnt
_FOR_THE_WIGGLE = np.where((U > 2) & (U < 400), 1, 0.05)  # elsewhere, much else matters
_FILLED_IN = 0.05  # the weight of a node below the first mode, which takes the first one's value


def _wavenumbers(rows: Array) -> Array:
    p = Parameters.of(rows)
    return U / (acoustic_scale(p) * p.h)[:, None]


def _quantities(power: Array, k: Array, p: Parameters) -> Array:
    """From P, with the field as its third axis from the end."""
    total, cold = np.moveaxis(np.asarray(power), -3, 0)
    return np.stack([reduced_spectrum(cold, k, p), np.log(total / cold)], axis=-3)


def _rows_table(inputs: Array, residual: Array, envelope: Array, weights: Array) -> Table:
    """One row for each cosmology and redshift. A NaN is a node that was not solved."""
    floor = np.array([0, _FEWEST_NEUTRINOS])[:, None, None] * (envelope > 0)
    weights = np.where(np.isnan(np.asarray(residual)), 0, weights * np.maximum(envelope, floor))
    targets = np.where(weights > 0, residual / np.maximum(envelope, 1e-30), 0)
    columns = [x.swapaxes(1, 2).reshape(-1, 2 * len(U)) for x in (targets, weights)]
    kept, inputs = columns[1].any(axis=1), inputs.reshape(-1, inputs.shape[-1])
    return Table(*(x[kept].astype(np.float32) for x in (inputs, *columns)))


@jax.jit
@jax.vmap
def _beside_camb(row: Array, z: Array) -> tuple[Array, ...]:
    f = prepare(row, z, JAX)
    return smooth(row, z, False) @ from_smooth(U), f.shape, all_inputs(f), envelopes(f)[0]


def _without_ripple(values: Array) -> Array:
    """Where CAMB stops following the radiation, it gains a ripple far finer than the BAO.

    Left in, it would pass between CLASS's nodes. This removes periods under three nodes.
    """
    u = U[: values.shape[-1]]
    strength = 1.5e-4 * np.exp(-((1.8 / u[4:-4]) ** 4) - (u[4:-4] / 14) ** 4)
    differences = np.diff(np.eye(len(u)), 8, axis=0)
    penalty = differences.T @ (strength[:, None] * differences)
    return np.linalg.solve(np.eye(len(u)) + penalty, values.T).T


def camb_tables(solves: Solves) -> dict[str, Table]:
    rows, z, ln_power = solves
    approximation, shape_inputs, inputs, envelope = in_batches(_beside_camb, rows, z)
    k, p = _wavenumbers(rows), Parameters.of(rows[:, None, None])
    residual = _quantities(np.exp(ln_power), k[:, None], p) - approximation
    first = np.isnan(residual[:, 0, 0]).argmin(axis=1)[:, None]
    below = np.arange(len(U)) < first
    residual = np.take_along_axis(residual, np.maximum(np.arange(len(U)), first)[:, None, None], -1)
    weights = importance(rows, k, for_teacher=True) * np.where(below, _FILLED_IN, 1)

    pivot = residual[:, 0, 0].copy()
    residual[:, 0] -= pivot[:, None]
    pivot[:, U < _FILTERED_UP_TO] = _without_ripple(pivot[:, U < _FILTERED_UP_TO])
    weights_by_z = weights[:, None, None] * by_redshift(z, for_teacher=True)[:, None, :, None]
    return {
        "shape": Table(shape_inputs, np.nan_to_num(pivot), weights * np.isfinite(pivot)),
        "change": _rows_table(inputs, residual, envelope, weights_by_z),
    }


def _at_nodes(difference: Array, u: Array) -> Array:
    """From a solve's own wavenumbers to `U`, with NaN wherever they are too far or too few."""
    ours, theirs = AXIS.position(U), AXIS.position(u)
    inside = np.clip(ours, theirs[0], theirs[-1])
    values, coarse = (
        make_interp_spline(theirs, difference, min(degree, len(u) - 1), axis=-1)(inside)
        for degree in (5, 1)
    )
    values = np.where(U < _SMOOTH_FROM, values, coarse)
    above = np.clip(u.searchsorted(U), 1, len(u) - 1)
    reaches_down = (ours > theirs[0] - 0.1) | (u[0] < 0.2)
    is_near = (u[above] < 4 * u[above - 1]) & reaches_down & ((1.001 * u[-1] > U) | (u[-1] > 3e4))
    return np.where(is_near, values, np.nan)


def _merged(solves: Iterable[tuple[Parameters, Solve]]) -> list[tuple[Parameters, Solve]]:
    """The bands of one cosmology as one solve."""
    bands: dict[Parameters, list[Solve]] = {}
    for p, solve in solves:
        bands.setdefault(p, []).append(solve)
    merged = []
    for p, parts in bands.items():
        k, order = np.unique(np.concatenate([part.k for part in parts]), return_index=True)
        power = np.concatenate([[part.field(f) for f in FIELDS] for part in parts], axis=-1)
        merged.append((p, parts[0]._replace(k=k, power=power[..., order])))
    return merged


@jax.jit
@partial(jax.vmap, in_axes=(None, 0, 0))
def _beside_class(teacher: Teacher, row: Array, z: Array) -> tuple[Array, ...]:
    f = prepare(row, z, JAX)
    so_far = teacher.from_camb(f) + teacher.from_class(f)
    return smooth(row, z, True), so_far, all_inputs(f), envelopes(f)[1], gas_inputs(f)


def class_table(teacher: Teacher, stored: Iterable[tuple[Parameters, Solve]]) -> Table:
    """For the next of its networks."""
    solves = _merged(each for each in stored if teacher.wiggle or not each[0].sum_mnu)
    rows = np.array([to_rows(completed(p)) for p, _ in solves])
    z = np.array([np.resize(solve.z, _REDSHIFTS) for _, solve in solves])
    approximations, residual, inputs, envelope, gas = in_batches(
        partial(_beside_class, teacher), rows, z
    )
    weights = importance(rows, _wavenumbers(rows), for_teacher=True)
    for approximation, values, weight, (p, solve) in zip(
        approximations, residual, weights, solves, strict=True
    ):
        u, count = solve.k * p.h * acoustic_scale(p), len(solve.z)
        so_far = (approximation @ from_smooth(u) + values @ from_nodes(u))[:, :count]
        weight[0.9 * u[0] > U] *= _FILLED_IN
        values[:] = np.nan
        values[:, :count] = _at_nodes(_quantities(solve.power, solve.k, p) - so_far, u)
        if u[-1] < _FAR_INSIDE:  # the change of frame, all that matters so early, falls as 1 / k^2
            early, solved = np.flatnonzero(solve.z > AXES.handover[1]), np.sum(1.001 * u[-1] > U)
            level = (values[1, early] * U**2)[:, solved - 4 : solved].mean(axis=1, keepdims=True)
            values[1, early, solved:] = level / U[solved:] ** 2
    if not teacher.wiggle:
        cold = residual[np.arange(len(z)), 0, np.abs(z - PIVOT).argmin(axis=1)]
        return Table(gas, np.nan_to_num(cold), weights * np.isfinite(cold) * _FOR_THE_WIGGLE)
    weights = weights[:, None, None] * by_redshift(z, for_teacher=True)[:, None, :, None]
    return _rows_table(inputs, residual, envelope, weights)
