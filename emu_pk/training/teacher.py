"""The teacher: the physical approximation plus the fitted residuals. Accurate, but slow."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.interpolate import make_interp_spline

from emu_pk._arrays import Array
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import (
    MASSIVE,
    MASSLESS,
    REDSHIFTS,
    Band,
    Family,
    TrainingDesign,
)
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.residual import (
    Piece,
    blank_pieces,
    fit_residual,
    massive_points,
    massless_points,
    predict_residual,
)

_BATCH = 128
_TRAINING_LN_A = -np.log1p(REDSHIFTS)


def spline_matrix(nodes: Array, points: Array, degree: int = 7, derivative: int = 0) -> Array:
    """Takes values at `nodes` to their interpolating spline at `points`."""
    order = np.argsort(nodes)
    return make_interp_spline(nodes[order], np.eye(len(nodes))[order], degree)(points, derivative)


def family_nodes(family: Family) -> Array:
    return np.concatenate([band.u for band in family.bands])


def resampling(family: Family, u: Array) -> Array:
    """From a family's nodes to `u`. Past the ends, residuals are taken to be constant."""
    nodes = family_nodes(family)
    inside = np.clip(u, nodes[0], 1.3 * nodes[-1])
    return spline_matrix(family.axis.position(nodes), family.axis.position(inside), degree=5)


def in_batches[Tree](function: Callable[..., Tree], *arrays: Array, size: int = _BATCH) -> Tree:
    """`function` over equal batches of rows, so that it compiles once."""
    count = len(arrays[0])
    results = [
        jax.device_get(
            function(*(array[np.arange(start, start + size) % count] for array in arrays))
        )
        for start in range(0, count, size)
    ]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


@jax.jit
def _approximate_rows(rows: Array, k: Array) -> Array:
    p = Parameters.of(rows)
    return jax.vmap(approximate)(p, jnp.stack(p.masses, axis=1) > 0, k)


def _band_residuals(store: Store, family: Family, band: Band) -> Array:
    """CLASS less the approximation, by cosmology, quantity (cold, ratio), redshift and node."""
    requests = family.requests(band)
    rows = np.array([request.params for request in requests])
    p = Parameters.of(rows)
    k = band.u / (acoustic_scale(p) * p.h)[:, None]
    to_training = spline_matrix(LN_A, _TRAINING_LN_A)
    # Columns go in eights, so that every band shares one compiled function.
    columns = np.resize(np.arange(len(band.u)), (-(-len(band.u) // 8), 8))
    parts = [in_batches(_approximate_rows, rows, k[:, eight]) for eight in columns]
    residuals = -to_training @ np.concatenate(parts, axis=-1)[..., : len(band.u)]
    for residual, wavenumbers, request in zip(residuals, k, requests, strict=True):
        solve = store.load(request)
        cold, total = (
            reduced_spectrum(solve.field(f), solve.k, request.params) for f in ("cb", "m")
        )
        absent = len(band.u) - len(solve.k)
        residual[..., absent:] += np.stack([cold, total - cold])
        if absent:
            residual[..., :absent] = _below_first_mode(residual, wavenumbers, absent)
    return residuals


def _below_first_mode(residual: Array, k: Array, absent: int) -> Array:
    """A curved universe lacks the lowest nodes. Outside the horizon, residuals go as k^2."""
    first, second = residual[..., absent, None], residual[..., absent + 1, None]
    along = (k[:absent] ** 2 - k[absent] ** 2) / (k[absent + 1] ** 2 - k[absent] ** 2)
    return first + (second - first) * along


class Teacher(NamedTuple):
    massless: list[Piece]
    massive: list[Piece]
    ratio: list[Piece]

    def residuals(self, p: Parameters, counted: Array, u: Array) -> Array:
        """By cosmology, quantity (cold, ratio), training redshift and `u`."""
        from_massless, from_massive = resampling(MASSLESS, u).T, resampling(MASSIVE, u).T
        cold = predict_residual(self.massless, massless_points(p)) @ from_massless
        cold += predict_residual(self.massive, massive_points(p)) @ from_massive
        ratio = predict_residual(self.ratio, massive_points(p, counted)) @ from_massive
        return jnp.stack([cold, ratio], axis=1)


BLANK_TEACHER = Teacher(*map(blank_pieces, (MASSLESS, MASSIVE, MASSIVE)))


def _cosmologies(family: Family) -> Parameters:
    return Parameters.of(np.array(family.cosmologies(family.bands[0].size)))


def fit_teacher(store: Store, design: TrainingDesign) -> Teacher:
    light, heavy = design
    bands = [_band_residuals(store, light, band)[:, 0] for band in light.bands]
    massless = fit_residual("massless", light, massless_points(_cosmologies(light)), bands)

    p = _cosmologies(heavy)
    known = predict_residual(massless, massless_points(p))
    both = [_band_residuals(store, heavy, band) for band in heavy.bands]
    added = [
        values[:, 0] - np.asarray(known[: band.size] @ resampling(light, band.u).T)
        for band, values in zip(heavy.bands, both, strict=True)
    ]
    counted = np.stack(p.masses, axis=1) > 0
    return Teacher(
        massless,
        fit_residual("massive", heavy, massive_points(p), added),
        fit_residual("ratio", heavy, massive_points(p, counted), [band[:, 1] for band in both]),
    )
