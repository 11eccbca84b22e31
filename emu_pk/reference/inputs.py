"""From a cosmology and a named precision level to CLASS inputs."""

from typing import Any, Literal

from emu_pk.cosmology.constants import FIXED_PHYSICS
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.vectors import Params, as_floats

Inputs = dict[str, Any]
# What converges a mode depends on its wavenumber, so each level has settings for three zones:
# up to about 0.5 /Mpc, up to 10 h/Mpc, and beyond.
Zone = Literal["acoustic", "small", "tail"]

_CONVERGED: Inputs = {
    "evolver": 0,
    # With the step cap lifted the tolerance sets the step: a third of the time, for 0.0005 %.
    "perturbations_integration_stepsize": 20,
    "tol_perturbations_integration": 1e-5,
    "perturbations_sampling_stepsize": 0.02,
    "background_Nloga": 8000,
    "l_max_g": 30,
    "l_max_pol_g": 20,
    "l_max_ur": 300,
    "ur_fluid_trigger_tau_over_tau_k": 900,
    "tight_coupling_trigger_tau_c_over_tau_h": 0.005,
    "start_small_k_at_tau_c_over_tau_h": 4e-4,
    "start_large_k_at_tau_h_over_tau_k": 0.03,
    "radiation_streaming_trigger_tau_over_tau_k": 240,
    "radiation_streaming_trigger_tau_c_over_tau": 100,
    "ncdm_fluid_approximation": 3,
    "tol_ncdm_synchronous": 1e-5,
    "tol_ncdm_bg": 1e-8,
}
_TIGHT_COUPLING = "tight_coupling_trigger_tau_c_over_tau_k"
_NEUTRINO_FLUID = "ncdm_fluid_trigger_tau_over_tau_k"
_CONVERGED_ZONES: dict[Zone, Inputs] = {
    "acoustic": _CONVERGED | {_TIGHT_COUPLING: 0.015, "l_max_ncdm": 100},
    # Silk damping erases what tight coupling gets wrong at high k.
    "small": _CONVERGED | {_TIGHT_COUPLING: 0.03, "l_max_ncdm": 200},
    "tail": _CONVERGED
    | {
        _TIGHT_COUPLING: 0.1,
        "l_max_ur": 500,
        "l_max_ncdm": 300,
        "ncdm_fluid_approximation": 2,
        _NEUTRINO_FLUID: 500,
    },
}
_HIGHER = _CONVERGED | {
    "perturbations_integration_stepsize": 0.5,
    "tol_perturbations_integration": 1e-6,
    "perturbations_sampling_stepsize": 0.01,
    "background_Nloga": 40000,
    "l_max_g": 50,
    "l_max_pol_g": 30,
    "l_max_ur": 700,
    "ur_fluid_trigger_tau_over_tau_k": 1400,
    "tol_ncdm_synchronous": 1e-6,
    _TIGHT_COUPLING: 0.008,
}
LEVELS: dict[str, dict[Zone, Inputs]] = {
    "converged": _CONVERGED_ZONES,
    # One level up, against which the reference floor is measured.
    "higher": {
        "acoustic": _HIGHER | {"l_max_ncdm": 200},
        "small": _HIGHER | {"l_max_ncdm": 400},
        "tail": _HIGHER
        | {
            _TIGHT_COUPLING: 0.03,
            "l_max_ncdm": 700,
            "ncdm_fluid_approximation": 2,
            _NEUTRINO_FLUID: 1300,
        },
    },
    # Truncating the neutrino hierarchy shifts both sides of a finite difference alike.
    "difference": _CONVERGED_ZONES | {"small": _CONVERGED_ZONES["small"] | {"l_max_ncdm": 100}},
}


def class_inputs(params: Params, level: str = "converged", zone: Zone = "small") -> Inputs:
    """Everything that CLASS needs except which wavenumbers and redshifts to solve for."""
    output = {"output": "mPk", "gauge": FIXED_PHYSICS["gauge"]}
    return output | physics_inputs(as_floats(params)) | LEVELS[level][zone]
