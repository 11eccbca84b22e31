"""The two regressions that the networks solve: inputs, targets, and how much each error matters."""

from typing import NamedTuple

import jax
import numpy as np

from emu_pk import features, model
from emu_pk.background import Background, acoustic_scale
from emu_pk.constants import HUBBLE_DISTANCE
from emu_pk.domain import K_RANGE, Z_RANGE, dark_energy_today_and_early, in_core
from emu_pk.parameters import Array, Parameters
from emu_pk.reference.regions import REGIONS, slowest_expansion
from emu_pk.training.examples import Lessons, growth_ln_k, shape_u


class Table(NamedTuple):
    """One row an example. Its inputs and targets have slopes along one direction."""

    inputs: Array
    targets: Array
    weights: Array
    input_slopes: Array
    target_slopes: Array


def _weights(rows: Array, k: Array) -> Array:
    """Roughly the inverse of the accuracy sought, by cosmology and wavenumber."""
    p = Parameters.of(rows[:, None])
    early = np.abs(dark_energy_today_and_early(p)[1])
    region = np.select([REGIONS["survey"].contains(p), in_core(p)], [1.3, 1.0], 0.35)
    extreme = (Background(p).dark_energy_fraction(1 / 6) > 0.7) | (slowest_expansion(p) < 0.6)
    region *= np.where(extreme, 0.55, 1)
    curvature = -p.Omega_k / HUBBLE_DISTANCE**2
    exists = (k > 0.7 * K_RANGE[0]) & (k < 1.4 * K_RANGE[1])
    exists = exists & (k**2 > 0.5 * np.maximum(8 * curvature, -curvature))
    band = np.where(exists, 0.2 + 0.8 / (1 + (5e-4 / k) ** 4), 0.01) * np.where(k > 20, 0.6, 1)
    return np.float32(region * (0.4 + 0.6 / (1 + early / 0.02)) * band)


@jax.jit
@jax.vmap
def _inputs(row: Array, z: Array, *direction: Array) -> tuple[tuple[Array, ...], ...]:
    def inputs(row: Array, z: Array) -> tuple[Array, Array, Array]:
        prepared = features.prepare(Parameters.of(row), z)
        return prepared.shape, prepared.growth, prepared.neutrino_shares

    return jax.jvp(inputs, (row, z), direction)


def shape_table(lessons: Lessons) -> Table:
    values, slopes = lessons
    (inputs, _, _), (input_slopes, _, _) = _inputs(values.rows, values.z, slopes.rows, slopes.z)
    p = Parameters.of(values.rows)
    k = shape_u(np.arange(model.SHAPE_NODES)) / (acoustic_scale(p) * p.h)[:, None]
    weights = _weights(values.rows, k)
    return Table(inputs, values.shape, weights, input_slopes, slopes.shape)


def growth_table(lessons: Lessons) -> Table:
    values, slopes = lessons
    (_, inputs, shares), (_, input_slopes, _) = _inputs(
        values.rows, values.z, slopes.rows, slopes.z
    )
    cold = _weights(values.rows, np.exp(growth_ln_k(np.arange(model.GROWTH_NODES))))[:, None]
    ratio = 0.7 * cold * np.float32(shares[..., None])
    weights = np.concatenate(np.broadcast_arrays(cold, ratio), axis=-1)
    columns = (inputs, values.growth, weights, input_slopes, slopes.growth)
    return Table(*(column.reshape(-1, column.shape[-1]) for column in columns))


def finishing_table(table: Table, lessons: Lessons) -> Table:
    """The growth `table`, weighted for the slopes in z and in dark energy of usual cosmologies."""
    p, z = Parameters.of(lessons.values.rows[:, None]), lessons.values.z
    usual = np.where(in_core(p) | REGIONS["survey"].contains(p), 1, 0.6)
    # Dark energy does so little at high z that a small error in the values hides its slope.
    on_values = usual * (1 + 8 * ((1 + z) / (1 + Z_RANGE[1])) ** 3)
    on_slopes = usual * np.where((p.sum_mnu > 0) & (p.sum_mnu < 0.03), 0.6, 1.8)
    slope_factor = np.float32(on_slopes / on_values).reshape(-1, 1)
    return table._replace(
        weights=table.weights * np.float32(on_values).reshape(-1, 1),
        input_slopes=table.input_slopes * slope_factor,
        target_slopes=table.target_slopes * slope_factor,
    )
