"""The error budget on the development split: where, between CLASS and float32, accuracy is lost."""

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, within
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.linear import features
from emu_pk.linear.closed_form import curvature_factor, ln_known_factors
from emu_pk.linear.model import Weights
from emu_pk.reference import training_design
from emu_pk.reference.designs import DEVELOPMENT, REDSHIFTS, spectrum_requests
from emu_pk.reference.request import Request
from emu_pk.reference.store import Store
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.examples import Examples, label, with_rounded_masses
from emu_pk.training.scan import power_of_example, power_of_networks
from emu_pk.training.teacher import Teacher, spline_matrix

_BAND = (1e-3, 10.0)
_NODES = 96  # every solve's are repeated up to this many, so that nothing compiles twice
_Z = np.array(REDSHIFTS)


def budget_requests() -> list[Request]:
    designs = (DEVELOPMENT[name] for name in ("core", "wide", "quintessence"))
    return [request for design in designs for request in spectrum_requests(design)]


def _from_reduced(reduced: Array, k: Array, p: Parameters) -> Array:
    return reduced + ln_known_factors(np.log(k), p) + 2 * np.log(curvature_factor(k, p.Omega_k))


def _teacher(teacher: Teacher, k: Array, p: Parameters) -> Array:
    counted, rounded = features.counted_as_matter(jnp.array(p.masses), JAX), with_rounded_masses(p)
    smooth = spline_matrix(LN_A, -np.log1p(_Z)) @ jax.jit(approximate)(rounded, counted, k)
    one_row = jax.tree.map(jnp.atleast_1d, rounded)
    residual = teacher.residuals(one_row, counted[None], k * p.h * acoustic_scale(p))[0]
    cold, ratio = (
        smooth + spline_matrix(-np.log1p(training_design.REDSHIFTS), -np.log1p(_Z)) @ residual
    )
    return _from_reduced(np.stack([cold + ratio, cold]), k, p)


def error_budget(store: Store, teacher: Teacher, weights: Weights) -> dict[str, list[float]]:
    """Each step's median and largest error in per cent, at its worst k, redshift and field."""

    @jax.jit
    def networks(k: Array, z: Array, vector: Array) -> Array:
        return power_of_networks(weights, weights.inputs(vector, z, JAX), k)

    splines, requests = jax.jit(power_of_example), budget_requests()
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
            np.log(splines(Examples(*(values[index] for values in examples)), k)),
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
