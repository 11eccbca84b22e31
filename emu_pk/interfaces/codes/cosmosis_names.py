"""CosmoSIS's `cosmological_parameters` in CAMB's names, as its `consistency` module relates them.

There, an omega is a fraction of the critical density, and `h0` is h.
"""

from typing import Any

from emu_pk._arrays.namespace import namespace_for
from emu_pk.cosmology import constants as c
from emu_pk.interfaces.codes.code import Inputs

_CAMB_NAMES = {
    **{name: name for name in ("w", "wa", "nnu", "tau", "nrun", "nrunrun", "mnu", "ombh2")},
    **{name: name for name in ("omch2", "num_massive_neutrinos", "standard_neutrino_neff")},
    **{"n_s": "ns", "tcmb": "TCMB", "yhe": "YHe", "omega_k": "omk", "cs2_de": "cs2"},
    **{"n_run": "nrun", "k_s": "pivot_scalar"},
}
# Of several for one parameter, the first holds.
FOR_H = ("cosmomc_theta", "hubble", "h0")
FOR_AMPLITUDE = ("sigma_8_input", "sigma_8", "s_8_input", "s_8", "a_s", "log1e10as", "a_s_1e9")
_FRACTIONS = ("omega_b", "omega_c", "omega_nu", "omega_m", "omega_lambda")
NAMES = (*_CAMB_NAMES, *FOR_H, *FOR_AMPLITUDE, *_FRACTIONS, "ommh2", "omnuh2")
_EV_PER_DENSITY = 94.0641  # of neutrinos at (4/11)^(1/3) of the standard CMB temperature


def _densities(values: Inputs) -> dict[str, Any]:
    """The physical ones that are given, or follow directly from a fraction."""
    known = {name: values[name] for name in ("ombh2", "omch2", "omnuh2", "ommh2") if name in values}
    if not values.keys() & {"h0", "hubble"}:
        return known
    h = values["hubble"] / 100 if "hubble" in values else values["h0"]
    shares = dict(values)
    if "omega_lambda" in values:
        shares.setdefault("omega_m", 1 - values["omega_lambda"] - values.get("omega_k", 0.0))
    pairs = zip(("ombh2", "omch2", "omnuh2", "ommh2"), _FRACTIONS, strict=False)
    return {name: shares[share] * h**2 for name, share in pairs if share in shares} | known


def _amplitude(values: Inputs, matter: Any) -> dict[str, Any]:
    name = next((name for name in FOR_AMPLITUDE if name in values), "")
    if name.startswith("sigma_8"):
        return {"sigma8": values[name]}
    if name.startswith("s_8"):
        if matter is None:
            raise ValueError(f"{name} needs h0 and the matter density beside it.")
        return {"sigma8": values[name] * (0.3 / matter) ** 0.5}
    if name == "log1e10as":
        return {"As": 1e-10 * namespace_for(values[name]).exp(values[name])}
    return {"As": values[name] * (1e-9 if name == "a_s_1e9" else 1)} if name else {}


def in_camb_names(values: Inputs) -> dict[str, Any]:
    """`values` are named in lower case. A parameter that they do not determine is left out."""
    inputs = {theirs: values[name] for name, theirs in _CAMB_NAMES.items() if name in values}
    if name := next((name for name in FOR_H if name in values), None):
        scale = {"cosmomc_theta": 0.01, "hubble": 1, "h0": 100}[name]
        inputs["cosmomc_theta" if name == "cosmomc_theta" else "H0"] = scale * values[name]
    warmth = (values.get("tcmb", c.T_CMB) / c.T_CMB) ** 3
    per_ev = (values.get("nnu", c.N_EFF) / 3) ** 0.75 * warmth / _EV_PER_DENSITY
    known = _densities(values)
    if "omnuh2" in known:
        inputs.setdefault("mnu", known["omnuh2"] / per_ev)
    neutrinos = known.get("omnuh2", values.get("mnu", 0.0) * per_ev)
    if {"ommh2", "ombh2"} <= known.keys():
        known.setdefault("omch2", known["ommh2"] - known["ombh2"] - neutrinos)
    inputs |= {name: known[name] for name in ("ombh2", "omch2") if name in known}
    matter = None
    if {"ombh2", "omch2", "H0"} <= inputs.keys():
        matter = (inputs["ombh2"] + inputs["omch2"] + neutrinos) / (inputs["H0"] / 100) ** 2
        if "omega_lambda" in values:
            inputs.setdefault("omk", 1 - matter - values["omega_lambda"])
    return inputs | _amplitude(values, values.get("omega_m", matter))


def camb_settings(options: Inputs) -> dict[str, Any]:
    """From those options of CosmoSIS's `camb` module that bear on the physics, in lower case."""
    kept = ("pivot_scalar", "neutrino_hierarchy", "halofit_version", "recombination_model")
    settings = {name: options[name] for name in (*kept, "use_tabulated_w") if name in options}
    if "theta_h0_range" in options:
        settings["theta_H0_range"] = tuple(map(float, str(options["theta_h0_range"]).split()))
    if "initial" in options:
        settings["scalar_initial_condition"] = f"initial_{options['initial']}"
    if not options.get("do_reionization", True):
        settings["reionization_model"] = "none"
    return settings | {"dark_energy_model": "ppf" if options.get("use_ppf_w") else "fluid"}
