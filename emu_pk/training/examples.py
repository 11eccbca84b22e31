"""The teacher's answers, in the form that the networks are to give them."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear import model
from emu_pk.linear.assembly import falloff
from emu_pk.linear.features import prepare
from emu_pk.reference.training_design import PIVOT, spread_redshifts
from emu_pk.training.resampling import fitting_positions, in_batches, lagrange, to_coefficients
from emu_pk.training.target import AXES, DOMAIN
from emu_pk.training.teacher import SMOOTH_LN_U, Teacher, from_nodes, from_smooth, smooth

LATE, EARLY = 8, 3  # redshifts for each cosmology, in that order
_DIFFERENCE_STEP = 1.6e-3
# A slope's error counts as much as the error that it makes in a value over one of these steps.
_REDSHIFT_STEP = 0.5  # of 1 + z
_DENSITY_STEPS = {"omega_b": 0.05, "omega_cdm": 0.12}  # of the value
_LARGEST_MASS_STEP = 0.1  # eV: a light state's step is about its mass
# A forecast separates the mass from parameters that mimic it, and so magnifies this slope's error.
_MASS_EMPHASIS = 2.0
# Lessons for forecasts hold the densities and z still, or their larger errors would hide these.
_DARK_ENERGY_STEPS = {"w0": 0.03, "wa": 0.08}


class Examples(NamedTuple):
    """The networks' inputs and spline coefficients, by cosmology and, but for the shape's, by z."""

    shape_inputs: Array
    shape: Array
    growth_inputs: Array
    growth: Array
    early_inputs: Array
    early: Array
    counted: Array


class Lessons(NamedTuple):
    """Examples, and how all their parts change along a random direction."""

    rows: Array
    z: Array
    for_forecasts: Array  # by row: whether only the masses and dark energy change
    values: Examples
    slopes: Examples


_BLANK = Examples(*[np.zeros(())] * len(Examples._fields))
BLANK_LESSONS = Lessons(np.zeros(()), np.zeros(()), np.zeros(()), _BLANK, _BLANK)


def example(teacher: Teacher, row: Array, z: Array, late: int = LATE) -> Examples:
    """The first `late` redshifts are for the growth network, and the others for the early one."""
    z = jnp.append(z, PIVOT)
    f = prepare(row, z, JAX)
    parts = [smooth(row, z, True), teacher.from_camb(f) + teacher.from_class(f)]
    known = model.known_growth(f, "cb", JAX)
    known = jnp.stack([known, model.known_growth(f, "m", JAX) - known])
    parts[1] -= known[..., None]

    def at(u: Array, to: Array, approximation: Array, added: Array) -> Array:
        return approximation @ (from_smooth(u) @ to) + added @ (from_nodes(u) @ to)

    u, to_shape = (
        AXES.shape.u(fitting_positions(AXES.shape.nodes)),
        to_coefficients(AXES.shape.nodes),
    )
    shape = at(u, to_shape, *(part[0, -1] for part in parts)) + 2 * np.log(falloff(u)) @ to_shape
    per_neutrino = jnp.stack([jnp.ones_like(z), 1 / jnp.maximum(f.counted, 1e-12)])[..., None]
    parts = [(jnp.asarray(part).at[0].add(-part[0, -1]) * per_neutrino)[:, :-1] for part in parts]

    u = AXES.early.u(fitting_positions(AXES.early.nodes))
    early = at(u, to_coefficients(AXES.early.nodes), *(part[:, late:] for part in parts))
    ln_u = AXES.growth.ln_k(fitting_positions(AXES.growth.nodes)) + jnp.log(f.scalars.scale)
    growth = parts[0][:, :late] + parts[1][:, :late] @ from_nodes(np.exp(SMOOTH_LN_U))
    growth = growth @ lagrange(SMOOTH_LN_U, ln_u) @ to_coefficients(AXES.growth.nodes)
    return Examples(
        f.shape, shape, f.growth(JAX)[:late], jnp.hstack(growth), f.early(JAX)[late:-1],
        jnp.hstack(early), f.counted[:-1],
    )  # fmt: skip


label = jax.jit(jax.vmap(example, (None, 0, 0)))


def _steps(rows: Array, for_forecasts: bool, rng: np.random.Generator) -> Array:
    """The change in each row, as every state gains or loses in proportion to its mass."""
    p = Parameters.of(rows)
    masses, fractions = np.stack(p.masses), np.stack(p._replace(sum_mnu=1.0).masses)
    # If all are light their effect is small, but its slope matters no less. So does that of a
    # light state beside heavy ones, through which the sum moves when an ordering is held.
    emphasis = _MASS_EMPHASIS * (masses + 0.02) / (masses + 0.0025)
    shares = emphasis * rng.choice([-1, 1], masses.shape) / (1 + masses / _LARGEST_MASS_STEP)
    mean = (fractions * shares).sum(axis=0)
    nu_r1, nu_r2, _ = fractions * (shares - mean)
    densities = {name: step * getattr(p, name) for name, step in _DENSITY_STEPS.items()}
    changes = {"sum_mnu": p.sum_mnu * mean, "nu_r1": nu_r1, "nu_r2": nu_r2} | {
        name: step * rng.choice([-1, 1], len(rows))
        for name, step in (_DARK_ENERGY_STEPS if for_forecasts else densities).items()
    }
    return np.column_stack([changes.get(name, 0 * p.h) for name in p.given])


def _with_slopes(teacher: Teacher, rows: Array, z: Array, d_rows: Array, d_z: Array) -> Lessons:
    """By central differences, which cost less than differentiating the teacher."""
    ahead, behind = (
        jax.device_get(label(teacher, rows + step * d_rows, z + step * d_z))
        for step in (_DIFFERENCE_STEP, -_DIFFERENCE_STEP)
    )
    values = jax.tree.map(lambda a, b: np.float32((a + b) / 2), ahead, behind)
    slopes = jax.tree.map(lambda a, b: np.float32((a - b) / (2 * _DIFFERENCE_STEP)), ahead, behind)
    return Lessons(rows, z, ~d_z.any(axis=1), values, slopes._replace(early=slopes.early[..., :0]))


def make_lessons(teacher: Teacher, rows: Array, seed: int, for_forecasts: bool) -> Lessons:
    rng, (low, high) = np.random.default_rng(seed), AXES.handover
    z = np.hstack(
        [
            spread_redshifts(len(rows), LATE, 0.0, high, seed + 1),
            spread_redshifts(len(rows), EARLY, low, 1.02 * DOMAIN.z[1], seed + 2),
        ]
    )
    d_z = _REDSHIFT_STEP * (1 + z) * rng.choice([-1, 1], z.shape) * (not for_forecasts)
    d_rows = _steps(rows, for_forecasts, rng)
    return in_batches(partial(_with_slopes, teacher), rows, z, d_rows, d_z)
