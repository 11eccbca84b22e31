"""What CLASS adds to the physical approximation, fitted to one family of training solves.

The features' scales only bring each to about unit spread: the length scales are then fitted.
"""

import logging
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.training_design import Family
from emu_pk.training.gaussian_process import (
    GaussianProcess,
    Hyperparameters,
    Points,
    condition,
    tune,
)

log = logging.getLogger(__name__)

# Below the first, curved universes lack modes; below the second, dark energy clusters.
_LOW_SPLITS = {"first modes": 0.07, "horizon": 0.5}
_ANCHOR_NODES = 6  # about one acoustic period
_FRACTION_REDSHIFTS = np.array([0.0, 1.0, 5.0, 60.0, 1000.0])
_LIGHT_MASS = 0.004  # eV: the response is smooth in ln(mass + this)
# A kernel summed over states costs more, so these take only the first of `_amplitudes`.
_MASSIVE_TERMS, _RATIO_TERMS = 6, 4


def _shared_features(p: Parameters) -> tuple[list[Array], Array]:
    """Features of about unit spread, and the dark-energy fractions among them."""
    background = Background(p, JAX)
    a = 1 / (1 + _FRACTION_REDSHIFTS[:, None])
    matter = jnp.asarray(background.matter_and_radiation(a))
    fractions = background.dark_energy(a) / (matter + background.dark_energy(a))
    features: list[Array] = [
        jnp.log(p.omega_b / 0.022) / 0.15,
        jnp.log((p.omega_b + p.omega_cdm) / 0.17) / 0.4,
        background.curvature(1.0) / matter[0] / 0.3,
        jnp.asarray(p.w0 + 1) / 0.7,
        jnp.asarray(p.w0 + p.wa + 0.5) / 0.5,
        jnp.arcsinh(background.dark_energy(1.0) / matter[0]) / 0.7,
        *(fractions[1:] / np.array([0.2, 0.15, 0.1, 0.1])[:, None]),
        # The fractions level off where dark energy rules, but its effect keeps growing.
        *jnp.log1p(-fractions[2:4]),
    ]
    return features, fractions


def _amplitudes(fractions: Array) -> Array:
    """The kernel's terms, by cosmology: one for the densities alone, one for everything, and the
    rest for where dark energy matters."""
    today, at_1, at_5, at_60, at_1000 = fractions
    ones, ruling = jnp.ones_like(today), at_5**4 / jnp.sqrt(1 - at_5)
    # Where it arrives suddenly, CLASS's growth is rough near k = 0.05 h/Mpc.
    sudden = (today - at_1) ** 6
    return jnp.stack([ones, ones, at_60, ruling, at_1000**3, sudden, at_5, at_1000], axis=1)


def massless_points(p: Parameters) -> Points:
    features, fractions = _shared_features(p)
    ones = jnp.ones((np.size(p.h), 1))
    return Points(jnp.stack(features, axis=1), _amplitudes(fractions), ones, ones)


def massive_points(p: Parameters, counted: Array | None = None) -> Points:
    """A sum over states, each weighted by its mass, so that no mass means no residual.

    With `counted`, the points are for ln(P_m / P_cb), to which a light state adds its energy.
    """
    features, fractions = _shared_features(p)
    masses = jnp.stack(p.masses, axis=1)
    weights = masses if counted is None else counted * (masses + _LIGHT_MASS)
    terms = _MASSIVE_TERMS if counted is None else _RATIO_TERMS
    return Points(
        features=jnp.stack([*features, p.sum_mnu / 0.2], axis=1),
        amplitudes=_amplitudes(fractions)[:, :terms],
        states=jnp.log(masses + _LIGHT_MASS) + 2 * masses,
        state_weights=weights / jnp.asarray(p.omega_b + p.omega_cdm)[:, None],
    )


class Piece(NamedTuple):
    """A run of nodes: its values at the top redshift, and their change from there."""

    top: GaussianProcess
    change: GaussianProcess
    offset: Array


def blank_pieces(family: Family) -> list[Piece]:
    """The structure that `fit_residual` returns, to load a saved one into."""
    blank = np.zeros(())
    process = GaussianProcess(Hyperparameters(*[blank] * 4), Points(*[blank] * 4), blank, blank)
    return [Piece(process, process, blank)] * (len(_LOW_SPLITS) + len(family.bands))


def _anchor(values: Array) -> Array:
    return values[..., -_ANCHOR_NODES:].mean(axis=-1, keepdims=True)


def _fit_outputs(points: Points, y: Array, name: str) -> GaussianProcess:
    active = np.ones((points.amplitudes.shape[1], points.features.shape[1]), dtype=bool)
    active[0, 2:12] = False
    process = condition(tune(points, y, active), points, y)
    worst = 100 * np.abs(process.leave_one_out).max(axis=1)
    log.info(
        "%-44s %4d solves; left-out error %.4f / %.4f / %.4f %% (median / 90th / max)",
        *(name, len(y), *np.quantile(worst, [0.5, 0.9, 1])),
    )
    return process


def fit_residual(name: str, family: Family, points: Points, bands: list[Array]) -> list[Piece]:
    """`bands` holds the residual by cosmology, redshift and node. Later bands have fewer rows."""
    splits = np.searchsorted(family.bands[0].u, list(_LOW_SPLITS.values()))
    runs: dict[str, Array] = dict(
        zip([*_LOW_SPLITS, "acoustic"], np.split(bands[0], splits, axis=-1), strict=True)
    )
    # A dear band learns only its step from the band below, which many more solves have pinned.
    for band, values, below in zip(family.bands[1:], bands[1:], bands, strict=False):
        runs[band.zone] = values - _anchor(below[: len(values)])
    pieces = []
    for zone, values in runs.items():
        top, subset = values[:, -1], points.head(len(values))
        change = (values[:, :-1] - top[:, None]).reshape(len(values), -1)
        offset = np.zeros(top.shape[1]) if points.states.shape[1] > 1 else top.mean(axis=0)
        pieces.append(
            Piece(
                _fit_outputs(subset, top - offset, f"{name}, {zone} band, top redshift"),
                _fit_outputs(subset, change, f"{name}, {zone} band, change"),
                offset,
            )
        )
    return pieces


@jax.jit
def predict_residual(pieces: list[Piece], points: Points) -> Array:
    """By cosmology, training redshift and node."""
    runs: list[Array] = []
    for piece in pieces:
        top = (piece.top.predict(points) + piece.offset)[:, None]
        change = piece.change.predict(points).reshape(len(top), -1, top.shape[-1])
        values = jnp.concatenate([top + change, top], axis=1)
        runs.append(values + _anchor(runs[-1]) if len(runs) > len(_LOW_SPLITS) else values)
    return jnp.concatenate(runs, axis=-1)
