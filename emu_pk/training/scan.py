"""The networks against the teacher, on far more hard cases than a search with CLASS can try."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.linear import model
from emu_pk.linear.features import Inputs
from emu_pk.linear.model import Weights
from emu_pk.reference.regions import REGIONS
from emu_pk.training.examples import Examples, label
from emu_pk.training.sampling import draw_hard_cases
from emu_pk.training.target import AXES, DOMAIN, inputs_of
from emu_pk.training.teacher import Teacher, in_batches

SCAN_SEED = 1200  # not the examples'
_K = np.geomspace(1e-3, 10, 256)
_Z = np.geomspace(1 + DOMAIN.z[0], 1 + DOMAIN.z[1], 9) - 1


def power_of_example(example: Examples, k: Array) -> Array:
    """The teacher's spline coefficients for one cosmology, as P by field, redshift and `k`."""
    inputs = inputs_of(example.rows, example.z)
    growths = (model.with_neutrinos(example.growth, inputs), example.growth[:, : AXES.growth_nodes])
    powers = [
        model.from_coefficients(AXES, example.shape, each, k, inputs, JAX) for each in growths
    ]
    return jnp.stack(powers)


def power_of_networks(weights: Weights, inputs: Inputs, k: Array) -> Array:
    return jnp.stack([model.power(weights, field, k, inputs, JAX) for field in FIELDS])


def scan(teacher: Teacher, weights: Weights, count: int) -> dict[str, dict[str, Any]]:
    """By region, the largest total error in per cent, and its cosmology."""

    @jax.jit
    @jax.vmap
    def largest(example: Examples) -> Array:
        ours = power_of_networks(weights, inputs_of(example.rows, example.z), _K)
        return 100 * jnp.abs(ours / power_of_example(example, _K) - 1).max()

    def errors_of(rows: Array) -> Array:
        return largest(label(teacher, rows, np.tile(_Z, (len(rows), 1))))

    rows = draw_hard_cases(count, SCAN_SEED)
    errors, found = in_batches(errors_of, rows), {}
    for name, region in REGIONS.items():
        if len(inside := np.flatnonzero(region.contains(Parameters.of(rows)))):
            worst = inside[errors[inside].argmax()]
            found[name] = {
                "count": len(inside),
                "largest": float(f"{errors[worst]:.2g}"),
                "at": Parameters(*rows[worst].tolist())._asdict(),
            }
    return found
