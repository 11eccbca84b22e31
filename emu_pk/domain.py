"""Where the emulator is valid: two boxes, `CORE` and `WIDE`, and the conditions on them."""

import math
from collections.abc import Mapping
from functools import reduce
from operator import and_
from types import ModuleType

import numpy as np

from emu_pk.background import OMEGA_PER_EV, ONE_MOMENTUM, Background
from emu_pk.parameters import Array, Parameters

Range = tuple[float, float]

K_RANGE: Range = (1e-4, 300.0)  # h/Mpc
Z_RANGE: Range = (0.0, 5.0)
CORE: dict[str, Range] = {
    "omega_b": (0.017, 0.028),
    "omega_cdm": (0.05, 0.30),
    "h": (0.55, 0.85),
    "sum_mnu": (0.0, 0.6),
    "w0": (-1.5, -0.5),
    "wa": (-1.0, 0.6),
    "Omega_k": (-0.15, 0.15),
}
WIDE: dict[str, Range] = CORE | {"h": (0.50, 0.90), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0)}
EARLY_REDSHIFT = 1000.0
MAX_EARLY_FRACTION = 0.10
MIN_EXPANSION = 0.2  # H / H0

# A bound stays inside when it is rounded to float32, or is the end of a float32 `logspace`.
_ROUNDING = 3e-6
# The guard runs on every call, so it uses the cheap neutrino density. These cover its error.
_EARLY_FRACTION_SLACK = 1.005
_DENSITY_SLACK = 1e-6
_STALL_SCALE_FACTORS = (0.6, 0.63, 0.66)  # where H is least, if it nears `MIN_EXPANSION`


def within(value: Array, bounds: Range) -> Array:
    """Inclusive, and false for NaN."""
    low, high = bounds
    return (value >= low - _ROUNDING * abs(low)) & (value <= high + _ROUNDING * abs(high))


def in_box(p: Parameters, box: Mapping[str, Range]) -> Array:
    return reduce(and_, (within(getattr(p, name), bounds) for name, bounds in box.items()))


def fractions_are_valid(p: Parameters) -> Array:
    return (p.nu_r1 >= 0) & (p.nu_r2 >= 0) & (p.nu_r1 + p.nu_r2 <= 1 + _ROUNDING)


def dark_energy_today_and_early(p: Parameters, xp: ModuleType = np) -> tuple[Array, Array]:
    """The dark-energy fractions at z = 0 and at `EARLY_REDSHIFT`."""
    background = Background(p, xp, ONE_MOMENTUM)
    return (
        background.dark_energy(1.0) / p.h**2,
        background.dark_energy_fraction(1 / (1 + EARLY_REDSHIFT)),
    )


def dark_energy_suits_wide(p: Parameters, xp: ModuleType = np) -> tuple[Array, Array]:
    """Whether its density is not negative, and whether it is small enough early on."""
    today, early = dark_energy_today_and_early(p, xp)
    return today >= -_DENSITY_SLACK, early <= MAX_EARLY_FRACTION * _EARLY_FRACTION_SLACK


def keeps_expanding(p: Parameters, xp: ModuleType = np) -> Array:
    """False where the expansion stalls or reverses, as in a closed, light, very phantom universe.

    CLASS can solve none of those, and the growth diverges as H nears 0.
    """
    matter, curvature = p.omega_b + p.omega_cdm + OMEGA_PER_EV * p.sum_mnu, p.Omega_k * p.h**2
    dark_energy = p.h**2 - curvature - matter

    def expands(a: float) -> Array:
        dilution = xp.exp(-3 * ((p.w0 + p.wa) * math.log(a) + p.wa * (1 - a)))
        return matter + curvature * a + dark_energy * dilution > MIN_EXPANSION**2 * a**3 * p.h**2

    return reduce(and_, map(expands, _STALL_SCALE_FACTORS))


def _meets_shared_conditions(p: Parameters, xp: ModuleType) -> Array:
    finite = xp.isfinite(p.n_s) & xp.isfinite(p.ln10A_s)
    return finite & fractions_are_valid(p) & (p.w0 + p.wa < 0)


def in_core(p: Parameters, xp: ModuleType = np) -> Array:
    return in_box(p, CORE) & _meets_shared_conditions(p, xp)


def in_wide(p: Parameters, xp: ModuleType = np) -> Array:
    not_negative, small_early = dark_energy_suits_wide(p, xp)
    physical = not_negative & small_early & keeps_expanding(p, xp)
    return in_box(p, WIDE) & _meets_shared_conditions(p, xp) & physical


def contains(p: Parameters, xp: ModuleType = np) -> Array:
    return in_core(p, xp) | in_wide(p, xp)
