"""Marginalised errors for a galaxy survey, from any derivatives of the spectrum."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference import differences
from emu_pk.reference.request import Request
from emu_pk.reference.samples import FORECAST_FREE as FREE
from emu_pk.reference.samples import FORECAST_K as K
from emu_pk.reference.samples import FORECAST_Z as Z
from emu_pk.reference.samples import forecast_request
from emu_pk.reference.solver import Solve
from emu_pk.reference.thermal import thermal_history
from emu_pk.validation.truth import ln_power_slope

# Round numbers, of the size of a Stage IV spectroscopic survey's.
_VOLUME, _DENSITY = 8e9, 1e-3  # of each redshift bin, in Mpc/h
_BAO_ERROR = 0.006  # on each distance, across and along the line of sight
_BIAS_PRIOR = 0.02  # on each ln(bias)
_PRIORS = np.array(
    [*({"omega_b": 4e-4}.get(name, np.inf) for name in FREE), *[_BIAS_PRIOR] * len(Z)]
)


@cache
def _bao_information(fiducial: Parameters) -> Array:
    """From CLASS on both sides, so that only the spectrum's derivatives are compared."""

    def ln_distances(name: str, step: float) -> Array:
        with thermal_history(differences.shifted(fiducial, name, step)) as cosmo:
            return np.log(np.append(cosmo.angular_distance(Z), 1 / cosmo.Hubble(Z)) / cosmo.rs_drag)

    def slope(name: str) -> Array:
        if name in differences.EXACT:
            return np.zeros(2 * len(Z))
        return differences.parameter_stencil(fiducial, name).apply(partial(ln_distances, name))

    slopes = np.array([slope(name) for name in FREE])
    return slopes @ slopes.T / _BAO_ERROR**2


def marginalised_errors(fiducial: Parameters, power: Array, slope: Callable[[str], Array]) -> Array:
    """`power` and `slope(name)`, which is dlnP, are by `Z` and `K`."""
    by_bias = [np.outer(2 * row, np.ones_like(K)) for row in np.eye(len(Z))]
    derivatives = [np.broadcast_to(slope(name), power.shape) for name in FREE] + by_bias
    shot_noise = 1 / (_DENSITY * (1 + Z[:, None]) * power)  # the bias is sqrt(1 + z)
    modes = _VOLUME * (K / (2 * np.pi * (1 + shot_noise))) ** 2 * (K[1] - K[0])
    design = (np.array(derivatives) * np.sqrt(modes)).reshape(len(_PRIORS), -1)
    fisher = design @ design.T + np.diag(_PRIORS**-2)
    fisher[: len(FREE), : len(FREE)] += _bao_information(fiducial)
    return np.sqrt(np.diag(np.linalg.inv(fisher)))[: len(FREE)]


def class_errors(fiducial: Parameters, load: Callable[[Request], Solve]) -> Array:
    def power(p: Parameters) -> Array:
        return load(forecast_request(p)).field("cb")

    def slope(name: str) -> Array:
        return ln_power_slope(lambda p: np.log(power(p)), name, K, fiducial)

    return marginalised_errors(fiducial, power(fiducial), slope)
