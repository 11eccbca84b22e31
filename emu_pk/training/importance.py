"""How much an error matters: roughly the inverse of the accuracy sought. Tuned by trial."""

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background import Background, slowest_expansion
from emu_pk.cosmology.constants import HUBBLE_DISTANCE
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import standard
from emu_pk.cosmology.verdicts import in_box
from emu_pk.reference.regions import REGIONS, WIDE
from emu_pk.training.target import DOMAIN


def _has_options(p: Parameters) -> Array:
    moved = [np.abs(getattr(p, name) / standard(p, name) - 1) > 0.02 for name in DOMAIN.optional]
    return np.any(moved, axis=0)


def repeats(rows: Array) -> Array:
    """How many times each counts in the last steps, which favour the tightest limits."""
    p = Parameters.of(rows)
    inside = [in_box(p, box) for box in (REGIONS["survey"].box, DOMAIN.core, WIDE)]
    return np.select([_has_options(p), *inside], [1, 5, 4, 3], 1)


def of_slopes(for_forecasts: Array) -> Array:
    """A forecast turns an error of 0.02 % in the mass slope into 0.7 % in the mass's error bar."""
    return np.where(for_forecasts, 3.0, 1.0)


def _by_cosmology(p: Parameters) -> Array:
    is_usual = in_box(p, REGIONS["survey"].box) | REGIONS["lcdm"].contains(p)
    is_tame = (p.omega_b < 0.3 * p.omega_cdm) & (np.abs(p.Omega_k) + np.abs(p.wa) < 1e-9)
    region = np.select(
        [is_usual, in_box(p, DOMAIN.core), in_box(p, WIDE), is_tame], [1.9, 1.0, 0.4, 0.3], 0.17
    )
    extreme = (Background(p).dark_energy_fraction(1 / 6) > 0.7) | (slowest_expansion(p) < 0.6)
    early = np.abs(DOMAIN.dark_energy_today_and_early(p)[1])
    options = np.where(_has_options(p), 0.45, 1)
    return region * options * np.where(extreme, 0.6, 1) * (0.45 + 0.55 / (1 + early / 0.02))


def importance(rows: Array, k: Array, for_teacher: bool = False) -> Array:
    """By cosmology and wavenumber. The teacher has the capacity to be right at all of them."""
    p = Parameters.of(rows[:, None])
    if for_teacher:
        band: Array = np.select([k < 5e-4, k > 400, k > 20], [0.3, 0.2, 0.6], 1)
        return (_by_cosmology(p) * band).astype(np.float32)
    curvature = -p.Omega_k / HUBBLE_DISTANCE**2
    exists = (k > 0.7 * DOMAIN.k[0]) & (k < 1.4 * DOMAIN.k[1])
    exists = exists & (k**2 > 0.5 * np.maximum(8 * curvature, -curvature))
    band = (0.15 + 0.85 / (1 + (5.5e-4 / k) ** 4)) * np.where(k > 20, 0.4, 1)
    band = band * (1 + 1.0 / (1 + (k / 0.004) ** 2))  # the hardest scales, which set most maxima
    band = band * (1 + 0.4 * np.exp(-(np.log(k / 0.15) ** 2) / 2))  # those that set sigma8
    return (_by_cosmology(p) * band * np.where(exists, 1, 0.03)).astype(np.float32)


def by_redshift(z: Array, for_teacher: bool = False) -> Array:
    falling = 0.12 + 0.88 / (1 + (z / 12) ** 2)
    if for_teacher:
        return falling**0.6
    return (falling**0.4 * (0.9 + 0.45 / (1 + z) ** 2)).astype(np.float32)  # today is the hardest
