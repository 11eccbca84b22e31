"""CAMB's input, as `camb.set_params` takes it, with CAMB 2.1.0's meanings and defaults."""

import re
from typing import Any

from emu_pk._arrays import Real
from emu_pk._arrays.inputs import unwrapped
from emu_pk._arrays.namespace import namespace_for
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.errors import Unphysical
from emu_pk.cosmology.names import unknown_choice, unknown_name
from emu_pk.cosmology.neutrinos import lightest_mass
from emu_pk.derived import bbn
from emu_pk.interfaces.codes.code import (
    Code,
    Inputs,
    Nonlinear,
    checked,
    is_number,
    not_supported,
    number,
    raise_any,
    slot_of,
    stands_at,
)

# What Cobaya's `camb` renames.
_SPELLINGS = {"omegabh2": "ombh2", "omegach2": "omch2", "omegak": "omk", "omegal": "omega_de"}
_SPELLINGS |= {"yhe": "YHe", "yheused": "YHe", "YpBBN": "Y_p"}
_OURS = {
    "ombh2": "omega_b", "omch2": "omega_cdm", "omk": "Omega_k", "H0": "H0", "ns": "n_s",
    "As": "A_s", "sigma8": "sigma8", "nrun": "alpha_s", "w": "w0", "wa": "wa", "nnu": "N_eff",
    "TCMB": "T_cmb", "YHe": "YHe", "tau": "tau_reio", "zrei": "z_reio", "mnu": "sum_mnu",
    "cosmomc_theta": "theta_MC", "thetastar": "theta_star",
}  # fmt: skip
_DEFAULTS = {"omega_b": 0.022, "omega_cdm": 0.12, "n_s": 0.96, "A_s": 2e-9, "z_reio": 10.0}
_DEFAULTS |= {"sum_mnu": 0.06, "N_eff": c.N_EFF}
FIXED: dict[str, float | str] = {
    **dict.fromkeys(("meffsterile", "omwdmh2", "nrunrun", "use_tabulated_w"), 0),
    "pivot_scalar": c.K_PIVOT,
    "deltazrei": 0.5,
    "recombination_model": "Recfast",
    "reionization_model": "TanhReionization",
    "initial_power_model": "InitialPowerLaw",
    "non_linear_model": "Halofit",
    "scalar_initial_condition": "initial_adiabatic",
}
PHYSICS = (
    *_OURS, *FIXED, "num_massive_neutrinos", "neutrino_hierarchy", "standard_neutrino_neff",
    "bbn_predictor", "theta_H0_range", "dark_energy_model", "cs2", "halofit_version",
    "HMCode_logT_AGN",
)  # fmt: skip
# They set CAMB's precision, or what only its other outputs and other halo models depend on.
_IDLE = re.compile(
    r"\w*Boost|(Accuracy|Transfer|SourceTerms)\.\w+|[wW]ant\w+|Do(Lensing|LateRadTruncation)"
    r"|k_?max|k_per_logint|k_eta_fac|redshifts|z_outputs|silent|[nN]on[lL]inear|lmax|m(in|ax)_l\w*"
    r"|max_(eta_k\w*|zrei)|lens_\w+|accurate_massive_neutrino\w+|MassiveNuMethod|Log_lvalues|Alens"
    r"|r|nt|ntrun|pivot_tensor|parameterization|HMCode_(A_baryon|eta_baryon|wiggle_max_fnu)"
    r"|use_cl_spline_template|Min_kh_nonlinear|m_wdm"
)
_HIERARCHIES = ("normal", "inverted", "degenerate")  # CAMB also takes their numbers, from 1
_SOLAR, _ATMOSPHERIC = 7.54e-5, 2.46e-3  # CAMB's splittings, in eV^2
_IS_FLUID = {"fluid": True, "DarkEnergyFluid": True, "ppf": False, "DarkEnergyPPF": False}
_DEFAULT_BBN = "PRIMAT_Yp_DH_ErrorMC_2024.dat"


def _hierarchy(inputs: Inputs) -> str:
    chosen = inputs.get("neutrino_hierarchy", "degenerate")
    return str(dict(enumerate(_HIERARCHIES, 1)).get(chosen, chosen))


def _split(inputs: Inputs, total: Real) -> tuple[Real, Real, Real]:
    """How many states have mass, `nu_r1` and `nu_r2`.

    In an ordering, CAMB gives the two close states their mean mass. Below its least sum, the
    lightest ones have none.
    """
    xp, hierarchy = namespace_for(total), _hierarchy(inputs)
    if hierarchy == "degenerate":
        states = int(inputs.get("num_massive_neutrinos", 1))
        return states, (states == 3) / 3, (states > 1) / max(states, 1)
    if hierarchy == "normal":
        is_whole = total > 0.0601
        total = xp.maximum(total, 0.0601)
        heavy = xp.sqrt(lightest_mass(total, _SOLAR, _ATMOSPHERIC) ** 2 + _ATMOSPHERIC)
        light = xp.where(is_whole, (1 - heavy / total) / 2, 0.0)
        return xp.where(is_whole, 3, 1), light, light
    splittings = (_ATMOSPHERIC, _ATMOSPHERIC + _SOLAR)
    least = sum(each**0.5 for each in splittings) + 1e-4
    is_whole, total = total > least, xp.maximum(total, least)
    light = xp.where(is_whole, lightest_mass(total, *splittings) / total, 0.0)
    return xp.where(is_whole, 3, 2), light, (1 - light) / 2


