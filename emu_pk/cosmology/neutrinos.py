"""The named ways of splitting the neutrino mass sum between three states."""

import numpy as np

from emu_pk._arrays import Real, Truth, is_traced
from emu_pk._arrays.namespace import with_jax
from emu_pk.cosmology.errors import Unphysical

# NuFIT 5.0 (Esteban et al. 2020), in eV^2.
_SOLAR = 7.42e-5
_ATMOSPHERIC_NORMAL = 2.514e-3
_ATMOSPHERIC_INVERTED = 2.497e-3

_LEAST_MASS = 5e-11  # eV: CLASS is given ten decimals
FIXED_FRACTIONS = {"degenerate": (1 / 3, 1 / 3), "single": (0.0, 0.0)}
# The squared masses of the two heavier states when the lightest is massless.
_SPLITTINGS = {
    "normal": (_SOLAR, _ATMOSPHERIC_NORMAL),
    "inverted": (_ATMOSPHERIC_INVERTED - _SOLAR, _ATMOSPHERIC_INVERTED),
}
ORDERINGS = (*FIXED_FRACTIONS, *_SPLITTINGS)


def is_counted(mass: Real) -> Truth:
    """Whether a state is matter, as in CLASS, where any mass makes it so."""
    return mass > _LEAST_MASS


def minimum_sum(ordering: str) -> float:
    """The smallest `sum_mnu`, in eV, that the ordering allows."""
    return sum(splitting**0.5 for splitting in _SPLITTINGS.get(ordering, ()))


def sum_with_lightest(ordering: str, lightest: Real) -> Real:
    """For any ordering but "single"."""
    heavier = _SPLITTINGS.get(ordering, (0.0, 0.0))
    return lightest + sum((lightest * lightest + splitting) ** 0.5 for splitting in heavier)


def lightest_mass(sum_mnu: Real, middle: float, heavy: float) -> Real:
    """The squares of the other two exceed its own by `middle` and `heavy`."""
    lightest = (sum_mnu - (middle**0.5 + heavy**0.5)) / 2
    for _ in range(6):  # Newton's method on a convex function: converged to round-off
        m2, m3 = (lightest * lightest + middle) ** 0.5, (lightest * lightest + heavy) ** 0.5
        lightest = lightest - (lightest + m2 + m3 - sum_mnu) / (1 + lightest / m2 + lightest / m3)
    return lightest


def mass_fractions(ordering: str, sum_mnu: Real) -> tuple[Real, Real]:
    """`(nu_r1, nu_r2)` of a named ordering. Below `minimum_sum`: an error, or NaN if traced."""
    if ordering in FIXED_FRACTIONS:
        return FIXED_FRACTIONS[ordering]
    lowest = minimum_sum(ordering)
    if is_traced(sum_mnu):
        sum_mnu = with_jax().nan_unless(sum_mnu >= lowest, sum_mnu)
    elif sum_mnu < lowest if isinstance(sum_mnu, float) else np.any(sum_mnu < lowest):
        raise Unphysical(
            f"sum_mnu = {np.nanmin(sum_mnu):g} eV is below {lowest:.4f} eV, the least that the "
            f"{ordering} ordering allows."
        )
    middle, heavy = _SPLITTINGS[ordering]
    lightest = lightest_mass(sum_mnu, middle, heavy)
    return lightest / sum_mnu, (lightest * lightest + middle) ** 0.5 / sum_mnu
