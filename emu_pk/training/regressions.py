"""The two regressions that the networks solve: inputs, targets, and how much each error matters."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import features, model
from emu_pk.background import acoustic_scale
from emu_pk.constants import HUBBLE_DISTANCE
from emu_pk.domain import K_RANGE, dark_energy_today_and_early, in_core
from emu_pk.parameters import Array, Parameters
from emu_pk.reference.regions import REGIONS
from emu_pk.training.examples import Examples, growth_ln_k, shape_u


class Table(NamedTuple):
    """One row an example. Slopes are those of the inputs and targets with respect to z."""

    inputs: Array
    targets: Array
    weights: Array
    input_slopes: Array = None
    target_slopes: Array = None


def _weights(rows: Array, k: Array) -> Array:
    """Roughly the inverse of the accuracy sought, by cosmology and wavenumber."""
    p = Parameters.of(rows[:, None])
    early = np.abs(dark_energy_today_and_early(p)[1])
    region = np.select([REGIONS["survey"].contains(p), in_core(p)], [1.3, 1.0], 0.55)
    curvature = -p.Omega_k / HUBBLE_DISTANCE**2
    exists = (k > 0.7 * K_RANGE[0]) & (k < 1.4 * K_RANGE[1])
    exists = exists & (k**2 > 0.5 * np.maximum(8 * curvature, -curvature))
    band = np.where(exists, 0.2 + 0.8 / (1 + (5e-4 / k) ** 4), 0.01) * np.where(k > 20, 0.6, 1)
    return np.float32(region * (0.4 + 0.6 / (1 + early / 0.02)) * band)


def shape_table(examples: Examples) -> Table:
    p = Parameters.of(examples.rows)
    k = shape_u(np.arange(model.SHAPE_NODES)) / (acoustic_scale(p) * p.h)[:, None]
    inputs = jax.jit(jax.vmap(lambda p: features.prepare(p, jnp.zeros(1)).shape))(p)
    return Table(np.asarray(inputs), examples.shape, _weights(examples.rows, k))


@jax.jit
@jax.vmap
def _growth_inputs(p: Parameters, z: Array) -> tuple[Array, Array, Array]:
    inputs, slopes = jax.jvp(lambda z: features.prepare(p, z), (z,), (jnp.ones_like(z),))
    return inputs.growth, slopes.growth, inputs.neutrino_shares


def growth_table(examples: Examples) -> Table:
    inputs, slopes, shares = jax.device_get(
        _growth_inputs(Parameters.of(examples.rows), examples.z)
    )
    cold = _weights(examples.rows, np.exp(growth_ln_k(np.arange(model.GROWTH_NODES))))[:, None]
    ratio = 0.7 * cold * np.float32(shares[..., None])
    weights = np.concatenate(np.broadcast_arrays(cold, ratio), axis=-1)
    columns = (inputs, examples.growth, weights, slopes, examples.growth_slopes)
    return Table(*(values.reshape(-1, values.shape[-1]) for values in columns))
