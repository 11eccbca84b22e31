"""The options of CosmoSIS's `camb` module, with its defaults."""

from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.names import unknown_choice
from emu_pk.cosmology.verdicts import range_problems
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes.camb import CAMB
from emu_pk.interfaces.codes.code import Inputs, raise_any
from emu_pk.interfaces.codes.cosmosis_names import camb_settings
from emu_pk.linear.spectrum import CONTINUED_K_RANGE

SECTIONS = {"m": "matter_power", "cb": "cdm_baryon_power"}
_FIELDS = {"delta_tot": "m", "delta_nonu": "cb"}
_HAS_SPECTRA = {"background": False, "thermal": False, "power": True, "all": True}
_MAX_NODES = 10**7  # in a grid of k and z


class Options(NamedTuple):
    k: Array  # h/Mpc
    z: Array
    background_z: Array
    fields: list[str]  # none if only the background is asked for
    is_nonlinear: bool
    has_feedback: bool
    uses_optical_depth: bool
    settings: dict[str, Any]  # in CAMB's names
    weights: str | None
    backend: str


def _redshifts(typed: Inputs) -> tuple[Array, Array]:
    """Those of the spectra, and those of the distances."""
    low, high, count = typed.get("zmin", 0.0), typed.get("zmax", 3.01), typed.get("nz", 150)
    z = np.linspace(low, high, count)
    if "zmid" in typed:
        middle, first = typed["zmid"], typed["nz_mid"]
        z = np.append(
            np.linspace(low, middle, first, False), np.linspace(middle, high, count - first)
        )
    ends = typed.get("zmin_background", low), typed.get("zmax_background", high)
    beyond = np.geomspace(ends[1] or 1, typed.get("zmax_logz", 1100.0), typed.get("n_logz", 0))
    return z, np.append(np.linspace(*ends, typed.get("nz_background", count)), beyond[1:])


def _choice_problems(typed: Inputs, spectra: list[str]) -> list[str]:
    chosen = [
        ("mode", typed.get("mode", "all"), list(_HAS_SPECTRA)),
        ("nonlinear", typed.get("nonlinear", "both"), ["none", "pk", "lens", "both"]),
        *(("power_spectra", name, list(_FIELDS)) for name in spectra),
    ]
    return [
        unknown_choice(value, valid, name) for name, value, valid in chosen if value not in valid
    ]


def read_options(typed: Inputs) -> Options:
    """`typed` is named in lower case. One error lists every edit that it needs."""
    counts = [typed.get(name, 200) for name in ("nk", "nz", "nz_background", "n_logz")]
    if max(counts[0] * counts[1], *counts) > _MAX_NODES or min(counts[:3]) < 1:
        raise ValueError(f"nk and nz must be positive, and give at most {_MAX_NODES:,} nodes.")
    weights, backend = typed.get("weights"), typed.get("backend", "jax")
    domain, settings = PkEmulator(weights, backend).domain, camb_settings(typed)
    has_spectra = _HAS_SPECTRA.get(typed.get("mode", "all"), False)
    spectra = typed.get("power_spectra", "delta_tot").split() if has_spectra else []
    is_nonlinear = has_spectra and typed.get("nonlinear") != "none"
    highest = max(typed.get("kmax", 10.0), typed.get("kmax_extrapolate", 0.0))
    ends = np.array([typed.get("kmin", domain.k[0]), highest], dtype=float)
    z, background_z = _redshifts(typed)

    problems = _choice_problems(typed, spectra)
    problems += range_problems("z", background_z, BACKGROUND_DOMAIN.z)
    if has_spectra:
        problems += range_problems("z", z, domain.z)
        problems += range_problems("kmin or kmax", ends, CONTINUED_K_RANGE, " h/Mpc")
    for check in (CAMB.read, CAMB.nonlinear)[: 1 + is_nonlinear]:
        try:
            check(settings | {"H0": 70.0})
        except ValueError as error:
            problems.append(str(error))
    raise_any(problems)
    fields = [_FIELDS[name] for name in spectra]
    return Options(
        np.geomspace(ends[0], ends[1], counts[0]), z, background_z, fields,
        is_nonlinear, is_nonlinear and settings.get("halofit_version") == "mead2020_feedback",
        typed.get("use_optical_depth", True), settings, weights, backend,
    )  # fmt: skip
