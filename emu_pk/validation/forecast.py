"""Marginalised errors for a galaxy survey, from the emulator's derivatives and from CLASS's."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from emu_pk.constants import K_PIVOT
from emu_pk.parameters import NAMES, Array
from emu_pk.reference import differences
from emu_pk.reference.catalogue import FORECAST_FIDUCIAL as FIDUCIAL
from emu_pk.reference.catalogue import FORECAST_K as K
from emu_pk.reference.catalogue import FORECAST_Z as Z
from emu_pk.reference.catalogue import forecast_request
from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve
from emu_pk.reference.thermal import thermal_history
from emu_pk.validation.metrics import Error
from emu_pk.validation.scoring import Score, Scorer, score_each

_FREE = NAMES[:8]
_VOLUME, _DENSITY = 8e9, 1e-3  # of each redshift bin, in Mpc/h
_BAO_ERROR = 0.006  # on each distance, across and along the line of sight
_PRIORS = np.array([4e-4, *[np.inf] * 7, *[0.02] * len(Z)])  # on omega_b, and on each ln(bias)


@cache
def _bao_information() -> Array:
    """From CLASS on both sides, so that only the spectrum's derivatives are compared."""

    def ln_distances(name: str, step: float) -> Array:
        with thermal_history(differences.shifted(FIDUCIAL, name, step)) as cosmo:
            return np.log(np.append(cosmo.angular_distance(Z), 1 / cosmo.Hubble(Z)) / cosmo.rs_drag)

    stencils = {name: differences.parameter_stencil(FIDUCIAL, name) for name in _FREE}
    slopes = np.array([stencil.apply(partial(ln_distances, n)) for n, stencil in stencils.items()])
    return slopes @ slopes.T / _BAO_ERROR**2


def _marginalised_errors(power: Array, derivatives: list[Array]) -> Array:
    by_bias = [np.outer(2 * row, np.ones_like(K)) for row in np.eye(len(Z))]
    shot_noise = 1 / (_DENSITY * (1 + Z[:, None]) * power)  # the bias is sqrt(1 + z)
    modes = _VOLUME * (K / (2 * np.pi * (1 + shot_noise))) ** 2 * (K[1] - K[0])
    design = (np.array(derivatives + by_bias) * np.sqrt(modes)).reshape(len(_PRIORS), -1)
    fisher = design @ design.T + np.diag(_PRIORS**-2)
    fisher[: len(_FREE), : len(_FREE)] += _bao_information()
    return np.sqrt(np.diag(np.linalg.inv(fisher)))[: len(_FREE)]


def class_errors(load: Callable[[Request], Solve]) -> Array:
    power = load(forecast_request(FIDUCIAL)).field("cb")
    exact = {"ln10A_s": np.ones_like(power), "n_s": np.log(K * FIDUCIAL.h / K_PIVOT) + 0 * power}

    def difference(name: str) -> Array:
        return differences.parameter_stencil(FIDUCIAL, name).apply(
            lambda step: np.log(
                load(forecast_request(differences.shifted(FIDUCIAL, name, step))).field("cb")
            )
        )

    return _marginalised_errors(
        power, [exact[name] if name in exact else difference(name) for name in _FREE]
    )


def forecast_scores(scorer: Scorer) -> list[Score]:
    """The largest fractional difference between the two sets of errors."""
    subject = scorer.subject

    def error_of(p: object) -> Error:
        derivatives = [
            np.array([subject.derivative("cb", name, K, z, FIDUCIAL) for z in Z]) for name in _FREE
        ]
        errors = _marginalised_errors(subject.power("cb", K, Z, FIDUCIAL), derivatives)
        return Error(100 * float(np.abs(errors / class_errors(scorer.load) - 1).max()))

    return score_each([FIDUCIAL], error_of)
