"""The spectrum from the weights: closed-form factors, a shape in k r_drag, and growth in k and z."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from emu_pk import splines
from emu_pk.axes import AcousticAxis
from emu_pk.background import acoustic_scale
from emu_pk.domain import K_RANGE
from emu_pk.features import growth_features, neutrino_share, shape_features
from emu_pk.network import Network, matmul
from emu_pk.parameters import Array, Parameters
from emu_pk.primordial import curvature_factor, ln_known_factors

SHAPE_AXIS = AcousticAxis(3.5, 0.0, 2.3, 55.0)
SHAPE_NODES = 192
SHAPE_ORIGIN = 22.0  # the node at which the axis is zero
GROWTH_NODES = 48
GROWTH_SPACING = math.log(K_RANGE[1] / K_RANGE[0]) / (GROWTH_NODES - 3)  # in ln k


class Weights(NamedTuple):
    shape: Network  # spline coefficients along the shape axis
    growth: Network  # those along ln k: cold matter's growth, then ln(P_m / P_cb) per neutrino


def turnover(u: Array) -> Array:
    """A crude transfer function. Dividing it out keeps the shape small, for float32's sake."""
    return 1 / (1 + u * u / 9)


def growth_position(ln_k: Array) -> Array:
    return (ln_k - math.log(K_RANGE[0])) * (1 / GROWTH_SPACING) + 1


class _Inputs(NamedTuple):
    shape: Array
    growth: Array
    shares: Array
    scalars: Array


import os, jax
COND = os.environ.get("COND")


def _inputs(p: Parameters, z: Array) -> _Inputs:
    shape = shape_features(p)
    scale = acoustic_scale(p, jnp) * p.h
    share = neutrino_share(p, 1 / (1 + z))
    scalars = jnp.stack([scale, jnp.log(scale), ln_known_factors(0.0, p, jnp)])
    return _Inputs(shape, growth_features(p, shape, z), share, scalars)


def power(weights: Weights, field: str, k: Array, z: Array, v: Array) -> Array:
    """P by redshift and wavenumber, for one-dimensional `k` and `z` inside the domain."""
    p = Parameters(*(v[i] for i in range(11)))
    if COND:
        f = lambda v, z: _inputs(Parameters(*(v[i] for i in range(11))), z)
        x = jax.lax.cond(v[2] > 0, f, lambda v, z: jax.tree.map(jnp.zeros_like, f(v, z)), v, z)
    else:
        x = _inputs(p, z)
    scale, ln_scale, ln_amplitude = x.scalars
    ln_k, u = jnp.log(k), k * scale
    position = SHAPE_AXIS.position(u, ln_k + ln_scale, jnp) + SHAPE_ORIGIN
    sc = weights.shape(x.shape)
    if COND == '2':
        x = x._replace(growth=x.growth + 1e-9 * sc[0])
    shape = splines.evaluate(sc, position) + ln_amplitude + p.n_s * ln_k

    hidden = weights.growth.last_layer(x.growth)
    cold, ratio = weights.growth.output[:, :GROWTH_NODES], weights.growth.output[:, GROWTH_NODES:]
    if field == "cb":
        coefficients = matmul(hidden, cold)
    else:
        factors = jnp.where(np.arange(2)[None] == 0, 1, x.shares[:, None])
        both = (factors[..., None] * hidden[:, None]).reshape(len(z), -1)
        coefficients = matmul(both, np.concatenate([cold, ratio]))
    growth = splines.evaluate_rows(coefficients, growth_position(ln_k))
    factor = (curvature_factor(k, p, jnp) * turnover(u)) ** 2
    return jnp.exp(shape[None] + growth) * factor[None]
