"""A CCL cosmology whose linear spectrum is the emulator's."""

from typing import Any

import numpy as np
import pyccl

from emu_pk import constants as c
from emu_pk.cosmology import Params, as_vector
from emu_pk.domain import Z_RANGE
from emu_pk.emulator import PkEmulator
from emu_pk.parameters import Parameters

_SCALE_FACTORS = np.linspace(1 / (1 + Z_RANGE[1]), 1, 48)
# In h/Mpc: past the domain, to span CCL's own integrals, and dense through the BAO.
_K = np.concatenate(
    [
        np.geomspace(1e-5, 0.01, 60, endpoint=False),
        np.geomspace(0.01, 1, 260, endpoint=False),
        np.geomspace(1, 2000, 60),
    ]
)


def to_ccl(
    params: Params, emulator: PkEmulator | None = None, **options: Any
) -> pyccl.CosmologyCalculator:
    """`options` go to the calculator, as in `nonlinear_model="halofit"`.

    Above z = 5, CCL scales the spectrum by its own growth factor.
    """
    p = Parameters(*as_vector(params).tolist())
    power = (emulator or PkEmulator()).pk(_K, 1 / _SCALE_FACTORS - 1, p, extrapolate=True)
    return pyccl.CosmologyCalculator(
        Omega_c=p.omega_cdm / p.h**2,
        Omega_b=p.omega_b / p.h**2,
        h=p.h,
        n_s=p.n_s,
        A_s=1e-10 * np.exp(p.ln10A_s),
        Omega_k=p.Omega_k,
        w0=p.w0,
        wa=p.wa,
        m_nu=[max(mass, 0.0) for mass in p.masses],
        mass_split="list",
        Neff=c.N_EFF,
        T_CMB=c.T_CMB,
        T_ncdm=c.T_NCDM,
        pk_linear={
            "a": _SCALE_FACTORS,
            "k": _K * p.h,
            "delta_matter:delta_matter": np.asarray(power, dtype=float) / p.h**3,
        },
        **options,
    )
