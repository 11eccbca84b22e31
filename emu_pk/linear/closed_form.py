"""The factors of the spectrum that are known in closed form.

P = exp(`ln_known_factors` + R), where the reduced spectrum R is what has to be learnt. R tends
to a constant of order one on large scales, and depends on neither `n_s` nor `ln10A_s`.
"""

import math
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of

_FIRST_CLOSED_MODE = 3 / 8  # 3K/k^2 at k^2 = 8K
# 2 pi^2 A_s (2/5)^2 (c / 100 km/s/Mpc)^4, with A_s in units of 1e-10.
_LN_NORMALISATION = math.log(2 * math.pi**2 * 1e-10 * 0.16 * c.HUBBLE_DISTANCE**4)


def curvature_factor(k: Array, omega_k: Real, xp: Namespace = NUMPY) -> Array:
    """1 - 3K/k^2, levelling off smoothly below the first mode of a closed universe.

    There it has no meaning, and the 16 was chosen only to keep it positive.
    """
    ratio = omega_k * (-3 / c.HUBBLE_DISTANCE**2 / k**2)
    excess = xp.maximum(ratio - _FIRST_CLOSED_MODE, 0)
    return 1 - ratio + excess - excess * xp.rsqrt(1 + 16 * excess**2)


def ln_known_factors(ln_k: Real, p: Parameters, xp: Namespace = NUMPY) -> Array:
    """All but the running and the curvature factor squared, for k in h/Mpc and P in (Mpc/h)^3."""
    ln_h = xp.log(p.h)
    ln_omega = xp.log(p.omega_b + p.omega_cdm)
    at_unit_k = _LN_NORMALISATION + 4 * ln_h - 2 * ln_omega + p.ln10A_s
    return at_unit_k + (p.n_s - 1) * (ln_h - math.log(c.K_PIVOT)) + p.n_s * ln_k


def ln_running(ln_k: Real, ln_h: Real, alpha_s: Real) -> Real:
    return alpha_s / 2 * (ln_k + ln_h - math.log(c.K_PIVOT)) ** 2


class Scalars(NamedTuple):
    """All that the closed forms need to know of a cosmology, along the last axis."""

    scale: Array  # the acoustic one, in Mpc/h
    others: Array  # its logarithm, ln P's constant, n_s and Omega_k; ln h and alpha_s if it runs


def scalars_of(p: Parameters, xp: Namespace) -> Scalars:
    scale = acoustic_scale(p, xp) * p.h
    running = [] if p.alpha_s is None else [xp.log(p.h), p.alpha_s]
    others = [xp.log(scale), ln_known_factors(0.0, p, xp), p.n_s, p.Omega_k, *running]
    return Scalars(scale, xp.stack(others, -1))


def reduced_spectrum(power: Array, k: Array, p: Parameters) -> Array:
    running = ln_running(np.log(k), np.log(p.h), value_of(p, "alpha_s"))
    known = ln_known_factors(np.log(k), p) + running
    return np.log(power / curvature_factor(k, p.Omega_k) ** 2) - known


def ln_no_wiggle_transfer(
    k: Array, p: Parameters, omega: Real, horizon: Real, xp: Namespace
) -> Array:
    """ln T of Eisenstein & Hu (1998, equations 28 to 31), for this matter and sound horizon."""
    baryons = p.omega_b / omega
    alpha = 1 - 0.328 * xp.log(431 * omega) * baryons + 0.38 * xp.log(22.3 * omega) * baryons**2
    # Capped long after the step is over, so that derivatives stay inside float32.
    phase = xp.minimum(0.43 * k * p.h * horizon, 1e3)
    q = (
        k
        * p.h
        * (value_of(p, "T_cmb") / 2.7) ** 2
        / (omega * (alpha + (1 - alpha) / (1 + phase**4)))
    )
    return -xp.log1p((14.2 + 731 / (1 + 62.5 * q)) * q**2 / xp.log(2 * math.e + 1.8 * q))


def ln_smooth_transfer(k: Array, p: Parameters, xp: Namespace) -> Array:
    """ln T with no oscillation."""
    return ln_no_wiggle_transfer(k, p, p.omega_b + p.omega_cdm, acoustic_scale(p, xp), xp)
