"""CLASS's input, or this package's own. Nothing that would change the spectrum is passed over."""

from pathlib import PurePosixPath
from typing import Any

from emu_pk._arrays.inputs import require_bare, unwrapped
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.names import class_name, spellings, unknown_name
from emu_pk.cosmology.parameters import INPUT_NAMES, MASS_FRACTIONS
from emu_pk.derived import bbn
from emu_pk.interfaces.codes import class_keys as keys
from emu_pk.interfaces.codes import class_neutrinos
from emu_pk.interfaces.codes.code import (
    Code,
    Inputs,
    Nonlinear,
    is_number,
    not_supported,
    number,
    raise_any,
    slot_of,
    stands_at,
)

# What Cobaya's `classy` renames, in CLASS's names.
COBAYA_RENAMES = {
    **{spelling: class_name(name) for spelling, name in spellings("cosmomc").items()},
    **{"tau": "tau_reio", "zrei": "z_reio", "nrun": "alpha_s", "nrunrun": "beta_s", "yhe": "YHe"},
    **{"omegab": "Omega_b", "omegac": "Omega_cdm", "omegal": "Omega_Lambda", "yheused": "YHe"},
    **{"deltazrei": "reionization_width", "nt": "n_t", "ntrun": "alpha_t", "rdrag": "rs_drag"},
}
_SPELLINGS = spellings("classy") | keys.OLDER_SPELLINGS
_IMPLICIT = {"Omega_m": "Omega_matter", "omega_m": "omega_matter", "S8": "S8"}
_OF_W = {"w0_fld", "wa_fld", "w"}
_OWN_MASSES = {"sum_mnu", "neutrinos", *MASS_FRACTIONS}
PHYSICS = (
    *INPUT_NAMES, *_SPELLINGS, *_IMPLICIT, *class_neutrinos.KEYS, *keys.FIXED, *keys.NONLINEAR,
    *keys.OF_THE_FLUID, "theta_s_100", "Omega_Lambda", "Omega_fld", "sBBN file",
)  # fmt: skip
# The default densities are fractions, and so follow h.
_DEFAULTS = {"h": 0.6781, "Omega_b": 0.0223828 / 0.6781**2, "Omega_cdm": 0.1201075 / 0.6781**2}
_DEFAULTS |= {"n_s": 0.9660499, "A_s": 2.100549e-9}
_STANDARD = {"N_eff": c.N_EFF, "T_cmb": c.T_CMB, "z_reio": c.Z_REIO, "alpha_s": 0.0}
_STANDARD_BBN, _BBN_SPECIES = "sBBN_2025.dat", 3.046


def _is_idle(key: str) -> bool:
    return key not in PHYSICS and any(x.fullmatch(key) for x in (keys.IDLE, keys.DORMANT))


def _switch(value: Any) -> Any:
    """CLASS reads only the first letter of a yes or a no."""
    typed = str(value).lower()
    return "yes" if typed.startswith(("y", "true")) else "no" if typed[:1] in "nf" else value


def _moved(inputs: Inputs, fixed: dict[str, float | str]) -> list[str]:
    return [
        not_supported(name, inputs[name], usual)
        for name, usual in fixed.items()
        if name in inputs
        and not stands_at(_switch(inputs[name]) if usual in ("yes", "no") else inputs[name], usual)
    ]


def _dark_energy(inputs: dict[str, Any], typed: Inputs) -> list[str]:
    """It takes out what CLASS would not read. Returns the problems."""
    if {"Omega_Lambda", "Omega_fld"} <= inputs.keys():
        return ["Leave out Omega_Lambda or Omega_fld, since one takes up what is left."]
    if stands_at(inputs.get("Omega_fld"), 0):
        for name in ("w0", "wa"):
            if name not in typed:  # but for our own names, which always hold
                inputs.pop(name, None)
    if stands_at(inputs.get("w0", -1), -1) and stands_at(inputs.get("wa", 0), 0):
        return []
    is_mixed = inputs.keys() & {"Omega_Lambda", "Omega_fld"} or typed.keys() & _OF_W
    if is_mixed and not stands_at(inputs.get("Omega_Lambda"), 0):
        return ["w0_fld and wa_fld need Omega_Lambda = 0, so that all dark energy is the fluid."]
    return _moved(inputs, keys.OF_THE_FLUID)


def _helium_table(inputs: Inputs) -> str:
    path = str(inputs.get("sBBN file", _STANDARD_BBN)).strip("'\"")
    return _STANDARD_BBN if "YHe" in inputs else PurePosixPath(path).name


