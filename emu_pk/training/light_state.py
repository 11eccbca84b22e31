"""A few more units in the growth network's last layer, for a light neutrino beside heavy ones.

Such a state is still fast at z = 5, which moves P_m near the horizon. The lessons hold too few of
them. These units feed only ln(P_m / P_cb), and are fitted with all else held still.
"""

from functools import partial

import jax
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk._arrays.namespace import NUMPY
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.features import prepare
from emu_pk.linear.network import LINEAR_UNITS, Network
from emu_pk.reference.regions import REGIONS
from emu_pk.reference.sampling import CORNERS, FIDUCIALS, draw
from emu_pk.reference.training_design import light_beside_heavy, spread_redshifts
from emu_pk.training.examples import LATE, label
from emu_pk.training.fitting import Schedule, Table, fit
from emu_pk.training.importance import importance
from emu_pk.training.progress import Progress
from emu_pk.training.resampling import in_batches
from emu_pk.training.target import AXES
from emu_pk.training.teacher import Teacher

SCHEDULE = Schedule((LINEAR_UNITS + 10,), steps=100_000, batch=256)
COSMOLOGIES, _SEED = 2500, 1700


@jax.jit
@jax.vmap
def _inputs(row: Array, z: Array) -> tuple[Array, Array]:
    f = prepare(row, z, JAX)
    return f.growth(JAX), f.counted


def _features(growth: Network, inputs: Array) -> Array:
    return growth._replace(hidden=growth.hidden[:-1]).last_layer(inputs, NUMPY)


def _with_constant(growth: Network) -> Array:
    """The matrix that puts first the mixture of the features that is nearest to 1."""
    rows = draw(2048, _SEED + 4)
    inputs, _ = in_batches(_inputs, rows, spread_redshifts(len(rows), LATE, 0, AXES.handover[1], 0))
    features = np.concatenate(_features(growth, inputs))
    mixture = np.linalg.lstsq(features, np.ones(len(features)))[0]
    return np.column_stack([mixture, np.eye(len(mixture))])


def _table(teacher: Teacher, growth: Network, count: int) -> Table:
    """What the network misses where there is such a state; and zero for other cosmologies."""
    light = light_beside_heavy(count, _SEED).rows
    others = [draw(2 * count, _SEED + 1), draw(count, _SEED + 2, FIDUCIALS, distinct=0)]
    rows = np.concatenate([light, *others, draw(count, _SEED + 3, CORNERS, walls=0.6)])
    z = spread_redshifts(len(rows), LATE, 0.0, AXES.handover[1], _SEED)
    inputs, counted = in_batches(_inputs, rows, z)
    with_early = np.pad(z[: len(light)], ((0, 0), (0, 1)), "edge")
    taught = in_batches(partial(label, teacher), light, with_early).growth
    nodes = AXES.growth.nodes
    missed = np.zeros((*z.shape, nodes))
    missed[: len(light)] = (taught - growth(inputs[: len(light)]))[..., nodes:]

    p = Parameters.of(rows)
    masses = np.array(p.masses)
    is_like_them = (np.where(masses > 0, masses, 1).min(axis=0) < 0.02) & (p.sum_mnu > 0.12)
    share = np.where(np.arange(len(rows)) < len(light), 1, np.where(is_like_them, 0.2, 1))
    share *= np.where(REGIONS["survey"].contains(p), 2, 1)
    by_k = importance(rows, np.exp(AXES.growth.ln_k(np.arange(nodes)))) ** 0.5 * share[:, None]
    parts = (
        _features(growth, inputs) @ _with_constant(growth),
        missed,
        by_k[:, None] * counted[..., None],
    )
    return Table(*(x.reshape(-1, x.shape[-1]) for x in parts))


def _joined(growth: Network, added: Network) -> Network:
    """The activation less its mirror image is twice a line, so two units make a linear one."""
    hidden, output = _with_constant(growth) @ added.hidden[0], np.array(added.output)
    output[:LINEAR_UNITS] /= 2
    hidden = np.hstack([growth.hidden[-1], hidden, -hidden[:, :LINEAR_UNITS]])
    output = np.vstack([output, -output[:LINEAR_UNITS]])
    return Network(
        (*growth.hidden[:-1], hidden),
        np.vstack([growth.output, np.hstack([np.zeros_like(output), output])]),
    )


def with_light_state(
    teacher: Teacher, growth: Network, count: int, schedule: Schedule, progress: Progress
) -> Network:
    table = partial(_table, teacher, growth, count)
    return _joined(growth, fit(table, schedule, 0, progress))
