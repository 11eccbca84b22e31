"""Where a set of weights is valid: a core box, an outer one, and the conditions on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import ROUNDING, Range, Real, Truth, within
from emu_pk._arrays.namespace import FLOATS, NUMPY, Namespace
from emu_pk.cosmology.background import ONE_MOMENTUM, Background, Radiation, slowest_expansion
from emu_pk.cosmology.parameters import OPTIONAL, TABLE, Parameters
from emu_pk.cosmology.verdicts import (
    ALWAYS,
    Box,
    Conditions,
    Verdict,
    all_hold,
    box_verdicts,
    in_box,
    is_no_baryon_fraction,
    optional_verdicts,
    outside,
    physical_verdicts,
)

# The guard runs on every call, so it uses the cheap neutrino density. These cover its error.
_EARLY_FRACTION_SLACK = 1.005
_DENSITY_SLACK = 1e-6
# Where H is least in the boxes, if it nears 0.2 H0.
_STALL_SCALE_FACTORS = np.array(
    [0.205, 0.22, 0.235, 0.25, 0.265, 0.28, 0.3, 0.32, 0.36, 0.4, 0.45, 0.5, 0.55, 0.6, 0.63, 0.66]
)
_MOST_MASS = 20  # eV, times the cold density


def is_physical(p: Parameters) -> Truth:
    """Whether it is a universe at all: one with matter, a matter era and a big bang."""
    positive = (p.omega_b > 0) & (p.omega_cdm >= 0) & (p.h > 0)
    positive &= (p.sum_mnu >= 0) & (p.nu_r1 >= 0) & (p.nu_r2 >= 0)
    with np.errstate(all="ignore"):
        return positive & all_hold(physical_verdicts(p)) & (slowest_expansion(p) > 0)


def _mixture_verdicts(p: Parameters) -> list[Verdict]:
    """With more baryons, P nearly has zeros; with more neutrinos, little is left to cluster."""
    cold = p.omega_b + p.omega_cdm
    return [
        is_no_baryon_fraction(p),
        (
            p.omega_b <= p.omega_cdm * (1 + ROUNDING),
            lambda: f"omega_cdm = {p.omega_cdm:.7g} must be at least omega_b = {p.omega_b:.7g}.",
        ),
        (
            p.sum_mnu <= _MOST_MASS * (1 + ROUNDING) * cold,
            lambda: (
                f"sum_mnu = {p.sum_mnu:.7g} is above {_MOST_MASS} (omega_b + omega_cdm) = "
                f"{_MOST_MASS * cold:.4g}."
            ),
        ),
    ]


class _Bounds(NamedTuple):
    k: Range  # h/Mpc
    z: Range
    core: Box
    outer: Box  # outside core, its dark energy must meet the conditions below
    early_redshift: float
    max_early_fraction: float  # dark energy's share of the total there
    min_expansion: float  # H / H0
    optional: Box  # the optional parameters that may vary


class Domain(_Bounds, Conditions):
    @property
    def box(self) -> Box:
        """The outer bounds of every parameter in a vector."""
        return {**self.outer, **ALWAYS}

    def dark_energy_today_and_early(
        self, p: Parameters, xp: Namespace = NUMPY
    ) -> tuple[Real, Real]:
        """The dark-energy fractions at z = 0 and at `early_redshift`."""
        background = Background(p, xp, ONE_MOMENTUM)
        return (
            background.dark_energy(1.0) / p.h**2,
            background.dark_energy_fraction(1 / (1 + self.early_redshift)),
        )

    def keeps_expanding(self, p: Parameters, xp: Namespace = NUMPY) -> Truth:
        """False where the expansion stalls or reverses, as in a closed, light, phantom universe.

        CLASS can solve none of those, and the growth diverges as H nears 0. This is a cheap form
        of `slowest_expansion`, with no radiation.
        """
        if (is_open := p.Omega_k >= 0) is True:
            return is_open
        xp = NUMPY if xp is FLOATS else xp
        a = _STALL_SCALE_FACTORS.reshape((-1,) + (1,) * np.ndim(p.h))
        a = a.astype(getattr(p.h, "dtype", float))
        matter = p.omega_b + p.omega_cdm + Radiation.of(p).per_ev * p.sum_mnu
        curvature, least = p.Omega_k * p.h**2, (self.min_expansion * p.h) ** 2
        dilution = xp.exp(-3 * ((p.w0 + p.wa) * np.log(a) + p.wa * (1 - a)))
        dark_energy = (p.h**2 - curvature - matter) * dilution
        return (matter + curvature * a + dark_energy > least * a**3).all(axis=0)

    def _dark_energy_verdicts(self, p: Parameters, xp: Namespace) -> list[Verdict]:
        today, early = self.dark_energy_today_and_early(p, xp)

        def only_in_core() -> str:
            named = ((name, getattr(p, name), bounds) for name, bounds in self.core.items())
            beyond = " and ".join(outside(*each) for each in named if not within(*each[1:]))
            return f"is allowed only in the core box, and {beyond}."

        return [
            (
                today >= -_DENSITY_SLACK,
                lambda: (
                    f"The dark-energy density, 1 - Omega_m - Omega_k = {today:.4g}, is negative. "
                    f"That {only_in_core()}"
                ),
            ),
            (
                early <= self.max_early_fraction * _EARLY_FRACTION_SLACK,
                lambda: (
                    f"With w0 = {p.w0:.7g} and wa = {p.wa:.7g}, dark energy is {early:.1%} of the "
                    f"total at z = {self.early_redshift:g}. More than "
                    f"{self.max_early_fraction:.0%} {only_in_core()}"
                ),
            ),
            (
                self.keeps_expanding(p, xp),
                lambda: (
                    f"With Omega_k = {p.Omega_k:.7g}, w0 = {p.w0:.7g} and so little matter, H "
                    f"falls below {self.min_expansion:g} H0 in the past. The expansion stalls, or "
                    "there is no big bang at all, and CLASS has no spectrum for such a universe."
                ),
            ),
        ]

    def verdicts(self, p: Parameters, xp: Namespace) -> Iterator[list[Verdict]]:
        yield box_verdicts(p, self.box)
        yield from optional_verdicts(p, self.optional, xp)
        in_core = in_box(p, self.core)
        if in_core is not True and not (type(in_core) is np.ndarray and in_core.all()):
            yield _mixture_verdicts(p)
            yield [(in_core | holds, why) for holds, why in self._dark_energy_verdicts(p, xp)]

    def in_core(self, p: Parameters) -> Truth:
        return in_box(p, self.core) & self.contains(p)

    def in_outer(self, p: Parameters) -> Truth:
        return self.contains(p) & all_hold(self._dark_energy_verdicts(p, NUMPY))


# What new weights are trained for. Stored ones carry their own.
TRAINING_DOMAIN = Domain(
    k=(1e-4, 300.0),
    z=(0.0, 200.0),
    core={name: facts.core for name, facts in TABLE.items() if facts.core},
    outer={name: facts.range for name, facts in TABLE.items() if facts.core},
    early_redshift=1000.0,
    max_early_fraction=0.10,
    min_expansion=0.2,
    optional={name: TABLE[name].range for name in OPTIONAL if name != "alpha_s"},
)
