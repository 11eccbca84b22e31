"""A CosmoSIS module that stands in for `camb`, and writes its sections in its units.

CosmoSIS imports a module by its file's bare name, which for this file would be CosmoSIS itself.
So a pipeline names the file that `emu-pk --cosmosis-file` prints, which imports this one.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import first_mode, n_eff_per_state
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.distances import comoving_distance
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes import camb, cosmosis_names
from emu_pk.interfaces.codes.code import Inputs
from emu_pk.interfaces.codes.cosmosis_options import SECTIONS, Options, read_options
from emu_pk.interfaces.codes.outputs import BY_REDSHIFT, DERIVED, Point
from emu_pk.interfaces.codes.steps import Rejections, Results, Steps, admitted

_COSMOLOGY, _DISTANCES, _GROWTH = "cosmological_parameters", "distances", "growth_parameters"
_OF_DISTANCES = "age zstar rstar thetastar DAstar zdrag rdrag zeq keq thetaeq thetarseq"
_OF_COSMOLOGY = {
    "h0": "h", "hubble": "H0", "omnuh2": "omnuh2", "n_eff": "N_eff", "omega_b": "omegab",
    "omega_c": "omegac", "omega_nu": "omeganu", "omega_m": "omegam", "ommh2": "omega_m",
}  # fmt: skip
# These choose the program, so that a new value compiles another. All else is its argument.
_STRUCTURAL = ("num_massive_neutrinos", "nrunrun", "cs2_de", "k_s", "delta_redshift")
_MAX_PROGRAMS = 8


def _say(text: str) -> None:
    print(f"emu_pk: {text}")


def _background(at: Point, options: Options) -> dict[Any, Real]:
    p, z = at.p, options.background_z
    results: dict[Any, Real] = {(_DISTANCES, n): DERIVED[n](at) for n in _OF_DISTANCES.split()}
    results |= {(_COSMOLOGY, name): DERIVED[ours](at) for name, ours in _OF_COSMOLOGY.items()}
    matter, states = results[_COSMOLOGY, "omega_m"], sum(1.0 * is_counted(m) for m in p.masses)
    return results | {
        (_COSMOLOGY, "omega_lambda"): 1 - matter - p.Omega_k,
        (_COSMOLOGY, "massless_nu"): at.value("N_eff") - states * n_eff_per_state(p),
        (_DISTANCES, "CHISTAR"): comoving_distance(p, at.redshift("peak"), at.xp),
        (_DISTANCES, "D_C"): comoving_distance(p, z, at.xp),
        (_DISTANCES, "D_M"): at.transverse(z),
        (_DISTANCES, "H"): BY_REDSHIFT["Hubble"](at, z),
        "states": states,
    }


def _spectra(at: Point, options: Options) -> dict[Any, Real]:
    emulator, p, k, z = at.emulator, at.p, options.k, options.z
    lowest, highest = emulator.k_range
    is_beyond = float(k[0]) < lowest or float(k[-1]) > highest
    # Each call is a run of the networks, and seconds of compiling, so one serves several outputs.
    from_today, largest = np.append(0.0, z), at.xp.maximum(first_mode(p, at.xp) / p.h, lowest)
    results: dict[Any, Real] = {}
    for field in dict.fromkeys([*options.fields, "m"]):
        power = emulator.pk(
            at.xp.append(k, largest), from_today, p, field=field, extrapolate=is_beyond
        )
        results |= {(field, "today"): power[0, :-1], (field, "lin"): power[1:, :-1]}
        if field == "m":
            results[_GROWTH, "d_z"] = at.xp.sqrt(power[1:, -1] / power[1, -1])
    if options.is_nonlinear:
        model = at.code.nonlinear(at.inputs).options
        boost = emulator.boost(k, z, p, extrapolate=is_beyond, **model)
        results |= {(field, "nl"): results[field, "lin"] * boost for field in options.fields}
    sigma = emulator.sigma(at.xp.append(8.0, 12 * p.h), from_today, p)
    ln_k = at.xp.log(k * p.h / c.K_PIVOT)
    ln_primordial = p.ln10A_s + ln_k * (p.n_s - 1 + at.value("alpha_s") * ln_k / 2)
    return results | {
        "primordial": 1e-10 * at.xp.exp(ln_primordial),
        (_COSMOLOGY, "A_s"): DERIVED["A_s"](at),
        (_COSMOLOGY, "sigma_8"): sigma[0, 0],
        (_COSMOLOGY, "sigma_12"): sigma[0, 1],
        (_GROWTH, "sigma_8"): sigma[1:, 0],
        (_GROWTH, "fsigma_8"): BY_REDSHIFT["fsigma8"](at, z),
        (_GROWTH, "H"): BY_REDSHIFT["Hubble"](at, z) * c.SPEED_OF_LIGHT,
        (_GROWTH, "DA"): BY_REDSHIFT["angular_diameter_distance"](at, z),
    }


def _camb_inputs(options: Options, values: Inputs) -> dict[str, Any]:
    others = {"logt_agn": "HMCode_logT_AGN", "redshift": "zrei", "delta_redshift": "deltazrei"}
    inputs = cosmosis_names.in_camb_names(values) | options.settings
    inputs |= {theirs: values[name] for name, theirs in others.items() if name in values}
    if "omch2" not in values:  # as `consistency` would, which must then have been left out
        inputs.setdefault("mnu", 0.0)
    needed = {"ombh2": "ombh2 or omega_b", "omch2": "omch2, omega_c or omega_m"}
    needed |= {"ns": "n_s"} if options.fields else {}
    needed |= {"As": "A_s or sigma_8"} if options.fields and "sigma8" not in inputs else {}
    if missing := [listed for name, listed in needed.items() if name not in inputs]:
        raise ValueError(f"{_COSMOLOGY} lacks {'; '.join(missing)}.")
    return inputs if options.fields else {n: x for n, x in inputs.items() if n != "sigma8"}


def _evaluate(
    options: Options, fixed: Inputs, emulator: PkEmulator, varying: Mapping[str, Real]
) -> dict[Any, Real]:
    inputs = _camb_inputs(options, {**fixed, **varying})
    domain = emulator.domain if options.fields else BACKGROUND_DOMAIN
    at = Point(emulator, admitted(camb.CAMB.read(inputs), emulator, domain), camb.CAMB, inputs)
    return _background(at, options) | (_spectra(at, options) if options.fields else {})


def _bao(z: Array, transverse: Array, rate: Array, r_drag: Array) -> dict[str, Array]:
    """`rate` is H in 1/Mpc."""
    volume = np.cbrt(z * transverse**2 / rate)
    with np.errstate(divide="ignore"):
        return {"D_V": volume, "rs_DV": r_drag / volume, "F_AP": transverse * rate}


def _with_what_follows(found: Results, options: Options) -> dict[Any, Any]:
    z, r_drag = options.background_z, found[_DISTANCES, "rdrag"]
    transverse, physical = found[_DISTANCES, "D_M"], found[_COSMOLOGY, "ommh2"]
    distances = _bao(z, transverse, found[_DISTANCES, "H"], r_drag)
    with np.errstate(divide="ignore"):
        distances |= {"MU": 5 * np.log10(transverse * (1 + z)) + 25, "rs_zdrag": r_drag}
    distances |= {
        "z": z,
        "a": 1 / (1 + z),
        "D_L": transverse * (1 + z),
        "D_A": transverse / (1 + z),
    }
    shift = 1000 * found[_DISTANCES, "DAstar"] * np.sqrt(physical) / c.HUBBLE_DISTANCE
    states, massless = round(found["states"].item()), found[_COSMOLOGY, "massless_nu"]
    cosmology = {"massive_nu": states, "num_nu_massive": states, "num_nu_massless": massless}
    sections: dict[str, Any] = {_COSMOLOGY: cosmology}
    sections[_DISTANCES] = distances | {"nz": len(z), "cmbshift": shift}
    if options.fields:
        z, matter = options.z, found[_COSMOLOGY, "omega_m"]
        cosmology["S_8"] = found[_COSMOLOGY, "sigma_8"] * np.sqrt(matter / 0.3)
        rate = found[_GROWTH, "H"] / c.SPEED_OF_LIGHT
        sections[_GROWTH] = growth = _bao(z, found[_GROWTH, "DA"] * (1 + z), rate, r_drag)
        growth |= {"z": z, "a": 1 / (1 + z)}
        growth["f_z"] = found[_GROWTH, "fsigma_8"] / found[_GROWTH, "sigma_8"]
        del growth["D_V"]
    direct = {key: x for key, x in found.items() if key[0] in (_COSMOLOGY, _DISTANCES, _GROWTH)}
    return direct | {(s, name): x for s, named in sections.items() for name, x in named.items()}


def _write(block: Any, found: Results, options: Options) -> None:
    scalars = {*_OF_DISTANCES.split(), "rs_zdrag", "cmbshift", "CHISTAR"}
    for (section, name), value in _with_what_follows(found, options).items():
        is_scalar = (section == _COSMOLOGY or name in scalars) and not isinstance(value, int)
        block[section, name] = value.item() if is_scalar else value
    for field in options.fields:
        section, k = SECTIONS[field], options.k
        for kind in ("lin", "nl")[: 1 + options.is_nonlinear]:
            block.put_grid(f"{section}_{kind}", "z", options.z, "k_h", k, "p_k", found[field, kind])
        contrast = np.sqrt(found[field, "today"] * k**3 / (2 * math.pi**2 * found["primordial"]))
        block[f"{section}_transfer_func", "k_h"] = k
        block[f"{section}_transfer_func", "t_k"] = contrast / (k * found[_COSMOLOGY, "h0"]) ** 2


class _Module:
    def __init__(self, options: Options) -> None:
        self.options, self.rejections = options, Rejections(_say)
        self._steps: dict[tuple[Any, ...], Steps] = {}
        self.has_remarked = False

    def _values(self, block: Any) -> dict[str, Any]:
        present = {name for _, name in block.keys(_COSMOLOGY)}
        values = {n: block[_COSMOLOGY, n] for n in cosmosis_names.NAMES if n in present}
        if self.options.has_feedback:
            values["logt_agn"] = block["halo_model_parameters", "logT_AGN"]
        if not self.options.uses_optical_depth:
            values.pop("tau", None)
            values |= {n: block["reionization", n] for n in ("redshift", "delta_redshift")}
        return values

    def results(self, block: Any) -> Results:
        values, options = self._values(block), self.options
        fixed = {name: values.pop(name) for name in _STRUCTURAL if name in values}
        if (key := tuple(fixed.items())) not in self._steps:
            if len(self._steps) == _MAX_PROGRAMS:
                raise ValueError(f"None of {', '.join(fixed)} may vary.")
            evaluate = partial(_evaluate, options, fixed)
            self._steps[key] = Steps(evaluate, options.weights, options.backend)
        if options.fields and not self.has_remarked and camb.has_fluid(values | options.settings):
            self.has_remarked = True
            _say(camb.FLUID_REMARK)
        return self._steps[key](values)


def setup(options: Any) -> _Module:
    section = "module_options"
    return _Module(
        read_options({name: options[section, name] for _, name in options.keys(section)})
    )


def execute(block: Any, module: _Module) -> int:
    """A point outside the domain is rejected, as one is where CAMB fails."""
    module.rejections.points += 1
    try:
        found = module.results(block)
    except OutsideDomain as error:
        module.rejections.add(error)
        return 1
    _write(block, found, module.options)
    return 0


def cleanup(module: _Module) -> int:
    module.rejections.tally()
    return 0
