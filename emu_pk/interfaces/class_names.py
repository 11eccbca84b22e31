"""A CLASS input dictionary to a `Cosmology`, and back. Nothing in it is ever ignored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emu_pk._arrays.inputs import require_bare
from emu_pk.conversions import make_cosmology
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.for_class import is_fixed_value, physics_inputs
from emu_pk.cosmology.names import spellings, unknown_name
from emu_pk.cosmology.parameters import INPUT_NAMES, MASS_FRACTIONS
from emu_pk.cosmology.vectors import Params, as_floats

_RENAMED = spellings("classy") | {"non linear": "non_linear"}  # an older spelling
_MASS_KEYS = ("N_ncdm", "m_ncdm", "deg_ncdm", "N_ur")
# They choose what CLASS writes out, and change no spectrum.
_OUTPUT_KEYS = ("output", "P_k_max_h/Mpc", "P_k_max_1/Mpc", "z_pk", "z_max_pk")
_N_EFF_TOLERANCE = 6e-5  # N_ur is usually typed to four decimals
_CLASS_DEFAULTS = {"N_eff": c.N_EFF, "T_cmb": c.T_CMB, "z_reio": c.Z_REIO, "alpha_s": 0.0}
KEYS = (*INPUT_NAMES, *_RENAMED, *c.FIXED_PHYSICS, *_MASS_KEYS, *_OUTPUT_KEYS)


def to_class(params: Params) -> dict[str, Any]:
    """The physics alone. For converged precision too, see `reference.inputs.class_inputs`."""
    return physics_inputs(as_floats(params))


def _numbers(value: Any) -> list[float]:
    return [float(x) for x in (value.split(",") if isinstance(value, str) else np.ravel(value))]


def _key_problem(key: str, value: Any) -> str | None:
    require_bare(key, value)
    if key not in KEYS:
        return unknown_name(key, KEYS, "key")
    name = _RENAMED.get(key, key)
    if name not in c.FIXED_PHYSICS or is_fixed_value(name, value):
        return None
    return f"{key} = {value} is not supported: it is fixed at {c.FIXED_PHYSICS[name]}."


def _radiation(inputs: Mapping[str, Any], states: float) -> dict[str, float]:
    temperature = inputs.get("T_ncdm", c.T_NCDM)
    carried = states * c.N_EFF_PER_STATE * (temperature / c.T_NCDM) ** 4
    # Unless it is given the total, CLASS adds the massive states to a default of N_EFF.
    total = float(inputs.get("N_eff", float(inputs.get("N_ur", c.N_EFF)) + carried))
    is_usual = "N_eff" not in inputs and abs(total - c.N_EFF) <= _N_EFF_TOLERANCE
    # In CLASS, the states do not cool where N_eff is low.
    needs_temperature = states and total < 3 * c.N_EFF_PER_STATE
    values = {"N_eff": c.N_EFF if is_usual else total}
    return values | {"T_ncdm": temperature} if needs_temperature else values


def _neutrinos(inputs: Mapping[str, Any]) -> dict[str, float]:
    species = float(inputs.get("N_ncdm", 0))
    masses = _numbers(inputs.get("m_ncdm", []))
    copies = _numbers(inputs.get("deg_ncdm", [1] * len(masses)))
    if not len(masses) == len(copies) == species:
        raise ValueError(f"N_ncdm = {species:g} needs as many values of m_ncdm, and of deg_ncdm.")
    if not set(copies) <= {1, 2, 3} or sum(copies) > 3:
        raise ValueError(
            f"deg_ncdm = {copies} must be whole numbers, with at most 3 states in all."
        )
    values = _radiation(inputs, sum(copies))
    states = sorted([*np.repeat(masses, np.array(copies, dtype=int)), 0.0, 0.0, 0.0][:3])
    if not (total := float(sum(states))):
        return values | {
            "sum_mnu": float(min(states))
        }  # negative, and so refused, if masses cancel
    nu_r1, nu_r2 = (float(mass / total) for mass in states[:2])
    return values | {"sum_mnu": total, "nu_r1": nu_r1, "nu_r2": nu_r2}


def in_our_names(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `make_cosmology`."""
    problems = [problem for item in inputs.items() if (problem := _key_problem(*item))]
    if {"w0_fld", "wa_fld"} & set(inputs) and "Omega_Lambda" not in inputs:
        problems.append("CLASS uses w0_fld and wa_fld only with Omega_Lambda = 0; add that.")
    renamed: dict[str, Any] = {}
    for key, value in inputs.items():
        if (name := _RENAMED.get(key, key)) in renamed:
            problems.append(f"{name} is given twice, once as {key}.")
        renamed[name] = value
    if {"N_eff", "N_ur"} <= set(renamed):
        problems.append("Give the total, Neff or N_eff, or its massless part, N_ur; not both.")
    ours = {"sum_mnu", "neutrinos", *MASS_FRACTIONS} & set(inputs)
    if ours and (theirs := set(_MASS_KEYS) & set(inputs)):
        problems.append(f"Give {', '.join(sorted(ours))} or {', '.join(sorted(theirs))}, not both.")
    if len(temperatures := set(_numbers(renamed.get("T_ncdm", [])))) > 1:
        problems.append(f"T_ncdm = {renamed['T_ncdm']}, but the states must share one temperature.")
    if problems:
        raise ValueError("\n".join(problems))
    renamed |= {"T_ncdm": temperatures.pop()} if temperatures else {}
    if str(renamed.get("YHe")).upper() == "BBN":
        del renamed["YHe"]
    values = {
        n: v if n == "neutrinos" else float(v) for n, v in renamed.items() if n in INPUT_NAMES
    }
    values |= {} if ours else _neutrinos(renamed)
    usual = dict(_CLASS_DEFAULTS)
    if values.get("N_eff", c.N_EFF) >= 3 * c.N_EFF_PER_STATE:
        usual["T_ncdm"] = c.T_NCDM
    if "tau_reio" in values:  # so that giving both is still refused
        del usual["z_reio"]
    return {
        name: value for name, value in values.items() if name not in usual or value != usual[name]
    }


def from_class(inputs: Mapping[str, Any]) -> Cosmology:
    """It also takes this package's own names, such as `sum_mnu` in place of `m_ncdm`.

    An optional parameter that has its standard value is left out.
    """
    return make_cosmology(**in_our_names(inputs))
