"""Cosmic shear from CCL on CAMB's spectra, for the survey of `examples/shear.py`."""

import time
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from emu_pk.reference.camb_nonlinear import VERSIONS, NonlinearRequest
from emu_pk.reference.nonlinear_samples import drawn
from emu_pk.reference.samples import Point, one_each, shard_name
from emu_pk.reference.solver import Solve

ELL = tuple(np.geomspace(20, 3000, 16).round())
CENTRES, WIDTH, Z_MAX = (0.3, 0.5, 0.75, 1.0, 1.4), 0.12, 3.0
ALIGNMENT = {"A_IA": 0.8, "eta_IA": 1.0}
_PIVOT, _GROWTH_K = 0.62, 0.1
_TABLE_Z = tuple(np.expm1(np.linspace(0, np.log(1.05 + Z_MAX), 80)).round(6))


@dataclass(frozen=True, eq=False)
class ShearRequest(NonlinearRequest):
    """Its `k` are multipoles, and its `z` the bins' centres. `power` is C_ell, by bin and bin."""

    @cached_property
    def description(self) -> dict[str, object]:
        survey = {"width": WIDTH, "z_max": Z_MAX, "pivot": _PIVOT, "growth_k": _GROWTH_K}
        return super().description | {"shear": survey | ALIGNMENT}

    def solved(self) -> Solve:
        import pyccl

        from emu_pk.interfaces.ccl import calculator, table

        started, p = time.process_time(), self.params
        spectra = NonlinearRequest(p, (), _TABLE_Z, log10T_AGN=self.log10T_AGN)
        k, power = spectra.spectra((VERSIONS["feedback"],))
        a, (linear, nonlinear) = 1 / (1 + np.array(_TABLE_Z))[::-1], power[:, ::-1]
        cosmology = calculator(
            p, pk_linear=table(p, a, k, linear), pk_nonlin=table(p, a, k, nonlinear)
        )
        z = np.linspace(0, Z_MAX, 3001)
        # The survey's growth factor is the spectrum's, with neutrinos, and not CCL's own.
        growth = np.sqrt(cosmology.linear_matter_power(_GROWTH_K * p.h, 1 / (1 + z)))
        amplitude = ALIGNMENT["A_IA"] * ((1 + z) / (1 + _PIVOT)) ** ALIGNMENT["eta_IA"]
        amplitude *= cosmology.growth_factor(1 / (1 + z)) * growth[0] / growth
        tracers = [
            pyccl.WeakLensingTracer(
                cosmology, ia_bias=(z, amplitude), n_samples=2048,
                dndz=(z, z**2 * np.exp(-(((z - centre) / (WIDTH * (1 + centre))) ** 2) / 2)),
            )
            for centre in self.z
        ]  # fmt: skip
        ell = np.array(self.k)
        power = np.array([[cosmology.angular_cl(i, j, ell) for j in tracers] for i in tracers])
        return Solve(ell, np.array(self.z), power, time.process_time() - started, [])


@cache
def sample(split: str) -> list[Point]:
    requests = (ShearRequest(p, (), CENTRES, k=ELL, log10T_AGN=t) for p, t in drawn("shear", split))
    return one_each(requests, shard_name(split, "shear"))
