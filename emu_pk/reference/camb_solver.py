"""Running CAMB, which teaches and scouts. It is never the truth of a claim."""

import math
import os
from collections import Counter
from typing import Any

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import Radiation, first_mode, n_eff_per_state
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of

CAMB_VERSION = "2.1.0"
ACCURACY: dict[str, Any] = {"AccuracyBoost": 2, "lAccuracyBoost": 3}
_VARIABLES = ["delta_tot", "delta_nonu", "v_baryon_cdm", "H"]


def camb_settings(p: Parameters) -> Any:
    """A `CAMBparams` with CLASS's neutrinos: each state has the temperature `T_ncdm`."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # one process a core fills a machine best
    import camb

    n_eff = value_of(p, "N_eff")
    settings = camb.set_params(
        H0=100 * p.h, ombh2=p.omega_b, omch2=p.omega_cdm, omk=p.Omega_k, mnu=0, nnu=n_eff,
        As=1e-10 * math.exp(p.ln10A_s), ns=p.n_s, nrun=value_of(p, "alpha_s"),
        zrei=value_of(p, "z_reio"), TCMB=value_of(p, "T_cmb"), YHe=float(value_of(p, "YHe")),
        dark_energy_model="ppf", w=p.w0, wa=p.wa, WantCls=False, **ACCURACY,
    )  # fmt: skip
    settings.Transfer.accurate_massive_neutrinos = True
    if states := Counter(mass for mass in (round(float(m), 10) for m in p.masses) if mass > 0):
        densities = [count * Radiation.of(p).neutrinos(m, 1.0) for m, count in states.items()]
        settings.share_delta_neff, settings.nu_mass_eigenstates = False, len(states)
        settings.num_nu_massive, settings.nu_mass_numbers = states.total(), list(states.values())
        settings.nu_mass_degeneracies = [count * n_eff_per_state(p) for count in states.values()]
        settings.num_nu_massless = max(n_eff - states.total() * n_eff_per_state(p), 0)
        settings.nu_mass_fractions = [density / sum(densities) for density in densities]
        settings.omnuh2 = sum(densities)
    return settings


def camb_power(p: Parameters, k: Array, z: Array) -> Array:
    """P by field, `z` and `k`, solved at exactly those. It is NaN below the first mode."""
    settings = camb_settings(p)
    import camb

    k_mpc, curvature = k * p.h, -p.Omega_k * (p.h / c.HUBBLE_DISTANCE) ** 2
    exists, power = k_mpc > first_mode(p), np.full((2, len(z), len(k)), np.nan)
    k_mpc = k_mpc[exists]
    settings.set_matter_power(
        kmax=k_mpc.max(), silent=True, accurate_massive_neutrino_transfers=True
    )
    total, cold, baryon_speed, rate = (
        camb.get_background(settings)
        .get_redshift_evolution(
            np.sqrt(k_mpc**2 + curvature), z, _VARIABLES, ACCURACY["lAccuracyBoost"]
        )
        .T
    )
    # CLASS's contrast is in the matter's rest frame. CAMB has no output for the neutrinos' share
    # of that shift, which reaches 5 % on the horizon at z = 200, and is for CLASS to teach.
    shift = 3 * rate * baryon_speed / k_mpc * p.omega_b / (p.omega_b + p.omega_cdm)
    contrast = np.stack([total, cold]) + shift
    volume = 2 * math.pi**2 / k[exists] ** 3
    power[..., exists] = contrast**2 * settings.scalar_power(k_mpc) * volume
    return power
