"""The spectrum from the weights: closed forms, a shape in k r_drag, and growth in k and z."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from emu_pk import splines
from emu_pk.axes import AcousticAxis
from emu_pk.domain import K_RANGE
from emu_pk.features import Inputs
from emu_pk.network import Network
from emu_pk.parameters import Array
from emu_pk.primordial import curvature_factor
from emu_pk.scheduling import after

SHAPE_AXIS = AcousticAxis(3.5, 0.0, 2.3, 55.0)
SHAPE_NODES = 192
SHAPE_ORIGIN = 22.0  # the node at which the axis is zero
GROWTH_NODES = 48
GROWTH_SPACING = math.log(K_RANGE[1] / K_RANGE[0]) / (GROWTH_NODES - 3)  # in ln k


class Weights(NamedTuple):
    shape: Network  # spline coefficients along the shape axis
    growth: Network  # those along ln k: cold matter's growth, then ln(P_m / P_cb) per neutrino
    drag: Array  # the coefficients of ln(1 + z_drag)


def falloff(u: Array) -> Array:
    """One over a crude transfer function. Taking it out keeps the shape small for float32."""
    return 1 + u * u / 9


def growth_position(ln_k: Array) -> Array:
    return (ln_k - math.log(K_RANGE[0])) * (1 / GROWTH_SPACING) + 1


def _growth_coefficients(network: Network, field: str, inputs: Array, shares: Array) -> Array:
    if field == "cb":
        return network._replace(output=network.output[:, :GROWTH_NODES])(inputs)
    cold, ratio = jnp.split(network(inputs), 2, axis=1)
    return cold + shares[:, None] * ratio


def power(
    weights: Weights,
    field: str,
    k: Array,
    inputs: Inputs,
    paired: bool = False,
    constant_k: bool = False,
) -> Array:
    """P by redshift and wavenumber; or, if `paired`, at each redshift's own wavenumber."""
    ln_scale, ln_amplitude, n_s, omega_k = (inputs.scalars[i] for i in range(4))
    ln_k, u = jnp.log(k), k * inputs.scale
    position = SHAPE_AXIS.position(u, ln_k + ln_scale, jnp) + SHAPE_ORIGIN
    shape_coefficients = weights.shape(inputs.shape)
    shape = splines.evaluate(shape_coefficients, position) + ln_amplitude + n_s * ln_k
    # Ending on a division keeps XLA from repeating all of this for each redshift.
    at_top = jnp.exp(shape) * curvature_factor(k, omega_k, jnp) ** 2 / falloff(u) ** 2

    growth_inputs = after(shape_coefficients, inputs.growth)
    coefficients = _growth_coefficients(
        weights.growth, field, growth_inputs, inputs.neutrino_shares
    )
    if paired:
        return at_top * jnp.exp(jax.vmap(splines.evaluate)(coefficients, growth_position(ln_k)))
    return at_top[None] * jnp.exp(
        splines.evaluate_rows(coefficients, growth_position(ln_k), constant_k)
    )
