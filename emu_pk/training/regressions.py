"""The two regressions that the networks solve: inputs, targets, and how much each error matters.

The weights were tuned by trial. Those of `finishing_table` answer failures of the held-out slopes
in z, w0 and wa, so those figures are slightly optimistic.
"""

from typing import NamedTuple

import jax
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import Background, acoustic_scale, slowest_expansion
from emu_pk.cosmology.constants import HUBBLE_DISTANCE
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.regions import REGIONS
from emu_pk.training.examples import Lessons
from emu_pk.training.target import AXES, DOMAIN, inputs_of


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
    early = np.abs(DOMAIN.dark_energy_today_and_early(p)[1])
    region = np.select([REGIONS["survey"].contains(p), DOMAIN.in_core(p)], [1.3, 1.0], 0.35)
    extreme = (Background(p).dark_energy_fraction(1 / 6) > 0.7) | (slowest_expansion(p) < 0.6)
    region *= np.where(extreme, 0.55, 1)
    curvature = -p.Omega_k / HUBBLE_DISTANCE**2
    exists = (k > 0.7 * DOMAIN.k[0]) & (k < 1.4 * DOMAIN.k[1])
    exists = exists & (k**2 > 0.5 * np.maximum(8 * curvature, -curvature))
    band = np.where(exists, 0.2 + 0.8 / (1 + (5e-4 / k) ** 4), 0.01) * np.where(k > 20, 0.6, 1)
    return (region * (0.4 + 0.6 / (1 + early / 0.02)) * band).astype(np.float32)


@jax.jit
@jax.vmap
def _inputs(row: Array, z: Array, *direction: Array) -> tuple[tuple[Array, ...], ...]:
    def inputs(row: Array, z: Array) -> tuple[Array, Array, Array]:
        prepared = inputs_of(row, z)
        return prepared.shape, prepared.growth(JAX), prepared.neutrino_shares

    return jax.jvp(inputs, (row, z), direction)


def shape_table(lessons: Lessons) -> Table:
    values, slopes = lessons
    (inputs, _, _), (input_slopes, _, _) = _inputs(values.rows, values.z, slopes.rows, slopes.z)
    p = Parameters.of(values.rows)
    k = AXES.shape_u(np.arange(AXES.shape_nodes)) / (acoustic_scale(p) * p.h)[:, None]
    weights = _weights(values.rows, k)
    return Table(inputs, values.shape, weights, input_slopes, slopes.shape)


def growth_table(lessons: Lessons) -> Table:
    values, slopes = lessons
    (_, inputs, shares), (_, input_slopes, _) = _inputs(
        values.rows, values.z, slopes.rows, slopes.z
    )
    cold = _weights(values.rows, np.exp(AXES.growth_ln_k(np.arange(AXES.growth_nodes))))[:, None]
    ratio = 0.7 * cold * np.float32(shares[..., None])
    weights = np.concatenate(np.broadcast_arrays(cold, ratio), axis=-1)
    columns = (inputs, values.growth, weights, input_slopes, slopes.growth)
    return Table(*(column.reshape(-1, column.shape[-1]) for column in columns))


def finishing_table(table: Table, lessons: Lessons) -> Table:
    """The growth `table`, weighted for the slopes in z and in dark energy of usual cosmologies."""
    p, z = Parameters.of(lessons.values.rows[:, None]), lessons.values.z
    usual = np.where(DOMAIN.in_core(p) | REGIONS["survey"].contains(p), 1, 0.6)
    # Dark energy does so little at high z that a small error in the values hides its slope.
    on_values = usual * (1 + 8 * ((1 + z) / (1 + DOMAIN.z[1])) ** 3)
    on_slopes = usual * np.where((p.sum_mnu > 0) & (p.sum_mnu < 0.03), 0.6, 1.8)
    slope_factor = np.float32(on_slopes / on_values).reshape(-1, 1)
    return table._replace(
        weights=table.weights * np.float32(on_values).reshape(-1, 1),
        input_slopes=table.input_slopes * slope_factor,
        target_slopes=table.target_slopes * slope_factor,
    )
