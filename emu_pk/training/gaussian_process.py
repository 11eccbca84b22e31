"""Gaussian-process regression of many outputs that share one kernel.

The kernel is a sum of squared exponentials. Each is scaled by a known amplitude, such as the
early dark-energy fraction, so that a rare and large effect does not roughen the fit elsewhere.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.scipy.linalg import cho_solve
from scipy.optimize import minimize

from emu_pk._arrays import Array

_TUNING_POINTS = 500
_TUNING_STEPS = 80
_MAX_RATE = 1.4  # found by trial: on any shorter scale a term fits CLASS's noise
_JITTER = 3e-14  # of the prior variance: what a float64 Cholesky factorisation can bear


class Points(NamedTuple):
    """Inputs. A function is a sum over `states` (the neutrinos, or one dummy) of one function."""

    features: Array  # by point and feature
    amplitudes: Array  # by point and kernel term
    states: Array  # by point and state: a coordinate
    state_weights: Array  # by point and state

    def head(self, count: int) -> Points:
        return Points(*(values[:count] for values in self))


class Hyperparameters(NamedTuple):
    """All are logarithms."""

    rates: Array  # inverse length scales, by term and feature
    state_rates: Array  # by term
    scales: Array  # by term
    noise: Array  # by term


def _kernel(hyper: Hyperparameters, left: Points, right: Points) -> Array:
    total = jnp.zeros(())
    gaps = (left.states.T[:, None, :, None] - right.states.T[None, :, None, :]) ** 2
    pairs = left.state_weights.T[:, None, :, None] * right.state_weights.T[None, :, None, :]
    for term, rates in enumerate(jnp.exp(hyper.rates)):
        x, y = left.features * rates, right.features * rates
        exponent = x @ y.T - ((x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1)) / 2
        amplitude = left.amplitudes[:, term, None] * right.amplitudes[:, term]
        shape = jnp.exp(exponent + 2 * hyper.scales[term]) * amplitude
        if left.states.shape[1] > 1:
            state_rate = jnp.exp(2 * hyper.state_rates[term]) / 2
            terms = pairs * jnp.exp(-state_rate * gaps)
            shape *= sum(each for row in terms for each in row)
        total += shape
    return total


def _covariance(hyper: Hyperparameters, points: Points) -> Array:
    kernel = _kernel(hyper, points, points)
    noise = points.amplitudes**2 @ jnp.exp(2 * hyper.noise)
    return kernel + jnp.diag(noise + _JITTER * len(noise) ** 0.5 * jnp.diag(kernel))


@jax.jit
def _cost_and_gradient(hyper: Hyperparameters, points: Points, y: Array) -> tuple[Array, Array]:
    """Minus the log marginal likelihood per value, with each output's own scale profiled out."""
    covariance, pull_back = jax.vjp(partial(_covariance, points=points), hyper)
    count, outputs = y.shape
    factor = jnp.linalg.cholesky(covariance)
    inverse = cho_solve((factor, True), jnp.eye(count))
    weights = inverse @ y
    misfit = (y * weights).sum(axis=0)
    cost = jnp.log(misfit).mean() / 2 + jnp.log(jnp.diag(factor)).mean()
    # The closed form is several times cheaper than differentiating the factorisation.
    slope = inverse / (2 * count) - (weights / misfit) @ weights.T / (2 * outputs)
    return cost, ravel_pytree(pull_back(slope)[0])[0]


def tune(points: Points, y: Array, active: Array) -> Hyperparameters:
    """`active` marks, by term and feature, where the search starts with a finite length scale."""
    points, y = points.head(_TUNING_POINTS), y[:_TUNING_POINTS]
    terms = len(active)
    start = Hyperparameters(
        rates=np.where(active, -1.5, -12.0),
        state_rates=np.full(terms, -0.7),
        scales=np.where(np.arange(terms) == 0, 0.0, -2.0),
        noise=np.full(terms, -8.0),
    )
    flat, unflatten = ravel_pytree(start)

    def objective(values: Array) -> tuple[float, Array]:
        cost, gradient = _cost_and_gradient(unflatten(jnp.asarray(values)), points, y)
        if not np.isfinite(cost):  # too ill-conditioned: send the line search back
            return 1e3, np.zeros_like(values)
        return float(cost), np.asarray(gradient)

    options = {"maxfun": _TUNING_STEPS, "maxcor": 30}
    highest = Hyperparameters(
        *map(np.full_like, start, (_MAX_RATE, _MAX_RATE, 6.0, 6.0), strict=False)
    )
    bounds = [(-16.0, high) for high in ravel_pytree(highest)[0].tolist()]
    best = minimize(objective, flat, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return unflatten(best.x)


class GaussianProcess(NamedTuple):
    hyper: Hyperparameters
    points: Points
    weights: Array
    leave_one_out: Array  # the error at each training point, were it left out

    def predict(self, points: Points) -> Array:
        return _kernel(self.hyper, points, self.points) @ self.weights


@jax.jit
def condition(hyper: Hyperparameters, points: Points, y: Array) -> GaussianProcess:
    factor = (jnp.linalg.cholesky(_covariance(hyper, points)), True)
    weights = cho_solve(factor, y)
    precision = jnp.diag(cho_solve(factor, jnp.eye(len(y))))
    return GaussianProcess(hyper, points, weights, weights / precision[:, None])
