"""Where a set of weights is valid: two boxes, core and wide, and the conditions on them."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import ROUNDING, Array, Range, Real, Truth, within
from emu_pk._arrays.namespace import FLOATS, NUMPY, Namespace
from emu_pk.cosmology.background import OMEGA_PER_EV, ONE_MOMENTUM, Background, slowest_expansion
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.parameters import TABLE, Parameters

type Box = Mapping[str, Range]
# Whether a condition holds, and what to say of one cosmology for which it does not.
type Verdict = tuple[Truth, Callable[[], str]]

_LISTED = 5  # offending values of k or z
_MISTAKEN_AMPLITUDES = (1e-12, 1e-6)  # an ln10A_s this small and not zero can only be A_s itself
# The guard runs on every call, so it uses the cheap neutrino density. These cover its error.
_EARLY_FRACTION_SLACK = 1.005
_DENSITY_SLACK = 1e-6
_STALL_SCALE_FACTORS = (0.6, 0.63, 0.66)  # where H is least in the boxes, if it nears 0.2 H0
_ALWAYS = {name: facts.range for name, facts in TABLE.items() if not facts.core}


def in_box(p: Parameters, box: Box) -> Truth:
    inside: Truth = True
    for name, bounds in box.items():
        inside = inside & within(getattr(p, name), bounds)
    return inside


def _outside(name: str, value: Real, bounds: Range) -> str:
    return f"{name} = {value:.7g} is outside {bounds[0]:g} to {bounds[1]:g}"


def _outside_with_hint(name: str, value: Real, bounds: Range, h: Real = 1.0) -> str:
    suspect, hint = TABLE[name].slip or ((math.nan, math.nan), "")
    fraction = value / (h * h) if h * h else math.nan
    hints = [hint.format(fraction=fraction)] if within(value, suspect) else []
    return " ".join([f"{_outside(name, value, bounds)}.", *hints])


def _is_no_plain_amplitude(ln10A_s: Real) -> Verdict:
    return (
        within(ln10A_s, _MISTAKEN_AMPLITUDES) ^ True,
        lambda: (
            f"ln10A_s = {ln10A_s:.7g} looks like A_s; ln10A_s is ln(1e10 A_s), "
            f"here {np.log(1e10 * ln10A_s):.4f}."
        ),
    )


def power_law_verdicts(ln10A_s: Real, n_s: Real) -> list[Verdict]:
    """For a power law that stands apart from a cosmology."""
    return [_is_no_plain_amplitude(ln10A_s)] + [
        (within(value, _ALWAYS[name]), partial(_outside_with_hint, name, value, _ALWAYS[name]))
        for name, value in (("ln10A_s", ln10A_s), ("n_s", n_s))
    ]


def _physical_verdicts(p: Parameters) -> list[Verdict]:
    return [
        (
            p.nu_r1 + p.nu_r2 <= 1 + ROUNDING,
            lambda: f"nu_r1 = {p.nu_r1:.7g} and nu_r2 = {p.nu_r2:.7g} must sum to at most 1.",
        ),
        (p.w0 + p.wa < 0, lambda: f"w0 + wa = {p.w0:.7g} + {p.wa:.7g} must be below 0."),
    ]


def all_hold(verdicts: list[Verdict]) -> Truth:
    return reduce(and_, (holds for holds, _ in verdicts))


def objections(verdicts: list[Verdict]) -> list[str]:
    return [explain() for holds, explain in verdicts if not holds]


def is_physical(p: Parameters) -> Truth:
    """Whether it is a universe at all: one with matter, a matter era and a big bang."""
    positive = (p.omega_b > 0) & (p.omega_cdm >= 0) & (p.h > 0)
    positive &= (p.sum_mnu >= 0) & (p.nu_r1 >= 0) & (p.nu_r2 >= 0)
    with np.errstate(all="ignore"):
        return positive & all_hold(_physical_verdicts(p)) & (slowest_expansion(p) > 0)


class Domain(NamedTuple):
    k: Range  # h/Mpc
    z: Range
    core: Box
    wide: Box  # outside core, its dark energy must meet the conditions below
    early_redshift: float
    max_early_fraction: float  # dark energy's share of the total there
    min_expansion: float  # H / H0

    @property
    def box(self) -> Box:
        """The outer bounds of every parameter."""
        return {**self.wide, **_ALWAYS}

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
        matter, curvature = p.omega_b + p.omega_cdm + OMEGA_PER_EV * p.sum_mnu, p.Omega_k * p.h**2
        dark_energy, least = p.h**2 - curvature - matter, (self.min_expansion * p.h) ** 2

        def expands(a: float) -> Truth:
            dilution = xp.exp(-3 * ((p.w0 + p.wa) * math.log(a) + p.wa * (1 - a)))
            return matter + curvature * a + dark_energy * dilution > least * a**3

        return reduce(and_, map(expands, _STALL_SCALE_FACTORS))

    def _box_verdicts(self, p: Parameters) -> list[Verdict]:
        box = self.box

        def explain() -> str:
            named = ((name, getattr(p, name), bounds) for name, bounds in box.items())
            return "\n  ".join(
                _outside_with_hint(*each, p.h) for each in named if not within(*each[1:])
            )

        return [
            (in_box(p, box), explain),
            _is_no_plain_amplitude(p.ln10A_s),
            *_physical_verdicts(p),
        ]

    def _dark_energy_verdicts(self, p: Parameters, xp: Namespace) -> list[Verdict]:
        today, early = self.dark_energy_today_and_early(p, xp)

        def only_in_core() -> str:
            named = ((name, getattr(p, name), bounds) for name, bounds in self.core.items())
            beyond = " and ".join(_outside(*each) for each in named if not within(*each[1:]))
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

    def _verdicts(self, p: Parameters, xp: Namespace) -> Iterator[list[Verdict]]:
        """Every condition, in stages: a later one means little if an earlier one fails."""
        yield self._box_verdicts(p)
        if (in_core := in_box(p, self.core)) is not True:
            yield [(in_core | holds, why) for holds, why in self._dark_energy_verdicts(p, xp)]

    def contains(self, p: Parameters, xp: Namespace = NUMPY) -> Truth:
        return reduce(and_, map(all_hold, self._verdicts(p, xp)))

    def problems(self, p: Parameters) -> list[str]:
        """Why it does not contain `p`, which holds Python floats."""
        return next(filter(None, map(objections, self._verdicts(p, FLOATS))), [])

    def in_core(self, p: Parameters) -> Truth:
        return in_box(p, self.core) & all_hold(self._box_verdicts(p))

    def in_wide(self, p: Parameters) -> Truth:
        return all_hold(self._box_verdicts(p) + self._dark_energy_verdicts(p, NUMPY))


# What new weights are trained for. Stored ones carry their own.
TRAINING_DOMAIN = Domain(
    k=(1e-4, 300.0),
    z=(0.0, 5.0),
    core={name: facts.core for name, facts in TABLE.items() if facts.core},
    wide={name: facts.range for name, facts in TABLE.items() if facts.core},
    early_redshift=1000.0,
    max_early_fraction=0.10,
    min_expansion=0.2,
)


def range_problems(name: str, values: Array, bounds: Range, unit: str = "") -> list[str]:
    if not values.size:
        return []
    # These find a NaN too, in a quarter of the time of `min` and `max`.
    least, most = values.item(int(values.argmin())), values.item(int(values.argmax()))
    if within(least, bounds) and within(most, bounds):
        return []
    outside = values[~np.asarray(within(values, bounds))]
    listed = ", ".join(f"{value:.7g}" for value in outside[:_LISTED])
    more = f" and {len(outside) - _LISTED} more" if len(outside) > _LISTED else ""
    return [f"{name} = {listed}{more} is outside {bounds[0]:g} to {bounds[1]:g}{unit}."]


def refuse(problems: list[str]) -> None:
    if problems:
        raise OutsideDomain("Outside the emulator's domain:\n  " + "\n  ".join(problems))