def _neutrinos(inputs: Inputs, values: Inputs) -> dict[str, Real]:
    """Each massive state has a third of the standard N_eff, or less if that would not fit."""
    states, nu_r1, nu_r2 = _split(inputs, values["sum_mnu"])
    xp = namespace_for(states, values["N_eff"])
    third = number("standard_neutrino_neff", inputs.get("standard_neutrino_neff", c.N_EFF)) / 3
    share = xp.minimum(third, values["N_eff"] / xp.maximum(states, 1))
    found = {"nu_r1": nu_r1, "nu_r2": nu_r2, "T_ncdm": (4 / 11) ** (1 / 3) * share**0.25}
    return {name: unwrapped(value) for name, value in found.items()}


def abundance(element: str, inputs: Inputs, omega_b: Real, n_eff: Real, T_cmb: Real) -> Real:
    extra = n_eff - inputs.get("standard_neutrino_neff", c.N_EFF)
    table = inputs.get("bbn_predictor") or _DEFAULT_BBN
    return unwrapped(bbn.abundance("camb", element, table, omega_b * (c.T_CMB / T_cmb) ** 3, extra))


def has_fluid(inputs: Inputs) -> bool:
    """Whether CAMB would perturb the dark energy as a fluid, where we have PPF."""
    return _IS_FLUID.get(inputs.get("dark_energy_model", "fluid"), False) and not _is_lambda(inputs)


def _is_lambda(inputs: Inputs) -> bool:
    return stands_at(inputs.get("w", -1), -1) and stands_at(inputs.get("wa", 0), 0)


def _problems(inputs: Inputs) -> list[str]:
    fixed = FIXED if _is_lambda(inputs) else FIXED | {"cs2": 1}
    problems = [
        not_supported(name, inputs[name], usual)
        for name, usual in fixed.items()
        if not stands_at(inputs.get(name, usual), usual)
    ]
    choices = {
        "dark_energy_model": (inputs.get("dark_energy_model", "fluid"), list(_IS_FLUID)),
        "neutrino_hierarchy": (_hierarchy(inputs), list(_HIERARCHIES)),
        "bbn_predictor": (inputs.get("bbn_predictor", _DEFAULT_BBN), bbn.tables("camb")),
    }
    problems += [unknown_choice(x, valid, n) for n, (x, valid) in choices.items() if x not in valid]
    states = inputs.get("num_massive_neutrinos", 1)
    if not is_number(states) or states not in (0, 1, 2, 3):
        problems.append("num_massive_neutrinos must be fixed at 0, 1, 2 or 3.")
    if len(inputs.keys() & {"H0", "cosmomc_theta", "thetastar"}) != 1:
        problems.append("Give exactly one of H0, cosmomc_theta and thetastar.")
    return problems


def _read(typed: Inputs) -> dict[str, Any]:
    typed = {name: value for name, value in typed.items() if value is not None}
    inputs, problems = CAMB.respelt(typed)
    problems += [_unknown(name) for name in typed if not CAMB.knows(name)]
    raise_any(problems + _problems(inputs))
    values = {ours: number(name, inputs[name]) for name, ours in _OURS.items() if name in inputs}
    given = set(map(slot_of, values))
    values |= {name: value for name, value in _DEFAULTS.items() if slot_of(name) not in given}
    values |= _neutrinos(inputs, values)
    if inputs.get("num_massive_neutrinos") == 0:
        mass, remedy = values["sum_mnu"], "With num_massive_neutrinos = 0, set mnu to 0."
        values["sum_mnu"] = checked(mass, mass == 0, lambda: ValueError(remedy))
    if "YHe" not in values:
        gas = values["omega_b"], values["N_eff"], values.get("T_cmb", c.T_CMB)
        values["YHe"] = abundance("YHe", inputs, *gas)
    if has_fluid(inputs):
        today, early = (
            1 + values.get("w0", -1.0),
            1 + values.get("w0", -1.0) + values.get("wa", 0.0),
        )
        stays = (today * early >= 0) | (abs(today) <= 1e-6) | (abs(early) <= 1e-6)
        problem = "CAMB's fluid cannot cross w = -1. For that, set dark_energy_model to ppf."
        values["w0"] = checked(values.get("w0", -1.0), stays, lambda: Unphysical(problem))
    return values | {"H0_range": tuple(inputs.get("theta_H0_range", (10, 100)))}


def _unknown(name: str) -> str:
    """The usual advice is in our own names, which do not mix with CAMB's."""
    theirs = [each for each in _OURS if slot_of(name) and slot_of(each) == slot_of(name)]
    if theirs:
        return f"CAMB takes no {name}. With its names, give {' or '.join(theirs)}."
    return unknown_name(name, PHYSICS, "CAMB setting")


def _nonlinear(inputs: Inputs) -> Nonlinear:
    heat = number("HMCode_logT_AGN", inputs.get("HMCode_logT_AGN", 7.8))
    versions: dict[str, dict[str, Any]] = {
        "mead2020": {},
        "mead2020_feedback": {"log10T_AGN": heat},
        "takahashi": {"model": "halofit"},
    }
    if (version := inputs.get("halofit_version", "mead2020")) not in versions:
        raise ValueError(f"Set halofit_version to one of {', '.join(versions)}, not {version}.")
    return Nonlinear(versions[version])


CAMB = Code(
    "camb",
    lambda name: _SPELLINGS.get(name, name),
    lambda name: _SPELLINGS.get(name, name) in PHYSICS,
    lambda name: bool(_IDLE.fullmatch(name)),
    _read,
    _nonlinear,
)
FLUID_REMARK = (
    "The dark energy's perturbations are PPF's, and not a fluid's. For w from -2 to -0.5, P "
    "differs by under 0.07 % above 0.01 h/Mpc, 0.5 % at 1e-3, and up to 23 % at 1e-4."
)
