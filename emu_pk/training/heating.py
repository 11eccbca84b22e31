"""Fit CAMB's linear spectrum over CLASS's on small scales, as the teacher knows it."""

import argparse
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.features import prepare
from emu_pk.nonlinear.heating import FIT, inputs_and_units
from emu_pk.nonlinear.universe import Growth, Universe
from emu_pk.reference.folders import TEACHER_FILE
from emu_pk.reference.sampling import draw
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.fitting import Schedule, Table, fit
from emu_pk.training.progress import Progress
from emu_pk.training.resampling import in_batches, lagrange
from emu_pk.training.teacher import Teacher, from_nodes, load_teacher

COSMOLOGIES, _SEED = 12_000, 1007
_SCHEDULE = Schedule(widths=(32,) * 2, steps=300_000, batch=256)
_K = np.array([2.0, 8, 25, 50, 75, 100, 140, 200])  # h/Mpc
_EMPHASIS = 1 / (1 + (_K / 130) ** 4)  # the models read the spectrum to about 100
_SATURATIONS = np.linspace(0.04, 0.5, 93)  # those that are tried


def _example(teacher: Teacher, row: Array, z: Array) -> tuple[Array, ...]:
    p = Parameters.of(row)
    universe = Universe.of(p, JAX)
    inputs, units = inputs_and_units(universe, Growth.of(universe, z), z)
    unheated, heated = (approximate(p, _K, is_heated).sum(axis=0) for is_heated in (False, True))
    smooth = lagrange(LN_A, -jnp.log1p(z)).T @ (unheated - heated)
    learnt = teacher.from_class(prepare(row, z, JAX)).sum(axis=0)
    return inputs, units, jnp.full(len(z), universe.baryons), smooth, learnt


def _two_numbers(ln_ratio: Array, pressure: Array, baryons: Array) -> Array:
    """The network's outputs that best give `ln_ratio`. It and `pressure` have rows along `_K`.

    The fit has a constant too, of some 1e-4, which is left out: the boost is no better with it.
    """
    best, least = np.zeros((len(ln_ratio), 2)), np.full(len(ln_ratio), np.inf)
    emphasis = _EMPHASIS / (1 + 20 * np.abs(ln_ratio))
    for saturation in _SATURATIONS:
        rise = baryons[:, None] * pressure / (1 + saturation**2 * pressure)
        terms = np.stack([1e-3 * emphasis, rise * emphasis], -1)
        wanted = (ln_ratio * emphasis)[..., None]
        found = np.linalg.solve(terms.mT @ terms, terms.mT @ wanted)
        misfit = ((terms @ found - wanted) ** 2).sum(axis=(1, 2))
        misfit += (3e-4 * (saturation - 0.14)) ** 2  # settles it where the effect is too small
        best[misfit < least] = np.insert(found[misfit < least, 1], 1, saturation, axis=1)
        least = np.minimum(least, misfit)
    return best


def _table(count: int) -> Table:
    rows, rng = draw(count, _SEED, distinct=0.1, options=0.5), np.random.default_rng(_SEED)
    z = 201 ** (rng.random((count, 12)) ** 2) - 1
    with jax.enable_x64(True):
        examples = jax.jit(jax.vmap(partial(_example, load_teacher(TEACHER_FILE))))
        *others, smooth, learnt = in_batches(examples, rows, z)
    p = Parameters.of(rows)
    for index, scale in enumerate(p.h * acoustic_scale(p)):
        smooth[index] -= learnt[index] @ from_nodes(_K * scale)
    inputs, units, baryons, ln_ratio = (x.reshape(-1, *x.shape[2:]) for x in (*others, smooth))
    targets = _two_numbers(ln_ratio, units[:, None] * _K**2, baryons)
    # What an error in each does to the ratio at 100 h/Mpc, in units of 1e-3.
    pressure, (rise, saturation) = units * 100**2, targets.T
    response = pressure / (1 + saturation**2 * pressure)
    of_rise = 1e3 * baryons * response
    weights = [of_rise, 1e-2 + of_rise * abs(rise) * response * saturation]
    return Table(inputs, targets, np.stack(weights, -1) / np.sqrt(1 + of_rise / 30)[:, None])


def fit_heating(output: Path, work: Path, count: int, steps: int) -> None:
    schedule = _SCHEDULE._replace(steps=steps)
    stage = Progress(work).then("heating", [count, schedule])
    network = fit(partial(_table, count), schedule, 0, stage)
    FIT.save(output, network, {"cosmologies": count, "schedule": schedule._asdict()})


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m emu_pk.training.heating", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/heating.npz"))
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    options = parser.parse_args(arguments)
    fit_heating(options.output, options.work, COSMOLOGIES, _SCHEDULE.steps)


if __name__ == "__main__":
    main()
