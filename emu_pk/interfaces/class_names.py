"""A CLASS input dictionary to a `Cosmology`, and back. Nothing in it is ever ignored."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from emu_pk import constants as c
from emu_pk.conversions import INPUT_NAMES, make_cosmology
from emu_pk.cosmology import Cosmology, Params, as_vector, unknown_name
from emu_pk.parameters import Parameters
from emu_pk.reference.inputs import physics_inputs

_RENAMED = {"ln_A_s_1e10": "ln10A_s", "ln10^{10}A_s": "ln10A_s", "w0_fld": "w0", "wa_fld": "wa"}
_FIXED: dict[str, float | str] = {
    "T_cmb": c.T_CMB, "z_reio": c.Z_REIO, "k_pivot": c.K_PIVOT, "alpha_s": 0.0,
    "cs2_fld": c.DARK_ENERGY_SOUND_SPEED_SQUARED, "Omega_Lambda": 0.0, "YHe": "BBN",
    "recombination": "HyRec", "use_ppf": "yes", "gauge": "synchronous",
    "fluid_equation_of_state": "CLP", "non_linear": "none", "non linear": "none",
}  # fmt: skip
_HINTS = {
    "tau_reio": f"reionization is fixed at z_reio = {c.Z_REIO}; remove it",
    "100*theta_s": "give h or H0 instead",
    "theta_s_100": "give h or H0 instead",
}
_NEUTRINO_KEYS = ("N_ncdm", "m_ncdm", "deg_ncdm", "T_ncdm", "N_ur", "N_eff")
# They choose what CLASS writes out, and change no spectrum.
_OUTPUT_KEYS = ("output", "P_k_max_h/Mpc", "P_k_max_1/Mpc", "z_pk", "z_max_pk")
_N_EFF_TOLERANCE = 2e-4  # N_ur is usually typed to four decimals
_KNOWN = (*INPUT_NAMES, *_RENAMED, *_FIXED, *_NEUTRINO_KEYS, *_OUTPUT_KEYS)


def to_class(params: Params) -> dict[str, Any]:
    """The physics alone. For converged precision too, see `reference.inputs.class_inputs`."""
    return physics_inputs(Parameters(*as_vector(params).tolist()))


def _numbers(value: Any) -> list[float]:
    return [float(x) for x in (value.split(",") if isinstance(value, str) else np.ravel(value))]


def _key_problem(key: str, value: Any) -> str | None:
    if key in _HINTS:
        return f"{key} is not supported: {_HINTS[key]}."
    if key not in _KNOWN:
        return unknown_name(key, _KNOWN, "key")
    if key not in _FIXED:
        return None
    fixed = _FIXED[key]
    if isinstance(fixed, str):
        same = str(value).lower() == fixed.lower()
    else:
        same = math.isclose(float(value), fixed, rel_tol=1e-5)
    return None if same else f"{key} = {value} is not supported: it is fixed at {fixed}."


def _neutrinos(inputs: Mapping[str, Any]) -> dict[str, float]:
    species = int(inputs.get("N_ncdm", 0))
    masses = _numbers(inputs.get("m_ncdm", []))
    copies = _numbers(inputs.get("deg_ncdm", [1] * species))
    if not len(masses) == len(copies) == species:
        raise ValueError(f"N_ncdm = {species} needs as many values of m_ncdm, and of deg_ncdm.")
    if not set(copies) <= {1, 2, 3} or sum(copies) > 3:
        raise ValueError(
            f"deg_ncdm = {copies} must be whole numbers, with at most 3 states in all."
        )
    if not np.allclose(_numbers(inputs.get("T_ncdm", [])), c.T_NCDM, rtol=1e-5):
        raise ValueError(
            f"T_ncdm = {inputs['T_ncdm']} is not supported: it is fixed at {c.T_NCDM}."
        )
    needed = c.N_EFF - sum(copies) * c.N_EFF_PER_STATE
    given = float(inputs.get("N_ur", inputs.get("N_eff", c.N_EFF)))  # CLASS's default
    if not abs(given - needed) <= _N_EFF_TOLERANCE:
        raise ValueError(
            f"N_ur = {given:g} makes N_eff {c.N_EFF + given - needed:.4f}, but it is fixed at "
            f"{c.N_EFF}. Set N_ur = {needed:.5f}."
        )
    states = sorted([*np.repeat(masses, np.array(copies, dtype=int)), 0.0, 0.0, 0.0][:3])
    if not (total := float(sum(states))):
        return {"sum_mnu": 0.0}
    return {"sum_mnu": total, "nu_r1": float(states[0] / total), "nu_r2": float(states[1] / total)}


def from_class(inputs: Mapping[str, Any]) -> Cosmology:
    """It also takes this package's own names, such as `sum_mnu` in place of `m_ncdm`."""
    problems = [problem for item in inputs.items() if (problem := _key_problem(*item))]
    if {"w0_fld", "wa_fld"} & set(inputs) and "Omega_Lambda" not in inputs:
        problems.append("CLASS uses w0_fld and wa_fld only with Omega_Lambda = 0; add that.")
    values: dict[str, Any] = {}
    for key, value in inputs.items():
        if (name := _RENAMED.get(key, key)) in values:
            problems.append(f"{name} is given twice, once as {key}.")
        elif name in INPUT_NAMES:
            values[name] = value if name == "neutrinos" else float(value)
    ours = {"sum_mnu", "nu_r1", "nu_r2", "neutrinos"} & set(inputs)
    if ours and (theirs := set(_NEUTRINO_KEYS) & set(inputs)):
        problems.append(f"Give {', '.join(sorted(ours))} or {', '.join(sorted(theirs))}, not both.")
    if problems:
        raise ValueError("\n".join(problems))
    return make_cosmology(**values, **({} if ours else _neutrinos(inputs)))
