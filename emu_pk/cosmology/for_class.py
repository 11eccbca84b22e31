"""A cosmology in CLASS's names."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from emu_pk._arrays import Real, within
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import n_eff_per_state
from emu_pk.cosmology.names import class_name
from emu_pk.cosmology.parameters import MASS_FRACTIONS, Parameters
from emu_pk.cosmology.standard import value_of


def rounded(value: Real) -> float:
    """Ten digits, so that arithmetic noise stays out of the cache keys."""
    return float(f"{value:.10g}")


def comma_list(values: Iterable[Real]) -> str:
    return ",".join(repr(rounded(value)) for value in values)


def physics_inputs(p: Parameters) -> dict[str, Any]:
    """With the physics that is held fixed."""
    inputs: dict[str, Any] = {
        class_name(name): rounded(value)
        for name, value in p.given.items()
        if name not in ("sum_mnu", *MASS_FRACTIONS, "N_eff", "T_ncdm")
    }
    if not within(p.omega_b, c.HELIUM_TABLE):
        inputs["YHe"] = rounded(value_of(p, "YHe"))
    # Equal masses share one hierarchy, and a massless state is radiation.
    masses = (round(float(mass), 10) for mass in p.masses)
    states = Counter(sorted(mass for mass in masses if mass > 0))
    inputs["N_ur"] = max(rounded(value_of(p, "N_eff") - states.total() * n_eff_per_state(p)), 0)
    if states:
        inputs |= {
            "N_ncdm": len(states),
            "m_ncdm": comma_list(states),
            "deg_ncdm": comma_list(states.values()),
            "T_ncdm": comma_list([value_of(p, "T_ncdm")] * len(states)),
        }
    return c.CLASS_SETTINGS | inputs


def is_fixed_value(name: str, value: Any) -> bool:
    """Whether `value`, as a number or as typed, is what `FIXED_PHYSICS` holds for that name."""
    if isinstance(fixed := c.FIXED_PHYSICS[name], str):
        return str(value).lower() == fixed.lower()
    return math.isclose(float(value), fixed, rel_tol=1e-5)
