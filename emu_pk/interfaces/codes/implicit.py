"""A `Cosmology` from quantities that the codes take in place of a parameter, and solve for.

Beyond the arguments of `make_cosmology`, these are:

- `theta_peak`, `theta_star` or `theta_MC`, in radians, for h; with `H0_range` to bound it.
- `omega_matter` or `Omega_matter`, with the massive neutrinos' whole density, for `omega_cdm`.
- `S8`, for the amplitude.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Range, Real, within
from emu_pk._arrays.inputs import unwrapped
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.conversions import build_cosmology
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.distances import matter_fraction
from emu_pk.cosmology.errors import Unphysical
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import as_rows
from emu_pk.derived import recombination
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes.code import Inputs, checked, slot_of

ANGLES: dict[str, Callable[[Parameters, Namespace], Array]] = {
    "theta_peak": partial(recombination.angle, "peak"),
    "theta_star": partial(recombination.angle, "star"),
    "theta_MC": recombination.cosmomc_angle,
}
_SECANT_STEPS = 7
_SOLVED_WITHIN = 1e-7  # of the angle


def has_columns(values: Inputs) -> bool:
    return any(isinstance(value, np.ndarray) and value.ndim for value in values.values())


def _unperturbed(values: Inputs, lenient: bool) -> Array:
    """Rows for the background alone."""
    kept = {n: x for n, x in values.items() if slot_of(n) not in ("ln10A_s", "z_reio")}
    return as_rows(build_cosmology(kept | {"ln10A_s": 3.0}, lenient=lenient))


def _with_cold_density(values: Inputs, lenient: bool) -> dict[str, Any]:
    values = dict(values)
    if not (given := [name for name in values if slot_of(name) == "omega_cdm"]):
        return values
    if len(given) > 1:
        raise TypeError(f"Give only one of {', '.join(given).replace('_matter', '_m')}.")
    if (name := given[0]) in ("omega_matter", "Omega_matter"):
        total = values.pop(name)
        rows = _unperturbed(values | {"omega_cdm": 0.0}, lenient)
        p = Parameters.of(rows)
        others = p.omega_b + Background(p, namespace_for(rows)).massive_neutrinos(1.0)
        values["omega_cdm"] = unwrapped(total * (p.h**2 if name[0] == "O" else 1) - others)
    return values


def _h_with_angle(name: str, wanted: Real, values: Inputs, bounds: Range, lenient: bool) -> Real:
    """By the secant method in the logarithms, between which the relation is nearly a line."""
    xp = namespace_for(wanted, *values.values())
    low, high = np.log(BACKGROUND_DOMAIN.box["h"]) + np.array([-0.05, 0.05])

    def miss(ln_h: Real) -> Array:
        rows = _unperturbed(_with_cold_density({**values, "h": xp.exp(ln_h)}, lenient), lenient)
        found = ANGLES[name](Parameters.of(rows[..., None, :]), namespace_for(rows))
        return xp.log(found[..., 0] / wanted)

    before, ln_h = xp.log(0.65), xp.log(0.7)
    missed = miss(before)
    for _ in range(_SECANT_STEPS):
        now = miss(ln_h)
        change = xp.where(now == missed, 1.0, now - missed)
        before, ln_h, missed = ln_h, xp.clip(ln_h - now * (ln_h - before) / change, low, high), now
    found = (xp.abs(missed) < _SOLVED_WITHIN) & within(100 * xp.exp(ln_h), bounds)
    problem = "No H0 from {:g} to {:g} gives 100 theta = {:.7g}."
    return checked(
        unwrapped(xp.exp(ln_h)), found, lambda: Unphysical(problem.format(*bounds, 100 * wanted))
    )


def resolve(values: Inputs, emulator: PkEmulator | None = None) -> Cosmology:
    """Columns give a `Cosmology` of columns, in which a bad row lies outside the domain."""
    values = dict(values)
    lenient, (low, high) = has_columns(values), values.pop("H0_range", (0, np.inf))
    for slot in ("h", "ln10A_s"):
        if len(given := [name for name in values if slot_of(name) == slot]) > 1:
            raise TypeError(f"Give only one of {', '.join(given)}.")
    with np.errstate(all="ignore"):
        for name in ANGLES.keys() & values:
            least, most = (100 * h for h in BACKGROUND_DOMAIN.box["h"])
            bounds, wanted = (max(low, least), min(high, most)), values.pop(name)
            values["h"] = _h_with_angle(name, wanted, values, bounds, lenient)
        values = _with_cold_density(values, lenient)
        if "S8" in values:
            xp = namespace_for(rows := _unperturbed(values, lenient))
            matter = matter_fraction(Parameters.of(rows), xp.zeros(()), xp)
            values["sigma8"] = values.pop("S8") * xp.sqrt(0.3 / matter)
        return build_cosmology(values, emulator, lenient)
