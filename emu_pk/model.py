"""The spectrum from the weights: closed forms, a shape in k r_drag, and growth in k and z."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import splines
from emu_pk.axes import AcousticAxis
from emu_pk.domain import K_RANGE
from emu_pk.features import Inputs
from emu_pk.network import Network, matmul
from emu_pk.parameters import Array
from emu_pk.primordial import curvature_factor

SHAPE_AXIS = AcousticAxis(3.5, 0.0, 2.3, 55.0)
SHAPE_NODES = 192
SHAPE_ORIGIN = 22.0  # the node at which the axis is zero
GROWTH_NODES = 48
GROWTH_SPACING = math.log(K_RANGE[1] / K_RANGE[0]) / (GROWTH_NODES - 3)  # in ln k


class Weights(NamedTuple):
    shape: Network  # spline coefficients along the shape axis
    growth: Network  # those along ln k: cold matter's growth, then ln(P_m / P_cb) per neutrino
    drag: Array  # the coefficients of ln(1 + z_drag)


def turnover(u: Array) -> Array:
    """A crude transfer function. Dividing it out keeps the shape small, for float32's sake."""
    return 1 / (1 + u * u / 9)


def growth_position(ln_k: Array) -> Array:
    return (ln_k - math.log(K_RANGE[0])) * (1 / GROWTH_SPACING) + 1


def _growth_coefficients(network: Network, field: str, inputs: Inputs) -> Array:
    hidden = network.last_layer(inputs.growth)
    cold, ratio = np.split(network.output, 2, axis=1)
    if field == "cb":
        return matmul(hidden, cold)
    factors = jnp.where(np.arange(2)[None] == 0, 1, inputs.neutrino_shares[:, None])
    both = (factors[..., None] * hidden[:, None]).reshape(len(hidden), 2 * len(cold))
    return matmul(both, np.concatenate([cold, ratio]))


def power(weights: Weights, field: str, k: Array, inputs: Inputs, paired: bool = False) -> Array:
    """P by redshift and wavenumber; or, if `paired`, at each redshift's own wavenumber."""
    scale, ln_scale, ln_amplitude, n_s, omega_k = (inputs.scalars[i] for i in range(5))
    ln_k, u = jnp.log(k), k * scale
    position = SHAPE_AXIS.position(u, ln_k + ln_scale, jnp) + SHAPE_ORIGIN
    shape = splines.evaluate(weights.shape(inputs.shape), position) + ln_amplitude + n_s * ln_k
    factor = (curvature_factor(k, omega_k, jnp) * turnover(u)) ** 2

    coefficients = _growth_coefficients(weights.growth, field, inputs)
    if paired:
        return (
            jnp.exp(shape + jax.vmap(splines.evaluate)(coefficients, growth_position(ln_k)))
            * factor
        )
    growth = splines.evaluate_rows(coefficients, growth_position(ln_k))
    return jnp.exp(shape[None] + growth) * factor[None]
