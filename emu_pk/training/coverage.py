"""Filling the gaps in a sample: a network errs most where its inputs are far from any example's."""

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.training.target import inputs_of

_RIDGE = 1e-4  # of an input's variance: directions with less are not magnified further
_SHORTLIST = 10  # times the number wanted
_BATCH = 512


@jax.jit
@jax.vmap
def _inputs_today(row: Array) -> Array:
    return inputs_of(row, jnp.zeros(1)).growth(JAX)[0]


def _whitened(sample: Array, candidates: Array) -> list[Array]:
    """Both sets of inputs, such that the sample has unit variance in every direction."""
    both = [np.asarray(_inputs_today(rows), float) for rows in (sample, candidates)]
    both = [inputs[:, np.ptp(both[0], axis=0) > 0] for inputs in both]
    variances, directions = np.linalg.eigh(np.corrcoef(both[0].T))
    transform = directions / np.sqrt(variances + _RIDGE) / both[0].std(axis=0)[:, None]
    return [((inputs - both[0].mean(axis=0)) @ transform).astype(np.float32) for inputs in both]


def _squared_gaps(points: Array, others: Array) -> Array:
    """From each of `points` to the nearest of `others`."""
    halves = (others**2).sum(axis=1) / 2
    batches = np.split(points, range(_BATCH, len(points), _BATCH))
    nearest = np.concatenate([(batch @ others.T - halves).max(axis=1) for batch in batches])
    return (points**2).sum(axis=1) - 2 * nearest


def farthest_from(sample: Array, candidates: Array, count: int) -> Array:
    """The `count` candidates that, taken in turn, are farthest from the sample and each other."""
    known, points = _whitened(sample, candidates)
    gaps = _squared_gaps(points, known)
    shortlist = np.argsort(-gaps)[: _SHORTLIST * count]
    points, gaps, chosen = points[shortlist], gaps[shortlist], []
    for _ in range(count):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
    return candidates[shortlist[chosen]]
