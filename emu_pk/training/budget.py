"""The error budget on the development split: where, between CLASS and float32, accuracy is lost."""

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import features, model, splines
from emu_pk.background import acoustic_scale
from emu_pk.domain import within
from emu_pk.parameters import FIELDS, Array, Parameters
from emu_pk.primordial import curvature_factor, ln_known_factors
from emu_pk.reference import training_design
from emu_pk.reference.held_out import REDSHIFTS, development_requests
from emu_pk.reference.store import Store
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.examples import Examples, label, with_rounded_masses
from emu_pk.training.teacher import Teacher, spline_matrix

_BAND = (1e-3, 10.0)
_NODES = 96  # every solve's are repeated up to this many, so that nothing compiles twice
_Z = np.array(REDSHIFTS)


def _from_reduced(reduced: Array, k: Array, p: Parameters) -> Array:
    return reduced + ln_known_factors(np.log(k), p) + 2 * np.log(curvature_factor(k, p.Omega_k))


def _teacher(teacher: Teacher, k: Array, p: Parameters) -> Array:
    counted, rounded = features.counted_as_matter(jnp.array(p.masses)), with_rounded_masses(p)
    smooth = spline_matrix(LN_A, -np.log1p(_Z)) @ jax.jit(approximate)(rounded, counted, k)
    one_row = jax.tree.map(jnp.atleast_1d, rounded)
    residual = teacher.residuals(one_row, counted[None], k * p.h * acoustic_scale(p))[0]
    cold, ratio = (
        smooth + spline_matrix(-np.log1p(training_design.REDSHIFTS), -np.log1p(_Z)) @ residual
    )
    return _from_reduced(np.stack([cold + ratio, cold]), k, p)


def _splines(example: Examples, k: Array, p: Parameters) -> Array:
    u = k * p.h * acoustic_scale(p)
    position = model.SHAPE_AXIS.position(u) + model.SHAPE_ORIGIN
    shape = splines.evaluate(jnp.asarray(example.shape), position) - 2 * np.log(model.falloff(u))
    basis = splines.basis(model.growth_position(jnp.log(k)), model.GROWTH_NODES)
    cold, ratio = (half @ basis for half in np.split(example.growth, 2, axis=1))
    ratio *= jax.jit(features.prepare)(p, _Z).neutrino_shares[:, None]
    return _from_reduced(shape + np.stack([cold + ratio, cold]), k, p)


def error_budget(store: Store, teacher: Teacher, weights: model.Weights) -> dict[str, list[float]]:
    """Each step's median and largest error in per cent, at its worst k, redshift and field."""

    @jax.jit
    def networks(k: Array, z: Array, vector: Array) -> Array:
        inputs = features.prepare(features.Straightened.of(vector), z)
        return jnp.stack([model.power(weights, field, k, inputs) for field in FIELDS])

    requests = development_requests()
    rows = np.array([request.params for request in requests])
    examples = jax.device_get(label(teacher, rows, np.tile(_Z, (len(rows), 1))))
    errors = []
    for index, request in enumerate(requests):
        solve, p = store.load(request), request.params
        nodes = np.resize(np.flatnonzero(within(solve.k, _BAND)), _NODES)
        k, arguments = solve.k[nodes], (solve.k[nodes], _Z, rows[index])
        chain = [
            np.log([solve.field(field)[:, nodes] for field in FIELDS]),
            _teacher(teacher, k, p),
            _splines(Examples(*(values[index] for values in examples)), k, p),
            np.log(networks(*arguments)),
            np.log(np.float64(networks(*map(np.float32, arguments)))),
        ]
        steps = [*np.diff(chain, axis=0), chain[-1] - chain[0]]
        errors.append([100 * np.abs(step).max() for step in steps])
    names = ("teacher", "interpolation", "distillation", "rounding", "all together")
    summary = np.quantile(errors, [0.5, 1], axis=0).T
    return {
        name: [float(f"{x:.2g}") for x in pair] for name, pair in zip(names, summary, strict=True)
    }
