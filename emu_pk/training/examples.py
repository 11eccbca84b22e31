"""The teacher's answers, in the form that the networks are to give them."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import features, model, splines
from emu_pk.background import Background, acoustic_scale
from emu_pk.domain import CORE, K_RANGE, WIDE, Z_RANGE, contains, in_core
from emu_pk.parameters import NAMES, Array, Parameters
from emu_pk.reference.training_design import REDSHIFTS, draw
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.teacher import Teacher, in_batches, spline_matrix

REDSHIFTS_EACH = 8
_BATCH = 128
# The approximation and the residuals are evaluated on grids even in ln k and in ln u.
_LN_K = np.linspace(np.log(1.6e-5), np.log(1500.0), 82)
_LN_U = np.linspace(np.log(1e-3), np.log(2e5), 77)
# A spline's coefficients are fitted to twice as many points.
_SHAPE_POSITIONS = np.linspace(1, model.SHAPE_NODES - 2, 2 * model.SHAPE_NODES - 5)
_GROWTH_POSITIONS = np.linspace(1, model.GROWTH_NODES - 2, 2 * model.GROWTH_NODES - 5)
_ROUNDING_MASS = 6e-4  # eV


class Examples(NamedTuple):
    """Spline coefficients by cosmology; the growth's also by redshift, with slopes in z."""

    rows: Array
    z: Array
    shape: Array
    growth: Array
    growth_slopes: Array


def shape_u(positions: Array) -> Array:
    return model.SHAPE_AXIS.invert(positions - model.SHAPE_ORIGIN)


def growth_ln_k(positions: Array) -> Array:
    return np.log(K_RANGE[0]) + (positions - 1) * model.GROWTH_SPACING


def _to_coefficients(positions: Array, size: int) -> Array:
    with jax.ensure_compile_time_eval():
        return np.linalg.pinv(np.asarray(splines.basis(jnp.asarray(positions), size))).T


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
    spectrum by about 0.01 % at most.
    """
    m1, m2, m3 = (
        jnp.sqrt(m * m + 2 * _ROUNDING_MASS * jnp.abs(m) * jnp.exp(-m / _ROUNDING_MASS))
        for m in p.masses
    )
    total = m1 + m2 + m3
    return p._replace(sum_mnu=total, nu_r1=m1 / (total + 1e-30), nu_r2=m2 / (total + 1e-30))


def _answers(
    p: Parameters, z: Array, smooth: Array, at_u: Array, residual: Array
) -> tuple[Array, ...]:
    """One cosmology's examples. `at_u` and `residual` hold residuals on two grids in u."""
    ln_scale = jnp.log(acoustic_scale(p, jnp) * p.h)
    u = shape_u(_SHAPE_POSITIONS)
    smooth_top = spline_matrix(LN_A, -np.log1p(features.Z_SHAPE)) @ smooth[0]
    shape = smooth_top @ _lagrange(_LN_K, np.log(u) - ln_scale) + at_u
    shape -= 2 * np.log(model.turnover(u))

    ln_k = growth_ln_k(_GROWTH_POSITIONS)
    table = smooth.at[0].add(-smooth_top) @ spline_matrix(_LN_K, ln_k).T
    residual = residual.at[0].add(-residual[0, -1]) @ _lagrange(_LN_U, ln_k + ln_scale)
    table += spline_matrix(-np.log1p(REDSHIFTS), LN_A) @ residual
    table = table @ _to_coefficients(_GROWTH_POSITIONS, model.GROWTH_NODES).T

    def along_z(z: Array) -> Array:
        cold, ratio = _lagrange(LN_A, -jnp.log1p(z)).T @ table
        share = jnp.maximum(features.prepare(p, z).neutrino_shares, 1e-12)
        return jnp.hstack([cold, ratio / share[:, None]])

    coefficients = _to_coefficients(_SHAPE_POSITIONS, model.SHAPE_NODES) @ shape
    return coefficients, *jax.jvp(along_z, (z,), (jnp.ones_like(z),))


@jax.jit
def _batch_answers(teacher: Teacher, rows: Array, z: Array) -> tuple[Array, ...]:
    p = Parameters(*rows.T)
    counted = features.counted_as_matter(jnp.stack(p.masses, axis=1))
    rounded = with_rounded_masses(p)
    smooth = jax.vmap(approximate, (0, 0, None))(rounded, counted, np.exp(_LN_K))
    u = shape_u(_SHAPE_POSITIONS)
    residuals = teacher.residuals(rounded, counted, np.concatenate([u, np.exp(_LN_U)]))
    at_u, residual = residuals[:, 0, -1, : len(u)], residuals[..., len(u) :]
    answers = jax.vmap(_answers)(p, z, smooth, at_u, residual)
    return tuple(values.astype(jnp.float32) for values in answers)


def _draw_cosmologies(count: int, seed: int) -> Array:
    """The training sequence's strata, with masses as users split them, down to none."""
    rows = draw(count, seed)
    rng = np.random.default_rng(seed)
    split, lightness = rng.random(count), rng.random(count)
    total, fractions = rows[:, 5], rows[:, 9:]
    total *= np.select([lightness < 0.03, lightness < 0.2], [0, 10 ** (-3 * rng.random(count))], 1)
    fractions[split < 0.25] = 1 / 3
    fractions[(split >= 0.25) & (split < 0.45)] = 0
    fractions[split > 0.85, 0] *= 10 ** (-3 * rng.random(int(np.sum(split > 0.85))))
    return rows


def label(teacher: Teacher, rows: Array, z: Array) -> Examples:
    answers = in_batches(partial(_batch_answers, teacher), rows, z, size=min(len(rows), _BATCH))
    return Examples(rows, z, *answers)


def _draw_corners(count: int, seed: int) -> Array:
    """Walls and vertices, where a network would otherwise extrapolate."""
    rows, rng = _draw_cosmologies(3 * count, seed), np.random.default_rng((seed, 1))
    core, chance = in_core(Parameters.of(rows)), rng.choice([0.5, 0.8, 0.95], len(rows))
    for name in CORE:
        low, high = np.where(core[:, None], CORE[name], WIDE[name]).T
        inset = (high - low) * 0.03 * rng.random(len(rows)) ** 3
        wall = np.where(rng.random(len(rows)) < 0.5, low + inset, high - inset)
        column = rows[:, NAMES.index(name)]
        column[:] = np.where(rng.random(len(rows)) < chance, wall, column)
    p, a = Parameters.of(rows), np.linspace(0.3, 1, 30)[:, None]
    # The teacher is no guide where dark energy rules at z = 5, or the expansion nearly stops.
    with np.errstate(all="ignore"):
        slowest = np.min(Background(p).total(a) / (a**2 * p.h) ** 2, axis=0)
        tame = (Background(p).dark_energy_fraction(1 / 6) < 0.9) & (slowest > 0.15)
        return rows[contains(p) & tame][:count]


def make_examples(teacher: Teacher, count: int, seed: int, corners: bool = False) -> Examples:
    rows = (_draw_corners if corners else _draw_cosmologies)(count, seed)
    # Stratified in ln(1 + z), with a few exactly at each end.
    jitter = np.random.default_rng((seed, 0)).random((count, REDSHIFTS_EACH))
    along = np.clip((np.arange(REDSHIFTS_EACH) + jitter) / REDSHIFTS_EACH * 1.1 - 0.07, 0, 1)
    return label(teacher, rows, (1.1 + Z_RANGE[1]) ** along - 1)
