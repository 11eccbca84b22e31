"""The factors of the spectrum that are known in closed form.

P = exp(`ln_known_factors` + R), where the reduced spectrum R is what has to be learnt. R tends
to a constant of order one on large scales, and depends on neither `n_s` nor `ln10A_s`.
"""

import math

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters

_FIRST_CLOSED_MODE = 3 / 8  # 3K/k^2 at k^2 = 8K
# 2 pi^2 A_s (2/5)^2 (c / 100 km/s/Mpc)^4, with A_s in units of 1e-10.
_LN_NORMALISATION = math.log(2 * math.pi**2 * 1e-10 * 0.16 * c.HUBBLE_DISTANCE**4)


def curvature_factor(k: Array, omega_k: Real, xp: Namespace = NUMPY) -> Array:
    """1 - 3K/k^2, levelling off smoothly below the first mode of a closed universe.

    There it has no meaning, and the 16 was chosen only to keep it positive.
    """
    ratio = omega_k * (-3 / c.HUBBLE_DISTANCE**2 / k**2)
    excess = xp.maximum(ratio - _FIRST_CLOSED_MODE, 0)
    return 1 - ratio + excess - excess / xp.sqrt(1 + 16 * excess**2)


def ln_known_factors(ln_k: Real, p: Parameters, xp: Namespace = NUMPY) -> Array:
    """All but the curvature factor squared, for k in h/Mpc and P in (Mpc/h)^3."""
    ln_h = xp.log(p.h)
    ln_omega = xp.log(p.omega_b + p.omega_cdm)
    at_unit_k = _LN_NORMALISATION + 4 * ln_h - 2 * ln_omega + p.ln10A_s
    return at_unit_k + (p.n_s - 1) * (ln_h - math.log(c.K_PIVOT)) + p.n_s * ln_k


def reduced_spectrum(power: Array, k: Array, p: Parameters) -> Array:
    return np.log(power / curvature_factor(k, p.Omega_k) ** 2) - ln_known_factors(np.log(k), p)


def ln_smooth_transfer(k: Array, p: Parameters, xp: Namespace) -> Array:
    """ln T with no oscillation: the fit of Eisenstein & Hu (1998), equations 28 to 31."""
    omega = p.omega_b + p.omega_cdm
    baryons = p.omega_b / omega
    alpha = 1 - 0.328 * xp.log(431 * omega) * baryons + 0.38 * xp.log(22.3 * omega) * baryons**2
    shape = omega * (alpha + (1 - alpha) / (1 + (0.43 * k * p.h * acoustic_scale(p, xp)) ** 4))
    q = k * p.h * (c.T_CMB / 2.7) ** 2 / shape
    return -xp.log1p((14.2 + 731 / (1 + 62.5 * q)) * q**2 / xp.log(2 * math.e + 1.8 * q))
