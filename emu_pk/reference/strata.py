"""The parts of the domain that training samples on their own, since volume is no guide to need."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Range, Truth, within
from emu_pk.cosmology.background import Background, slowest_expansion
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.verdicts import Conditions
from emu_pk.reference.regions import BACKGROUND, BROAD, CORE, REGIONS, WIDE, from_fractions

_EARLY_W = "w0+wa"
_LOGARITHMIC = ("omega_b", "omega_cdm")


class Stratum(NamedTuple):
    box: Mapping[str, Range]  # with `_EARLY_W` in place of "wa", to reach the early dark energy
    accepts: Callable[[Parameters], Truth] = lambda _: True
    domain: Conditions = DOMAIN
    is_massless: bool = False

    def fill(self, unit: Array) -> dict[str, Array]:
        """The parameters at these points of the unit cube, which has an axis for each."""
        values = {}
        for (name, (low, high)), along in zip(self.box.items(), unit, strict=True):
            is_wide = name in _LOGARITHMIC and high > 2 * low
            values[name] = low * (high / low) ** along if is_wide else low + (high - low) * along
        if _EARLY_W in values:
            values["wa"] = values.pop(_EARLY_W) - values["w0"]
        # The primordial spectrum divides out exactly.
        p = from_fractions(values | {"n_s": np.ones(unit.shape[1]), "ln10A_s": 3.0})
        return {name: np.broadcast_to(value, unit.shape[1]) for name, value in p.given.items()}


def _by_early_w(box: Mapping[str, Range], w0: Range, early_w: Range) -> dict[str, Range]:
    return {name: bounds for name, bounds in box.items() if name != "wa"} | {
        "w0": w0,
        _EARLY_W: early_w,
    }


def _early_fraction(bounds: Range) -> Callable[[Parameters], Truth]:
    return lambda p: within(DOMAIN.dark_energy_today_and_early(p)[1], bounds)


def _ruling(z: float, share: float) -> Callable[[Parameters], Truth]:
    return lambda p: Background(p).dark_energy_fraction(1 / (1 + z)) > share


def _slower_than(least: float) -> Callable[[Parameters], Truth]:
    return lambda p: slowest_expansion(p) < least


def _hard_dark_energy(name: str, box: dict[str, Range], light: Range) -> dict[str, Stratum]:
    """Where there is little matter, or it never rules, the spectrum changes fastest."""
    sparse = box | {"omega_cdm": light}
    return {
        f"{name}_early": Stratum(_by_early_w(box, (-2.0, 1.0), (-0.5, -1e-4))),
        f"{name}_limit": Stratum(
            _by_early_w(box, (0.0, 1.0), (-0.45, -1e-4)), _early_fraction((0.04, 1.0))
        ),
        f"{name}_era": Stratum(_by_early_w(box, (-0.5, 1.0), (-1.3, -1e-4)), _ruling(5, 0.6)),
        f"{name}_sparse_era": Stratum(
            _by_early_w(sparse, (0.0, 1.0), (-1.0, -1e-4)), _ruling(24, 0.5)
        ),
        f"{name}_deep_era": Stratum(_by_early_w(box, (0.4, 1.0), (-0.6, -0.15))),
        f"{name}_sparse_deep_era": Stratum(_by_early_w(sparse, (0.4, 1.0), (-0.6, -0.15))),
        f"{name}_sparse": Stratum(sparse),
        f"{name}_stall": Stratum(
            sparse | {"Omega_k": (-0.15, 0.0), "w0": (-3.0, 0.5)}, _slower_than(0.5)
        ),
    }


# With w0 + wa near 0, dark energy dilutes almost as fast as matter, and is up to 60 % of the
# total at recombination.
_UNDILUTED = _by_early_w(CORE, (-0.62, -0.5), (-0.06, -1e-5))
_STANDARD = {"w0": (-1.0, -1.0), "wa": (0.0, 0.0), "Omega_k": (0.0, 0.0)}
STRATA = {
    "core": Stratum(CORE),
    "standard": Stratum(CORE | _STANDARD),
    "massless": Stratum(REGIONS["lcdm"].box, is_massless=True),
    "flat": Stratum(CORE | {"Omega_k": (0.0, 0.0)}),
    "survey": Stratum(REGIONS["survey"].box),
    "core_dense": Stratum(CORE | {"omega_cdm": (0.16, 0.3)}),
    "core_early": Stratum(_by_early_w(CORE, (-0.9, -0.5), (-0.3, -1e-4))),
    "early_corner": Stratum(_UNDILUTED, _early_fraction((0.3, 1.0))),
    "negative_early": Stratum(_UNDILUTED, _early_fraction((-1.0, -0.001))),
    "wide": Stratum(WIDE),
    **_hard_dark_energy("wide", WIDE, (0.05, 0.08)),
    "lensing": Stratum(REGIONS["lensing"].box),
    "broad": Stratum(BROAD),
    "broad_dense": Stratum(BROAD | {"omega_b": (0.008, 0.06), "omega_cdm": (0.3, 0.9)}),
    "baryonic": Stratum(BROAD | {"omega_b": (0.02, 0.06), "omega_cdm": (0.02, 0.1)}),
    **_hard_dark_energy("broad", BROAD, (0.02, 0.05)),
    "background": Stratum(BACKGROUND, domain=BACKGROUND_DOMAIN),
    "background_early": Stratum(
        _by_early_w(BACKGROUND, (-2.0, 1.0), (-0.6, -1e-4)), domain=BACKGROUND_DOMAIN
    ),
}
