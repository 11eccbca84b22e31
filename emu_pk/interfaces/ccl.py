"""A CCL cosmology whose linear spectrum is the emulator's."""

from typing import Any

import numpy as np
import pyccl

from emu_pk._arrays import Floats
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.vectors import Params, as_floats
from emu_pk.emulator import PkEmulator

_SCALE_FACTORS = 64
_BEYOND = (1e-5, 2000.0)  # h/Mpc: past the domain, to span CCL's own integrals
_ACOUSTIC = (0.01, 1.0)


def _crowded(low: float, high: float, count: int) -> Floats:
    """From `low` to `high` in the logarithm, with nodes that crowd towards both.

    CCL's splines are natural ones, and so go astray where a curve bends at an end, or has a kink.
    """
    return low * (high / low) ** ((1 - np.cos(np.linspace(0, np.pi, count))) / 2)


def _wavenumbers(lowest: float, highest: float) -> Floats:
    """Dense through the BAO, and at the kinks where the extrapolation begins."""
    pieces = (
        _crowded(_BEYOND[0], lowest, 30),
        _crowded(lowest, _ACOUSTIC[0], 180),
        np.geomspace(*_ACOUSTIC, 300),
        _crowded(_ACOUSTIC[1], highest, 120),
        _crowded(highest, _BEYOND[1], 30),
    )
    return np.append(np.concatenate([piece[:-1] for piece in pieces]), _BEYOND[1])


def to_ccl(
    params: Params, emulator: PkEmulator | None = None, **options: Any
) -> pyccl.CosmologyCalculator:
    """`options` go to the calculator, as in `nonlinear_model="halofit"`.

    Above z = 5, CCL scales the spectrum by its own growth factor.
    """
    p, emulator = as_floats(params), emulator or PkEmulator(backend="numpy")
    a, k = (
        1 / _crowded(1, 1 + emulator.z_range[1], _SCALE_FACTORS)[::-1],
        _wavenumbers(*emulator.k_range),
    )
    power = emulator.pk(k, 1 / a - 1, p, extrapolate=True)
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
            "a": a,
            "k": k * p.h,
            "delta_matter:delta_matter": np.asarray(power, dtype=float) / p.h**3,
        },
        **options,
    )
