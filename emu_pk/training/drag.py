"""The drag redshift, as a polynomial fitted to CLASS's thermal history."""

import logging

import jax
import numpy as np

from emu_pk.distances import drag_terms
from emu_pk.parameters import Array, Parameters
from emu_pk.reference.thermal import thermal_history
from emu_pk.reference.training_design import MASSIVE

log = logging.getLogger(__name__)


def fit_drag(count: int = 240) -> Array:
    cosmologies = MASSIVE.cosmologies(count)
    ln_redshifts = []
    for p in cosmologies:
        with thermal_history(p) as cosmo:
            ln_redshifts.append(np.log1p(cosmo.get_current_derived_parameters(["z_d"])["z_d"]))
    terms = np.asarray(jax.jit(jax.vmap(drag_terms))(Parameters.of(np.array(cosmologies))))
    coefficients = np.linalg.lstsq(terms, ln_redshifts)[0]
    log.info("drag redshift: largest error %.1e", np.abs(terms @ coefficients - ln_redshifts).max())
    return coefficients
