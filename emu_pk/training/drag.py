"""The drag redshift, as a polynomial fitted to CLASS's thermal history."""

import logging

import jax
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.distances import drag_terms
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.thermal import thermal_history
from emu_pk.reference.training_design import MASSIVE
from emu_pk.training.target import DOMAIN

log = logging.getLogger(__name__)


def fit_drag(count: int) -> Array:
    cosmologies = MASSIVE.cosmologies(count)
    ln_redshifts = []
    for p in cosmologies:
        with thermal_history(p) as cosmo:
            ln_redshifts.append(np.log1p(cosmo.get_current_derived_parameters(["z_d"])["z_d"]))
    p = Parameters.of(np.array(cosmologies))
    terms = np.asarray(jax.jit(jax.vmap(lambda p: drag_terms(p, JAX)))(p))
    # The terms cannot follow the most early dark energy, which would spoil the fit for the rest.
    weights = 1 / (0.1 + np.abs(np.asarray(DOMAIN.dark_energy_today_and_early(p)[1])))
    coefficients = np.linalg.lstsq(terms * weights[:, None], ln_redshifts * weights)[0]
    log.info("drag redshift: largest error %.1e", np.abs(terms @ coefficients - ln_redshifts).max())
    return coefficients
