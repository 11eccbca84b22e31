"""Fitting one network to a table of examples."""

from collections.abc import Callable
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
from emu_pk.training.soap import Soap

_STEPS_PER_REFRESH = 100
_STEPS_PER_CHECKPOINT = 10_000
_LOSS_POWER = 1.2  # chosen by trial, between the mean error (1) and the mean square (2)
_OUTLIER = 12.0  # times the mean error: past it, an example's loss grows as the square
_FULL_DIRECTIONS = 0.97  # the share whose slopes count in full


class Table(NamedTuple):
    """One row an example. It may have slopes along one direction."""

    inputs: Array
    targets: Array
    weights: Any
    slopes: Any = None  # a `Table` of them, whose weights multiply the values'


class Schedule(NamedTuple):
    widths: tuple[int, ...]
    steps: int
    batch: int
    rate: float = 3e-3
    decay: float = 0.0  # of the weights, for a network with few examples


def _loss(network: Network, batch: Table) -> Array:
    if batch.slopes is None:
        squares = (network(batch.inputs, JAX) - batch.targets) ** 2
    else:
        values, slopes = jax.jvp(lambda x: network(x, JAX), (batch.inputs,), (batch.slopes.inputs,))
        squares = (values - batch.targets) ** 2 + (slopes - batch.slopes.targets) ** 2
    # Under a plain mean square, a few extreme cosmologies would set the noise for all the rest.
    rows = jnp.mean(squares * batch.weights**2, axis=1) + 1e-14
    rows *= 1 / (scale := jax.lax.stop_gradient(jnp.mean(jnp.sqrt(rows)))) ** 2
    tail = rows * _OUTLIER ** (_LOSS_POWER - 2) * (_LOSS_POWER / 2)
    return scale * jnp.mean(rows ** (_LOSS_POWER / 2) + tail) ** (1 / _LOSS_POWER)


def _initial(table: Table, widths: tuple[int, ...], seed: int) -> list[Array]:
    rng = np.random.default_rng(seed)
    sizes = (table.inputs.shape[1], *widths)
    hidden = [rng.normal(0, 0.6 / n**0.5, (n, m)) for n, m in pairwise(sizes)]
    output = np.zeros((widths[-1], table.targets.shape[1]))
    # The first unit starts as the constant that carries the typical answer.
    for layer in hidden:
        layer[:, 0], layer[0, 0] = 0, 1
    output[0] = np.median(table.targets[:10000], axis=0)
    return [layer.astype(np.float32) for layer in (*hidden, output)]


def _network(layers: list[Array]) -> Network:
    return Network(tuple(layers[:-1]), layers[-1])


@partial(jax.jit, static_argnames="schedule")
def _advance(state: Any, table: Table, first_step: Array, schedule: Schedule) -> tuple[Any, Array]:
    """Take one refresh's worth of steps."""

    def step(state: Any, number: Array) -> tuple[Any, Array]:
        layers, optimisers = state
        # The rows are in random order, so a run of them is a fair batch.
        start = jax.random.randint(
            jax.random.key(number), (), 0, len(table.inputs) - schedule.batch + 1
        )
        batch = jax.tree.map(
            lambda x: jax.lax.dynamic_slice_in_dim(x, start, schedule.batch), table
        )
        loss, gradient = jax.value_and_grad(lambda x: _loss(_network(x), batch))(layers)
        progress = (number / schedule.steps).astype(loss.dtype)
        rate = schedule.rate * jnp.minimum(progress / 0.02, 1) * (1 - progress) ** 3
        optimisers = [o.observe(g) for o, g in zip(optimisers, gradient, strict=True)]
        moved = [
            layer - rate * (optimiser.direction() + schedule.decay * layer)
            for layer, optimiser in zip(layers, optimisers, strict=True)
        ]
        return (moved, optimisers), loss

    with jax.default_matmul_precision("highest"):
        steps = first_step + jnp.arange(_STEPS_PER_REFRESH)
        (layers, optimisers), losses = jax.lax.scan(step, state, steps)
        return (layers, [optimiser.refreshed() for optimiser in optimisers]), losses.mean()


def _prepared(table: Table, mean: Array | float, spread: Array, order: Array) -> Table:
    """Standardised, shuffled and in float32."""
    slopes = table.slopes and _prepared(table.slopes, 0.0, spread, order)
    table = table._replace(inputs=(table.inputs - mean) / spread, slopes=None)
    return jax.tree.map(lambda x: jnp.asarray(x[order], np.float32), table)._replace(slopes=slopes)


def _with_capped_directions(table: Table) -> Table:
    """Beside a wall the inputs can change so fast that a few slopes would rule every update."""
    if table.slopes is None:
        return table
    length = jnp.linalg.norm(table.slopes.inputs, axis=1, keepdims=True)
    cap = np.quantile(length, _FULL_DIRECTIONS).item()
    share = table.slopes.weights * cap / jnp.maximum(length, cap)
    inputs, targets = (x * share for x in table.slopes[:2])
    return table._replace(slopes=Table(inputs, targets, None))


def _run(state: Any, table: Table, schedule: Schedule, progress: Progress, share: float) -> Any:
    step, state = progress.load((0, state)) or (0, state)
    last = round(share * schedule.steps)
    with tqdm(desc=progress.stage, total=last, initial=int(step), mininterval=5) as bar:
        for step in range(bar.n, last, _STEPS_PER_REFRESH):
            state, loss = _advance(state, table, step, schedule)
            bar.set_postfix(loss=f"{loss:.2e}", refresh=False)
            bar.update(_STEPS_PER_REFRESH)
            if bar.n % _STEPS_PER_CHECKPOINT == 0:
                progress.save((bar.n, state))
    return state


def _standardised(network: Network, mean: Array, spread: Array) -> list[Array]:
    first, *rest = (np.asarray(layer, float) for layer in (*network.hidden, network.output))
    scaled = first * spread[:, None]
    scaled[0] += mean @ first
    return [layer.astype(np.float32) for layer in (scaled, *rest)]


def _fit(
    table: Table,
    schedule: Schedule,
    seed: int,
    progress: Progress,
    start: Network | None,
    share: float,
) -> Network:
    mean, spread = (f(table.inputs, axis=0, dtype=float) for f in (np.mean, np.std))
    spread += 1e-9
    mean[0], spread[0] = 0, 1  # the constant input
    layers = _standardised(start, mean, spread) if start else _initial(table, schedule.widths, seed)
    state = (layers, [Soap.start(jnp.asarray(layer)) for layer in layers])
    order = np.random.default_rng(seed).permutation(len(table.inputs))
    schedule = schedule._replace(batch=min(schedule.batch, len(order)))
    table = _with_capped_directions(_prepared(table, mean, spread, order))
    state = _run(state, table, schedule, progress, share)
    first, *rest = jax.device_get(state[0])
    first = first / spread[:, None]
    first[0] -= mean @ first
    return _network([first.astype(np.float32), *rest])


def fit(
    table: Callable[[], Table],
    schedule: Schedule,
    seed: int,
    progress: Progress,
    start: Network | None = None,
    share: float = 1.0,
) -> Network:
    """It takes that `share` of the steps. The table is made only if nothing is saved."""
    like = _network([np.zeros(())] * (len(schedule.widths) + 1))
    running = progress.then(f"{progress.stage}-steps", None)
    return progress.load_or_make(like, lambda: _fit(table(), schedule, seed, running, start, share))