def _conflicts(inputs: Inputs) -> list[str]:
    problems = []
    if {"N_eff", "N_ur"} <= inputs.keys():
        problems.append("Give the total, Neff or N_eff, or its massless part, N_ur; not both.")
    if (ours := _OWN_MASSES & inputs.keys()) and (theirs := inputs.keys() & class_neutrinos.KEYS):
        problems.append(f"Give {', '.join(sorted(ours))} or {', '.join(sorted(theirs))}, not both.")
    if (table := _helium_table(inputs)) != _STANDARD_BBN:
        if table not in bbn.tables("classy"):
            problems.append(f"sBBN file = {table} is none of CLASS's own tables; give YHe.")
        elif "omega_b" not in inputs:
            problems.append(f"With sBBN file = {table}, give omega_b or YHe.")
    return problems


def _without_standard(values: dict[str, Any]) -> dict[str, Any]:
    """An optional parameter that is left out costs no time."""
    usual = dict(_STANDARD)
    # In CLASS, the states do not cool where N_eff is low.
    if is_number(total := values.get("N_eff", c.N_EFF)) and total >= 3 * c.N_EFF_PER_STATE:
        usual["T_ncdm"] = c.T_NCDM
    if "tau_reio" in values:  # so that giving both is still refused
        del usual["z_reio"]
    return {n: x for n, x in values.items() if not (is_number(x) and x == usual.get(n))}


def _values(inputs: dict[str, Any]) -> dict[str, Any]:
    numbers = {
        name: value if name == "neutrinos" else number(name, value)
        for name, value in inputs.items()
        if name in (*INPUT_NAMES, *_IMPLICIT) and (name != "T_ncdm" or _OWN_MASSES & inputs.keys())
    }
    values = {_IMPLICIT.get(name, name): value for name, value in numbers.items()}
    if "theta_s_100" in inputs:
        values["theta_peak"] = number("theta_s_100", inputs["theta_s_100"]) / 100
    if not _OWN_MASSES & inputs.keys():
        values |= class_neutrinos.read_neutrinos(inputs | numbers)
    given = set(map(slot_of, values))
    values |= {name: value for name, value in _DEFAULTS.items() if slot_of(name) not in given}
    table = _helium_table(inputs)
    if table != _STANDARD_BBN and table in bbn.tables("classy") and "omega_b" in values:
        extra = values.get("N_eff", c.N_EFF) - _BBN_SPECIES
        values["YHe"] = unwrapped(bbn.abundance("classy", "YHe", table, values["omega_b"], extra))
    return _without_standard(values)


def _read(typed: Inputs) -> dict[str, Any]:
    for key, value in typed.items():
        require_bare(key, value)
    if "H_0" in typed and abs(number("H_0", typed["H_0"])) < 1:  # inflation's, and no slip for H0
        typed = {key: value for key, value in typed.items() if key != "H_0"}
    inputs, problems = CLASS.respelt(typed)
    problems += [unknown_name(key, PHYSICS, "key") for key in typed if not CLASS.knows(key)]
    if stands_at(inputs.get("YHe"), "BBN"):
        del inputs["YHe"]
    problems += _moved(inputs, keys.FIXED) + _dark_energy(inputs, typed) + _conflicts(inputs)
    try:
        values = _values(inputs)
    except ValueError as error:
        if not problems:
            raise
        problems.append(str(error))
    raise_any(problems)
    return values


def _nonlinear(typed: Inputs) -> Nonlinear:
    """As Cobaya's `classy` chooses it."""
    inputs, _ = CLASS.respelt(typed)
    method = str(inputs.get("non_linear", "hmcode")).lower()
    version = str(inputs.get("hmcode_version", "2020")).lower()
    if method == "halofit":
        raise_any(_moved(inputs, {"pk_eq": "no"}))
        remark = "This is CAMB's halofit. CLASS's differs by up to 6 % where space is curved."
        return Nonlinear({"model": "halofit"}, remark)
    if method not in ("hmcode", "true"):
        raise ValueError(f"A non-linear P is asked for: set non_linear to hmcode, not {method}.")
    if "20" not in version or any(each in version for each in ("15", "16", "unfitted")):
        raise ValueError(f"Set hmcode_version to 2020 or 2020_baryonic_feedback, not {version}.")
    heat = inputs.get("log10T_heat_hmcode", 7.8) if "baryon" in version else None
    remark = (
        "This is CAMB's version of HMcode-2020. CLASS's differs by 0.1 to 0.5 % at Planck, and by "
        "up to 13 % where masses are large or space is curved."
    )
    heat = inputs.get("log10T_AGN", heat)
    return Nonlinear({"log10T_AGN": heat if heat is None else number("log10T_AGN", heat)}, remark)


def _spelt(name: str) -> str:
    return _SPELLINGS.get(name := COBAYA_RENAMES.get(name, name), name)


CLASS = Code(
    "classy",
    _spelt,
    lambda name: COBAYA_RENAMES.get(name, name) in PHYSICS,
    lambda name: _is_idle(COBAYA_RENAMES.get(name, name)),
    _read,
    _nonlinear,
)
