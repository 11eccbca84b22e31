"""The named ways of splitting the neutrino mass sum between three states."""

from types import ModuleType

import numpy as np

from emu_pk.parameters import Array

# NuFIT 5.0 (Esteban et al. 2020), in eV^2.
_SOLAR = 7.42e-5
_ATMOSPHERIC_NORMAL = 2.514e-3
_ATMOSPHERIC_INVERTED = 2.497e-3

_FIXED_FRACTIONS = {"degenerate": (1 / 3, 1 / 3), "single": (0.0, 0.0)}
# The squared masses of the two heavier states when the lightest is massless.
_SPLITTINGS = {
    "normal": (_SOLAR, _ATMOSPHERIC_NORMAL),
    "inverted": (_ATMOSPHERIC_INVERTED - _SOLAR, _ATMOSPHERIC_INVERTED),
}
ORDERINGS = (*_FIXED_FRACTIONS, *_SPLITTINGS)


def minimum_sum(ordering: str) -> float:
    """The smallest `sum_mnu`, in eV, that the ordering allows."""
    return sum(splitting**0.5 for splitting in _SPLITTINGS.get(ordering, ()))


def mass_fractions(ordering: str, sum_mnu: Array, xp: ModuleType = np) -> tuple[Array, Array]:
    """`(nu_r1, nu_r2)` of a named ordering. Below `minimum_sum`, `nu_r1` is negative."""
    if ordering in _FIXED_FRACTIONS:
        return _FIXED_FRACTIONS[ordering]
    middle, heavy = _SPLITTINGS[ordering]
    lightest = (sum_mnu - minimum_sum(ordering)) / 2
    for _ in range(6):  # Newton's method on a convex function: converged to round-off
        m2, m3 = xp.sqrt(lightest**2 + middle), xp.sqrt(lightest**2 + heavy)
        lightest = lightest - (lightest + m2 + m3 - sum_mnu) / (1 + lightest / m2 + lightest / m3)
    return lightest / sum_mnu, xp.sqrt(lightest**2 + middle) / sum_mnu
