"""Fitting one network to the teacher's examples."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import tqdm

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.linear.network import Network
from emu_pk.training.progress import Progress
from emu_pk.training.regressions import Table
from emu_pk.training.soap import Soap

_STEPS_PER_REFRESH = 50
_STEPS_PER_CHECKPOINT = 10_000
_LOSS_POWER = 1.2  # chosen by trial, between the mean error (1) and the mean square (2)


class Schedule(NamedTuple):
    widths: tuple[int, ...]
    steps: int
    batch: int
    rate: float


def _loss(network: Network, batch: Table) -> Array:
    values, slopes = jax.jvp(lambda x: network(x, JAX), (batch.inputs,), (batch.input_slopes,))
    squares = (values - batch.targets) ** 2 + (slopes - batch.target_slopes) ** 2
    # Under a plain mean square, a few extreme cosmologies would set the noise for all the rest.
    rows = jnp.mean(squares * batch.weights**2, axis=1) + 1e-12
    return jnp.mean(rows ** (_LOSS_POWER / 2)) ** (1 / _LOSS_POWER)


def _initial(table: Table, widths: tuple[int, ...], seed: int) -> Network:
    rng = np.random.default_rng(seed)
    sizes = (table.inputs.shape[1], *widths)
    hidden = [rng.normal(0, 0.6 / n**0.5, (n, m)) for n, m in pairwise(sizes)]
    output = np.zeros((widths[-1], table.targets.shape[1]))
    # The first unit starts as the constant that carries the typical answer.
    for layer in hidden:
        layer[:, 0], layer[0, 0] = 0, 1
    output[0] = np.median(table.targets[:10000], axis=0)
    return Network(tuple(layer.astype(np.float32) for layer in hidden), output.astype(np.float32))


@partial(jax.jit, static_argnames="schedule")
def _advance(state: Any, table: Table, first_step: Array, schedule: Schedule) -> tuple[Any, Array]:
    """Take one refresh's worth of steps."""

    def step(state: Any, number: Array) -> tuple[Any, Array]:
        network, optimisers = state
        # The rows are in random order, so a run of them is a fair batch.
        start = jax.random.randint(
            jax.random.key(number), (), 0, len(table.inputs) - schedule.batch
        )
        batch = jax.tree.map(
            lambda x: jax.lax.dynamic_slice_in_dim(x, start, schedule.batch), table
        )
        loss, gradient = jax.value_and_grad(_loss)(network, batch)
        progress = (number / schedule.steps).astype(loss.dtype)
        rate = schedule.rate * jnp.minimum(progress / 0.02, 1) * (1 - progress) ** 3
        optimisers = [
            o.observe(g) for o, g in zip(optimisers, jax.tree.leaves(gradient), strict=True)
        ]
        directions = jax.tree.unflatten(
            jax.tree.structure(network), [o.direction() for o in optimisers]
        )
        return (jax.tree.map(lambda w, d: w - rate * d, network, directions), optimisers), loss

    with jax.default_matmul_precision("highest"):
        steps = first_step + jnp.arange(_STEPS_PER_REFRESH)
        (network, optimisers), losses = jax.lax.scan(step, state, steps)
        return (network, [optimiser.refreshed() for optimiser in optimisers]), losses.mean()


def _rescaled(network: Network, mean: Array, spread: Array) -> Network:
    """The network that gives at x what this one gives at (x - mean) / spread."""
    first, *rest = jax.device_get(network.hidden)
    first = first / spread[:, None]
    first[0] -= mean @ first
    return Network((first.astype(np.float32), *rest), np.asarray(network.output))


def _standardised(table: Table, mean: Array, spread: Array) -> Table:
    inputs, slopes = (table.inputs - mean) / spread, table.input_slopes / spread
    return table._replace(inputs=inputs.astype(np.float32), input_slopes=slopes.astype(np.float32))


def _run(state: Any, table: Table, schedule: Schedule, progress: Progress) -> Any:
    step, state = progress.load((0, state)) or (0, state)
    with tqdm(desc=progress.stage, total=schedule.steps, initial=int(step), mininterval=5) as bar:
        for step in range(bar.n, schedule.steps, _STEPS_PER_REFRESH):
            state, loss = _advance(state, table, step, schedule)
            bar.set_postfix(loss=f"{loss:.2e}", refresh=False)
            bar.update(_STEPS_PER_REFRESH)
            if bar.n % _STEPS_PER_CHECKPOINT == 0:
                progress.save((bar.n, state))
    return state


def distil(passes: Sequence[tuple[Table, Schedule]], seed: int, progress: Progress) -> Network:
    """Each pass goes on from the last. Their tables have the same inputs."""
    first, first_schedule = passes[0]
    mean, spread = (f(np.asarray(first.inputs, float), axis=0) for f in (np.mean, np.std))
    mean[0], spread[0] = 0, 1  # the constant input
    order = np.random.default_rng(seed).permutation(len(first.inputs))
    network = _initial(first, first_schedule.widths, seed)
    state = (network, [Soap.start(jnp.asarray(matrix)) for matrix in jax.tree.leaves(network)])
    for table, schedule in passes:
        columns = _standardised(table, mean, spread)
        shuffled = Table(*(jnp.asarray(column[order]) for column in columns))
        progress = progress.then(progress.stage, [schedule, seed])
        state = _run(state, shuffled, schedule, progress)
    return _rescaled(state[0], mean, spread)
