"""CLASS's background and thermal history, which take a moment and so are never stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from emu_pk.cosmology.constants import SPEED_OF_LIGHT
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.solver import require_classy

BACKGROUND_Z = np.array([0.01, 0.5, 1.0, 2.0, 5.0, 1100.0])
MATTER_Z = np.array([0.0, 0.5, 1.0, 2.0, 5.0])


@contextmanager
def thermal_history(p: Parameters, reionized: bool = True) -> Iterator[Any]:
    """A `classy.Class` that has computed no perturbations."""
    require_classy()
    from classy import Class

    inputs = physics_inputs(p) | {"tol_ncdm_bg": 1e-8, "tol_background_integration": 1e-12}
    if not reionized:
        del inputs["z_reio"]
        inputs["reio_parametrization"] = "reio_none"
    cosmo = Class()
    cosmo.set(inputs)
    try:
        cosmo.compute(["thermodynamics"])
        yield cosmo
    finally:
        cosmo.struct_cleanup()


@cache
def background(p: Parameters) -> dict[str, Any]:
    """By the names of the emulator's methods."""
    with thermal_history(p) as cosmo:
        return {
            "hubble": cosmo.Hubble(BACKGROUND_Z) * SPEED_OF_LIGHT,
            "comoving_distance": cosmo.comoving_distance(BACKGROUND_Z),
            "angular_diameter_distance": cosmo.angular_distance(BACKGROUND_Z),
            "Omega_m": cosmo.Om_m(MATTER_Z),
            "r_drag": cosmo.rs_drag,
            **cosmo.get_current_derived_parameters(["age", "z_d"]),
        }


@cache
def last_scattering(p: Parameters) -> dict[str, float]:
    """CLASS counts the optical depth of reionization towards z_star, so here it has none."""
    with thermal_history(p, reionized=False) as cosmo:
        found = cosmo.get_current_derived_parameters(["z_star", "rs_star", "ra_star", "z_rec"])
    return {
        "z_star": found["z_star"],
        "z_rec": found["z_rec"],
        "r_star": found["rs_star"],
        "theta_star": found["rs_star"] / found["ra_star"],
    }
