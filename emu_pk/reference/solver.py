"""Running CLASS."""

import os
import time
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.constants import CLASSY_VERSION
from emu_pk.cosmology.parameters import FIELDS
from emu_pk.reference.inputs import Inputs
from emu_pk.reference.request import Request, Run


class Solve(NamedTuple):
    """CLASS's spectra at its own nodes, with no interpolation in k."""

    k: Array  # h/Mpc, rising
    z: Array
    power: Array  # (Mpc/h)^3, by field, z and k; one field when no neutrino is massive
    seconds: float
    retries: list[Inputs]  # the changes of setting without which CLASS failed

    def field(self, name: str) -> Array:
        return self.power[min(FIELDS.index(name), len(self.power) - 1)].astype(float)


# Compilers and processors lead the adaptive steps along different paths to the same tolerance.
REPEAT_TOLERANCE = 5e-5


def largest_difference(one: Solve, other: Solve) -> float:
    """The largest fractional difference; infinite if the two do not share their nodes."""
    if one.power.shape != other.power.shape or not np.allclose(one.k, other.k, rtol=1e-5, atol=0):
        return np.inf
    return float(np.abs(one.power.astype(float) / other.power - 1).max())


class SolveFailed(RuntimeError):
    """CLASS failed under every fallback."""


class MissingClassy(ImportError):
    """The reference's version of CLASS is not installed."""


def require_classy() -> None:
    try:
        found = version("classy")
    except PackageNotFoundError:
        found = "none"
    if found != CLASSY_VERSION:
        raise MissingClassy(
            f"The reference is classy {CLASSY_VERSION}, but the installed version is {found}. "
            'Run `pip install ".[reference]"` in the emu_pk folder.'
        )


def _fallbacks(inputs: Inputs) -> list[Inputs]:
    """Changes that leave the result alone, to the reference floor, but step around a failure."""
    # A mode can switch approximation exactly today, or the sigma8 integral round past a node.
    nudged = {
        name: value * 1.01
        for name, value in inputs.items()
        if "trigger" in name or name == "k_per_decade_for_pk"
    }
    # The Cash-Karp step can collapse at the PPF cut-off; the other evolvers have a floor on error.
    # Dormand-Prince's error norm is the stricter, so its tolerance can be looser.
    tolerance = 30 * inputs["tol_perturbations_integration"]
    dormand_prince = {"evolver": 2, "tol_perturbations_integration": tolerance}
    return [{}, dormand_prince, nudged, nudged | dormand_prince, nudged | {"evolver": 1}]


def _call_class(run: Run, changes: Inputs, redshifts: Array) -> tuple[Array, Array]:
    from classy import Class, CosmoComputationError

    cosmo = Class()
    cosmo.set(run.inputs | changes)
    try:
        cosmo.compute()
        # classy's public table drops the last nodes when k_output_values is set; this does not.
        fourier = cosmo.fo
        k = np.array(fourier.k)
        fields = [fourier.index_pk_m] + ([fourier.index_pk_cb] if "N_ncdm" in run.inputs else [])
        power = np.array(
            [
                [
                    fourier.fourier_pk_at_z(cosmo.pm.linear, fourier.pk_linear, z, field)[0]
                    for z in redshifts
                ]
                for field in fields
            ]
        )
    finally:
        cosmo.struct_cleanup()
    if not run.keeps_own_grid:
        exact = np.array(run.inputs["k_output_values"].split(","), dtype=float)
        kept = np.abs(k / exact[:, None] - 1).argmin(axis=1)
        k, power = k[kept], power[..., kept]
    if not np.all(np.isfinite(power) & (power > 0)):
        raise CosmoComputationError("the spectrum is not finite and positive")
    return k, power


def _call_with_retries(run: Run, redshifts: Array) -> tuple[Array, Array, Inputs]:
    from classy import CosmoError

    errors = []
    for changes in _fallbacks(run.inputs):
        try:
            return *_call_class(run, changes, redshifts), changes
        except CosmoError as error:
            errors.append(str(error).strip().splitlines()[-1])
    raise SolveFailed("; ".join(dict.fromkeys(errors)))


def solve(request: Request) -> Solve:
    require_classy()
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # one process a core fills a machine best
    started = time.process_time()
    z = np.array(request.z, dtype=float)
    ks, powers, changes = zip(*(_call_with_retries(run, z) for run in request.runs), strict=True)
    k, order = np.unique(np.concatenate(ks), return_index=True)
    h = request.params.h
    power = (np.concatenate(powers, axis=-1)[..., order] * h**3).astype(np.float32)
    return Solve(k / h, z, power, time.process_time() - started, [c for c in changes if c])
