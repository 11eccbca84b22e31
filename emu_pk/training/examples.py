"""The teacher's answers, in the form that the networks are to give them."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, splines
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear import features, model
from emu_pk.reference.training_design import REDSHIFTS
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.sampling import REDSHIFT_STEP, draw_mass_steps, draw_redshifts
from emu_pk.training.target import AXES, inputs_of
from emu_pk.training.teacher import Teacher, in_batches, spline_matrix

# The approximation and the residuals are evaluated on grids even in ln k and in ln u.
_LN_K = np.linspace(np.log(1.6e-5), np.log(1500.0), 82)
_LN_U = np.linspace(np.log(1e-3), np.log(2e5), 77)
# A spline's coefficients are fitted to twice as many points.
_SHAPE_POSITIONS = np.linspace(1, AXES.shape_nodes - 2, 2 * AXES.shape_nodes - 5)
_GROWTH_POSITIONS = np.linspace(1, AXES.growth_nodes - 2, 2 * AXES.growth_nodes - 5)
_ROUNDING_MASS = 6e-4  # eV: chosen by trial, as was the 0.8 that goes with it
_DIFFERENCE_STEP = 6.4e-3  # long enough that the teacher's round-off does not show


class Examples(NamedTuple):
    """Spline coefficients by cosmology; the growth's also by redshift."""

    rows: Array
    z: Array
    shape: Array
    growth: Array


class Lessons(NamedTuple):
    """Examples, and how all their parts change along a random direction in the masses and z."""

    values: Examples
    slopes: Examples


BLANK_LESSONS = Lessons(*[Examples(*[np.zeros(())] * 4)] * 2)


def _to_coefficients(positions: Array, size: int) -> Array:
    return np.linalg.pinv(splines.basis(positions, size)).T


def _lagrange(grid: Array, points: Array, order: int = 8) -> Array:
    """The matrix that interpolates locally from an even `grid` to traced `points`."""
    position = (points - grid[0]) / (grid[1] - grid[0])
    first = jnp.clip(jnp.floor(position) - (order // 2 - 1), 0, len(grid) - order)
    offset = np.arange(len(grid))[:, None] - first
    t = position - first
    matrix = jnp.zeros(offset.shape)
    for node in range(order):
        others = [other for other in range(order) if other != node]
        weight = jnp.prod(jnp.stack([(t - other) / (node - other) for other in others]), axis=0)
        matrix = jnp.where(offset == node, weight, matrix)
    return matrix


def with_rounded_masses(p: Parameters) -> Parameters:
    """A state's effect goes as its mass squared below 1 meV, so the slope at exactly 0 is nil.

    That would make a Fisher matrix singular. Raising such masses gives it a slope, and moves the
    spectrum by under 0.01 %.
    """
    m1, m2, m3 = (
        jnp.sqrt(m * m + 0.8 * _ROUNDING_MASS * jnp.abs(m) * jnp.exp(-m / _ROUNDING_MASS) + 1e-40)
        for m in p.masses
    )
    total = m1 + m2 + m3
    return p._replace(sum_mnu=total, nu_r1=m1 / (total + 1e-30), nu_r2=m2 / (total + 1e-30))


def _answers(
    p: Parameters, z: Array, smooth: Array, at_u: Array, residual: Array
) -> tuple[Array, ...]:
    """One cosmology's examples. `at_u` and `residual` hold residuals on two grids in u."""
    ln_scale = jnp.log(acoustic_scale(p, JAX) * p.h)
    u = AXES.shape_u(_SHAPE_POSITIONS)
    smooth_top = spline_matrix(LN_A, np.asarray(-np.log1p(AXES.shape_redshift))) @ smooth[0]
    shape = smooth_top @ _lagrange(_LN_K, np.log(u) - ln_scale) + at_u
    shape += 2 * np.log(model.falloff(u))

    ln_k = AXES.growth_ln_k(_GROWTH_POSITIONS)
    table = jnp.asarray(smooth).at[0].add(-smooth_top) @ spline_matrix(_LN_K, ln_k).T
    residual = jnp.asarray(residual).at[0].add(-residual[0, -1]) @ _lagrange(_LN_U, ln_k + ln_scale)
    table += spline_matrix(-np.log1p(REDSHIFTS), LN_A) @ residual
    table = table @ _to_coefficients(_GROWTH_POSITIONS, AXES.growth_nodes).T

    cold, ratio = _lagrange(LN_A, -jnp.log1p(z)).T @ table
    share = jnp.maximum(inputs_of(jnp.stack(p), z).neutrino_shares, 1e-12)
    growth = jnp.hstack([cold, ratio / share[:, None]])
    return _to_coefficients(_SHAPE_POSITIONS, AXES.shape_nodes) @ shape, growth


@jax.jit
def label(teacher: Teacher, rows: Array, z: Array) -> Examples:
    p = Parameters.of(rows)
    counted = features.counted_as_matter(jnp.stack(p.masses, axis=1), JAX)
    rounded = with_rounded_masses(p)
    smooth = jax.vmap(approximate, (0, 0, None))(rounded, counted, np.exp(_LN_K))
    u = AXES.shape_u(_SHAPE_POSITIONS)
    residuals = teacher.residuals(rounded, counted, np.concatenate([u, np.exp(_LN_U)]))
    at_u, residual = residuals[:, 0, -1, : len(u)], residuals[..., len(u) :]
    return Examples(rows, z, *jax.vmap(_answers)(p, z, smooth, at_u, residual))


def _label_with_slopes(teacher: Teacher, rows: Array, z: Array, *direction: Array) -> Lessons:
    """By central differences, which cost less than differentiating the teacher."""
    d_rows, d_z = direction
    ahead, behind = (
        jax.device_get(label(teacher, rows + step * d_rows, z + step * d_z))
        for step in (_DIFFERENCE_STEP, -_DIFFERENCE_STEP)
    )
    sides = [(ahead.shape, behind.shape), (ahead.growth, behind.growth)]
    return Lessons(
        Examples(rows, z, *(np.asarray((a + b) / 2, np.float32) for a, b in sides)),
        Examples(
            d_rows,
            d_z,
            *(np.asarray((a - b) / (2 * _DIFFERENCE_STEP), np.float32) for a, b in sides),
        ),
    )


def make_lessons(teacher: Teacher, rows: Array, seed: int) -> Lessons:
    rng = np.random.default_rng(seed)
    z = draw_redshifts(len(rows), rng)
    direction = (draw_mass_steps(rows, rng), REDSHIFT_STEP * rng.choice([-1, 1], z.shape))
    return in_batches(partial(_label_with_slopes, teacher), rows, z, *direction)
