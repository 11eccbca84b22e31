"""The error budget on the development split: where, between CLASS and float32, accuracy is lost."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, within
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.cosmology.standard import completed
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.linear.features import prepare
from emu_pk.linear.model import Knowledge, Weights
from emu_pk.reference.designs import DEVELOPMENT, REDSHIFTS, spectrum_requests
from emu_pk.reference.request import Request
from emu_pk.reference.store import Store
from emu_pk.training.teacher import Teacher, from_nodes, from_smooth, smooth

BAND = (1e-3, 10.0)
_NODES = 112  # every solve's are repeated up to this many, so that nothing compiles twice
_Z = np.array(REDSHIFTS)
_DESIGNS = ("core", "wide", "quintessence", "extended", "lensing", "broad")


def budget_requests() -> list[Request]:
    return [request for name in _DESIGNS for request in spectrum_requests(DEVELOPMENT[name])]


@jax.jit
def _at_nodes(teacher: Teacher, row: Array, z: Array) -> tuple[Array, Array]:
    f = prepare(row, z, JAX)
    return smooth(row, z, True), teacher.from_camb(f) + teacher.from_class(f)


def teacher_ln_power(teacher: Teacher, p: Parameters, k: Array, z: Array) -> Array:
    """By field, redshift and wavenumber."""
    row, u = to_rows(completed(p._replace(alpha_s=None))), k * p.h * acoustic_scale(p)
    approximation, added = jax.device_get(_at_nodes(teacher, row, z))
    cold, ratio = approximation @ from_smooth(u) + added @ from_nodes(u)
    return np.stack([cold + ratio, cold]) - reduced_spectrum(np.ones_like(k), k, p)


def networks_power(weights: Weights, row: Array, k: Array, z: Array) -> Array:
    power = weights.evolved(row, z, JAX, Knowledge())
    return jnp.stack([power(field, k) for field in FIELDS])


def error_budget(store: Store, teacher: Teacher, weights: Weights) -> dict[str, list[float]]:
    """Each step's median and largest error in per cent, at its worst k, redshift and field."""
    networks, errors = jax.jit(partial(networks_power, weights)), []
    for request in budget_requests():
        solve, p = store.load(request), request.params
        nodes = np.resize(np.flatnonzero(within(solve.k, BAND)), _NODES)
        arguments = (to_rows(p), solve.k[nodes], _Z)
        chain = [
            np.log([solve.field(field)[: len(_Z), nodes] for field in FIELDS]),
            teacher_ln_power(teacher, p, *arguments[1:]),
            np.log(networks(*arguments)),
            np.log(np.float64(networks(*map(np.float32, arguments)))),
        ]
        steps = [*np.diff(chain, axis=0), chain[-1] - chain[0]]
        errors.append([100 * np.abs(step).max() for step in steps])
    names = ("teacher", "networks and splines", "rounding", "all together")
    summary = np.quantile(errors, [0.5, 1], axis=0).T
    return {
        name: [float(f"{x:.2g}") for x in pair] for name, pair in zip(names, summary, strict=True)
    }
