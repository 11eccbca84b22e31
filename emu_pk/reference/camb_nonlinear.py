"""CAMB's non-linear spectra, which are the truth of every non-linear claim."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from emu_pk._arrays import Array
from emu_pk.cosmology.for_class import comma_list, rounded
from emu_pk.reference.camb_solver import ACCURACY, CAMB_VERSION, camb_settings
from emu_pk.reference.request import Request, Run
from emu_pk.reference.solver import Solve, SolveFailed

# The first axis of a solve's `power` is the linear spectrum, and then these.
VERSIONS = {"hmcode": "mead2020", "feedback": "mead2020_feedback", "halofit": "takahashi"}
SPECTRA = ("linear", *VERSIONS)
_SAMPLING = {"kmax": 110.0, "k_per_logint": 40}  # kmax is in 1/Mpc
# Or its approximations leave a noise near 100 h/Mpc, where HMcode reads a slope to extrapolate.
# Where sigma8 is 0.2, that moves the boost by a quarter of a per cent.
_TIME_SWITCH_BOOST = 3
_BOOSTS = {"converged": ACCURACY["AccuracyBoost"], "higher": 3}


@dataclass(frozen=True, eq=False)
class NonlinearRequest(Request):
    """It has no `modes`: CAMB solves its own, and keeps the nearest to each of `k`, in h/Mpc.

    Its boost has a sawtooth of some 0.03 % in k, which a spline would alias. So only a request
    that is to be compared with another is `interpolated` to exactly `k`.
    """

    k: tuple[float, ...] = ()
    log10T_AGN: float = 7.8
    interpolated: bool = False

    @cached_property
    def runs(self) -> list[Run]:
        named = self.params.given | {"log10T_AGN": self.log10T_AGN}
        inputs = {name: rounded(value) for name, value in named.items()} | ACCURACY | _SAMPLING
        inputs |= {"AccuracyBoost": _BOOSTS[self.level], "k": comma_list(self.k)}
        inputs["TimeSwitchBoost"] = _TIME_SWITCH_BOOST
        return [Run(inputs, not self.interpolated)]

    @cached_property
    def description(self) -> dict[str, object]:
        return {"camb": CAMB_VERSION, "runs": self.runs, "z": [rounded(z) for z in self.z]}

    def spectra(self, versions: tuple[str, ...] = tuple(VERSIONS.values())) -> tuple[Array, Array]:
        """All of CAMB's wavenumbers; and the linear P and that of each version, by z and k."""
        settings = camb_settings(self.params)
        import camb

        if camb.__version__ != CAMB_VERSION:
            raise ImportError(f"The reference is camb {CAMB_VERSION}, not {camb.__version__}.")
        settings.Accuracy.AccuracyBoost = _BOOSTS[self.level]
        settings.Accuracy.TimeSwitchBoost = _TIME_SWITCH_BOOST
        settings.set_matter_power(
            sorted(self.z, reverse=True), **_SAMPLING, nonlinear=False, silent=True,
            accurate_massive_neutrino_transfers=True,
        )  # fmt: skip
        try:
            results: Any = camb.get_results(settings)
            k, _, linear = results.get_linear_matter_power_spectrum()
            power = [linear]
            results.Params.NonLinear = "NonLinear_pk"
            for version in versions:
                results.Params.NonLinearModel.set_params(
                    version, HMCode_logT_AGN=self.log10T_AGN, HMCode_wiggle_max_fnu=0
                )  # or there is a seam in the neutrinos' mass
                results.calc_power_spectra()
                power.append(results.get_nonlinear_matter_power_spectrum()[2])
        except (camb.CAMBError, camb.CAMBFortranError) as error:
            raise SolveFailed(str(error).strip()) from error
        return k, np.array(power)

    def solved(self) -> Solve:
        started, (k, power) = time.process_time(), self.spectra()
        if self.interpolated:
            ln_power = CubicSpline(np.log(k), np.log(power), axis=-1)(np.log(self.k))
            k, power = np.array(self.k), np.exp(ln_power)
        else:
            kept = np.unique(np.abs(np.log(k[:, None] / np.array(self.k))).argmin(axis=0))
            k, power = k[kept], power[..., kept]
        if not np.all((power > 0) & (power < np.inf)):
            raise SolveFailed("the spectrum is not finite and positive")
        return Solve(
            k, np.array(self.z), power.astype(np.float32), time.process_time() - started, []
        )
