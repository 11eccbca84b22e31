"""What the solvers are asked, for the teacher.

CAMB gives every mode of many cosmologies. CLASS, on fewer, shows where it differs from CAMB.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from emu_pk._arrays import Array
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.axes import AcousticAxis
from emu_pk.reference.designs import EARLY_Z_MAX, HELD_OUT, cosmologies
from emu_pk.reference.inputs import Zone
from emu_pk.reference.regions import WIDE, is_solvable
from emu_pk.reference.request import Modes, Request
from emu_pk.reference.samples import pinned
from emu_pk.reference.sampling import BEYOND_WIDE, CORNERS, EVERYWHERE, WITHIN_WIDE, draw
from emu_pk.reference.solver import Solve
from emu_pk.reference.store import Store

AXIS = AcousticAxis(per_efold=2.0, low_per_efold=1.5, per_radian=1.4, damping=70.0)
U = np.array([float(f"{node:.6g}") for node in AXIS.nodes(0.004, 66000.0)])  # k r_drag
PIVOT = 5.6  # every solve has this redshift, first
_HIGHEST, _OVERLAP = 215.0, (5.0, 8.0)
_LATE, _EARLY = 6, 8  # redshifts in each solve
SEPARATION = 0.02  # the least from a held-out cosmology, between `scaled` ones
_FIRST_BATCH_OF_CORNERS = 50


class Batch(NamedTuple):
    rows: Array
    z: Array  # by cosmology


def spread_redshifts(count: int, each: int, low: float, high: float, seed: int) -> Array:
    """Stratified in ln(1 + z), with a few exactly at each end."""
    along = (np.arange(each) + np.random.default_rng(seed).random((count, each))) / each
    along = np.clip(along * 1.1 - 0.07, 0, 1)
    return (1 + low) * ((1 + high) / (1 + low)) ** along - 1


def _solvable(rows: Array, seed: int) -> Batch:
    rows = rows[np.asarray(is_solvable(Parameters.of(rows)))]
    late = spread_redshifts(len(rows), _LATE, 0.0, _OVERLAP[0], seed)
    early = spread_redshifts(len(rows), _EARLY, _OVERLAP[1], _HIGHEST, seed + 1)
    return Batch(rows, np.column_stack([np.full(len(rows), PIVOT), late, early]).round(4))


def scaled(p: Parameters) -> Array:
    """The parameters that are learnt, each in units of its range, on the last axis."""
    return np.stack([getattr(p, name) / (high - low) for name, (low, high) in WIDE.items()], -1)


@cache
def _held_out() -> KDTree:
    drawn = [p for design in HELD_OUT.values() for p in cosmologies(design)]
    corners = [point.params for sample in pinned().values() for point in sample("held-out")]
    return KDTree([scaled(p) for p in drawn + corners])


def _is_apart(p: Parameters) -> Array:
    """Some held-out cosmologies are vertices, which a draw can reach too."""
    return _held_out().query(scaled(p))[0] >= SEPARATION


def teaching_solves(store: Store) -> list[tuple[Parameters, Solve]]:
    return [(p, solve) for p, solve in store.everything() if _is_apart(p)]


def camb_batch(size: int, number: int) -> Batch:
    """One of an endless sequence. Three distinct masses cost most, and teach little more."""
    seed = 1300 + number
    if number < _FIRST_BATCH_OF_CORNERS:
        rows = draw(size, seed, distinct=0.16, options=0.45)
    else:
        rows = draw(size, seed, CORNERS, distinct=0.1, options=0.15, walls=0.6)
    rows, z = _solvable(rows, seed)
    is_apart = _is_apart(Parameters.of(rows))
    return Batch(rows[is_apart], z[is_apart])


def _requests(batch: Batch, bands: dict[Zone, Array]) -> list[Request]:
    requests = []
    for row, z in zip(batch.rows.tolist(), batch.z, strict=True):
        # Seven digits, so that the last bit of `exp` cannot change the cache key.
        p = Parameters(*(float(f"{value:.7g}") for value in row))
        scale = float(f"{acoustic_scale(p):.7g}")
        modes = [Modes(zone, u / scale) for zone, u in bands.items()]
        requests.append(Request(p, modes, np.sort(z), z_max=EARLY_Z_MAX))
    return requests


def _massless(count: int, seed: int, options: float) -> Batch:
    shares = BEYOND_WIDE | {name: share / 2 for name, share in WITHIN_WIDE.items()}
    rows = draw(count, seed, shares, options=options)
    rows[:, Parameters._fields.index("sum_mnu")] = 0
    return _solvable(rows, seed)


def light_beside_heavy(count: int, seed: int) -> Batch:
    """One state that is still fast at z = 5, and two equal ones, which share a hierarchy."""
    shares = {"survey": 5, "core": 3, "wide": 1}
    p = Parameters.of(draw(4 * count, seed, shares, distinct=0, options=0.15))
    lightest = 2e-4 * 100 ** np.random.default_rng(seed).random(4 * count)
    with np.errstate(divide="ignore"):
        share = (lightest / p.sum_mnu).round(4)
    rows = to_rows(p._replace(nu_r1=share, nu_r2=(1 - share) / 2))
    rows, z = _solvable(rows[p.sum_mnu > 0.06][:count], seed)
    fits = np.asarray(TRAINING_DOMAIN.contains(Parameters.of(rows)))  # three states into N_eff
    return Batch(rows[fits], z[fits])


@cache
def class_designs() -> dict[str, list[Request]]:
    """By what they teach. The store may hold more, and training reads that too."""
    gauge = _solvable(draw(560, 1004, EVERYWHERE, distinct=0.1, options=0.6), 1004)
    nodes = AcousticAxis(1.2, 1.2, 1.05, 65.0).nodes(0.02, 1000.0).round(5)
    return {
        "recombination": _requests(
            _massless(440, 1003, 0.65), {"acoustic": nodes[nodes < 45], "small": nodes[nodes >= 45]}
        ),
        "gauge": _requests(gauge, {"acoustic": U[(U > 0.02) & (U < 9)]}),
        "light": _requests(light_beside_heavy(96, 1007), {"acoustic": U[(U > 0.02) & (U < 9)]}),
        "heating": _requests(
            _massless(130, 1005, 0.75), {"tail": np.array([800.0, 2500, 6000, 12000, 21000, 34000])}
        ),
    }
