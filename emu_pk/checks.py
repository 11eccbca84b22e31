"""Refusing concrete input outside the domain, with a message that names each offender."""

import math
from collections.abc import Iterator
from types import ModuleType

import numpy as np

from emu_pk import domain
from emu_pk.domain import CORE, WIDE, Range, within
from emu_pk.parameters import Array, Parameters

_LISTED = 5  # offending values of k or z
# Any finite ln10A_s is valid, but one this small and not zero can only be A_s itself.
_MISTAKEN_AMPLITUDES = (1e-12, 1e-6)
_SLIPS: dict[str, tuple[Range, str]] = {
    "h": ((20, 150), "That looks like H0 in km/s/Mpc; h is H0 / 100."),
    "omega_b": ((0.03, 0.1), "That looks like Omega_b; omega_b is Omega_b h^2."),
    "omega_cdm": ((0.3, 1.0), "That looks like Omega_cdm or Omega_m; omega_cdm is Omega_cdm h^2."),
    "sum_mnu": ((10, 1000), "That looks like meV; sum_mnu is in eV."),
}


class OutsideDomain(ValueError):
    """Well-formed input that the emulator does not cover. A sampler rejects such a point."""


def amplitude_is_mistaken(ln10A_s: Array) -> Array:
    return within(ln10A_s, _MISTAKEN_AMPLITUDES)


def is_valid(p: Parameters, xp: ModuleType = np) -> Array:
    """In the domain, and free of the one slip that the domain would let through."""
    return domain.contains(p, xp) & (amplitude_is_mistaken(p.ln10A_s) ^ True)


def _span(bounds: Range) -> str:
    return f"{bounds[0]:g} to {bounds[1]:g}"


def _box_problems(p: Parameters) -> Iterator[str]:
    for name, bounds in WIDE.items():
        if not within(value := getattr(p, name), bounds):
            looks_like, hint = _SLIPS.get(name, ((math.nan, math.nan), ""))
            hint = f" {hint}" if within(value, looks_like) else ""
            yield f"{name} = {value:.7g} is outside {_span(bounds)}.{hint}"


def _dark_energy_problems(p: Parameters) -> Iterator[str]:
    """For a point in the wide box, but not in the core one."""
    not_negative, small_early = domain.dark_energy_suits_wide(p, math)
    if not_negative and not domain.keeps_expanding(p, math):
        yield (
            f"With Omega_k = {p.Omega_k:.7g}, w0 = {p.w0:.7g} and so little matter, H falls below "
            f"{domain.MIN_EXPANSION:g} H0 in the past. The expansion stalls, or there is no big "
            "bang at all, and CLASS has no spectrum for such a universe."
        )
    if not_negative and small_early:
        return
    beyond = " and ".join(
        f"{name} = {getattr(p, name):.7g} is outside {_span(bounds)}"
        for name, bounds in CORE.items()
        if not within(getattr(p, name), bounds)
    )
    today, early = domain.dark_energy_today_and_early(p, math)
    if not not_negative:
        yield (
            f"The dark-energy density, 1 - Omega_m - Omega_k = {today:.4g}, is negative. "
            f"That is allowed only in the core box, and {beyond}."
        )
    else:
        yield (
            f"With w0 = {p.w0:.7g} and wa = {p.wa:.7g}, dark energy is {early:.1%} of the total at "
            f"z = {domain.EARLY_REDSHIFT:g}. More than {domain.MAX_EARLY_FRACTION:.0%} is allowed "
            f"only in the core box, and {beyond}."
        )


def parameter_problems(p: Parameters) -> list[str]:
    """For Python floats."""
    problems = list(_box_problems(p))
    for name in ("n_s", "ln10A_s"):
        if not math.isfinite(value := getattr(p, name)):
            problems.append(f"{name} = {value} is not finite; any finite value is valid.")
    if amplitude_is_mistaken(p.ln10A_s):
        problems.append(
            f"ln10A_s = {p.ln10A_s:.7g} looks like A_s; ln10A_s is ln(1e10 A_s), "
            f"here {math.log(1e10 * p.ln10A_s):.4f}."
        )
    if not domain.fractions_are_valid(p):
        problems.append(
            f"nu_r1 = {p.nu_r1:.7g} and nu_r2 = {p.nu_r2:.7g} must each lie from 0 to 1, "
            "as must their sum."
        )
    if p.w0 + p.wa >= 0:
        problems.append(f"w0 + wa = {p.w0:.7g} + {p.wa:.7g} must be below 0.")
    if not problems and not domain.in_box(p, CORE):
        problems.extend(_dark_energy_problems(p))
    return problems


def range_problems(name: str, values: Array, bounds: Range, unit: str = "") -> list[str]:
    if not values.size:
        return []
    low, high = (values.min(), values.max()) if values.ndim else (values, values)
    if within(float(low), bounds) and within(float(high), bounds):
        return []
    outside = values[~within(values.astype(float), bounds)]
    listed = ", ".join(f"{value:.7g}" for value in outside[:_LISTED])
    more = f" and {len(outside) - _LISTED} more" if len(outside) > _LISTED else ""
    return [f"{name} = {listed}{more} is outside {_span(bounds)}{unit}."]


def refuse(problems: list[str]) -> None:
    if problems:
        raise OutsideDomain("Outside the emulator's domain:\n  " + "\n  ".join(problems))
