"""The factors of the spectrum that are known in closed form.

P = exp(`ln_known_factors` + R), where the reduced spectrum R is what has to be learnt. R tends
to a constant of order one on large scales, and depends on neither `n_s` nor `ln10A_s`.
"""

import math
from types import ModuleType

import numpy as np

from emu_pk import constants as c
from emu_pk.parameters import Array, Parameters

_FIRST_CLOSED_MODE = 3 / 8  # 3K/k^2 at k^2 = 8K
# 2 pi^2 A_s (2/5)^2 (c / 100 km/s/Mpc)^4, with A_s in units of 1e-10.
_LN_NORMALISATION = math.log(2 * math.pi**2 * 1e-10 * 0.16 * c.HUBBLE_DISTANCE**4)


def curvature_factor(k: Array, omega_k: Array, xp: ModuleType = np) -> Array:
    """1 - 3K/k^2, levelling off smoothly below the first mode of a closed universe."""
    ratio = omega_k * (-3 / c.HUBBLE_DISTANCE**2 / k**2)
    excess = xp.maximum(ratio - _FIRST_CLOSED_MODE, 0)
    return 1 - ratio + excess - excess / xp.sqrt(1 + 16 * excess**2)


def ln_known_factors(ln_k: Array, p: Parameters, xp: ModuleType = np) -> Array:
    """All but the curvature factor squared, for k in h/Mpc and P in (Mpc/h)^3."""
    ln_h = xp.log(p.h)
    ln_omega = xp.log(p.omega_b + p.omega_cdm)
    at_unit_k = _LN_NORMALISATION + 4 * ln_h - 2 * ln_omega + p.ln10A_s
    return at_unit_k + (p.n_s - 1) * (ln_h - math.log(c.K_PIVOT)) + p.n_s * ln_k


def reduced_spectrum(power: Array, k: Array, p: Parameters) -> Array:
    return np.log(power / curvature_factor(k, p.Omega_k) ** 2) - ln_known_factors(np.log(k), p)
