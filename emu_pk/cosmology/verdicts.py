"""Conditions on the parameters that every domain shares, each with what to say if it fails."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from operator import and_

import numpy as np

from emu_pk._arrays import ROUNDING, Array, Range, Real, Truth, within, zero_unless
from emu_pk._arrays.namespace import FLOATS, NUMPY, Namespace
from emu_pk.cosmology.background import n_eff_per_state
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.cosmology.parameters import NAMES, OPTIONAL, TABLE, Parameters
from emu_pk.cosmology.standard import is_standard, standard, value_of

type Box = Mapping[str, Range]
# Whether a condition holds, and what to say of one cosmology for which it does not.
type Verdict = tuple[Truth, Callable[[], str]]

ALWAYS = {name: TABLE[name].range for name in NAMES if not TABLE[name].core}
_LISTED = 5  # offending values of k or z
_MISTAKEN_AMPLITUDES = (1e-12, 1e-6)  # an ln10A_s this small and not zero can only be A_s itself
_N_EFF_ROUNDING = 1e-4


def all_hold(verdicts: list[Verdict]) -> Truth:
    return reduce(and_, (holds for holds, _ in verdicts), True)


def objections(verdicts: list[Verdict]) -> list[str]:
    return [explain() for holds, explain in verdicts if not holds]


class Conditions:
    def verdicts(self, p: Parameters, xp: Namespace) -> Iterator[list[Verdict]]:
        """In stages: a later one means little if an earlier one fails."""
        raise NotImplementedError

    def contains(self, p: Parameters, xp: Namespace = NUMPY) -> Truth:
        return reduce(and_, map(all_hold, self.verdicts(p, xp)))

    def problems(self, p: Parameters) -> list[str]:
        """Why it does not contain `p`, which holds Python floats."""
        return next(filter(None, map(objections, self.verdicts(p, FLOATS))), [])


def in_box(p: Parameters, box: Box) -> Truth:
    inside: Truth = True
    for name, bounds in box.items():
        inside = inside & within(getattr(p, name), bounds)
    return inside


def outside(name: str, value: Real, bounds: Range) -> str:
    return f"{name} = {value:.7g} is outside {bounds[0]:g} to {bounds[1]:g}"


def _hint(name: str, value: Real, h: Real) -> str:
    suspect, hint = TABLE[name].slip or ((math.nan, math.nan), "")
    fraction = value / (h * h) if h * h else math.nan
    return " " + hint.format(fraction=fraction) if within(value, suspect) else ""


def _outside_with_hint(name: str, value: Real, bounds: Range, h: Real = 1.0) -> str:
    return f"{outside(name, value, bounds)}.{_hint(name, value, h)}"


def _is_no_plain_amplitude(ln10A_s: Real) -> Verdict:
    return (
        within(ln10A_s, _MISTAKEN_AMPLITUDES) ^ True,
        lambda: (
            f"ln10A_s = {ln10A_s:.7g} looks like A_s; ln10A_s is ln(1e10 A_s), "
            f"here {np.log(1e10 * ln10A_s):.4f}."
        ),
    )


def is_finite_running(alpha_s: Real) -> Verdict:
    is_finite = (alpha_s > -math.inf) & (alpha_s < math.inf)
    return is_finite, lambda: f"alpha_s = {alpha_s} is not finite."


def power_law_verdicts(ln10A_s: Real, n_s: Real) -> list[Verdict]:
    """For a power law that stands apart from a cosmology."""
    return [_is_no_plain_amplitude(ln10A_s)] + [
        (within(value, ALWAYS[name]), partial(_outside_with_hint, name, value, ALWAYS[name]))
        for name, value in (("ln10A_s", ln10A_s), ("n_s", n_s))
    ]


def physical_verdicts(p: Parameters) -> list[Verdict]:
    return [
        (
            p.nu_r1 + p.nu_r2 <= 1 + ROUNDING,
            lambda: f"nu_r1 = {p.nu_r1:.7g} and nu_r2 = {p.nu_r2:.7g} must sum to at most 1.",
        ),
        (p.w0 + p.wa < 0, lambda: f"w0 + wa = {p.w0:.7g} + {p.wa:.7g} must be below 0."),
    ]


def box_verdicts(p: Parameters, box: Box) -> list[Verdict]:
    def explain() -> str:
        named = ((name, getattr(p, name), bounds) for name, bounds in box.items())
        return "\n  ".join(
            _outside_with_hint(*each, p.h) for each in named if not within(*each[1:])
        )

    return [(in_box(p, box), explain), _is_no_plain_amplitude(p.ln10A_s), *physical_verdicts(p)]


def is_no_baryon_fraction(p: Parameters) -> Verdict:
    """So that omega_b = 0.049, the commonest slip, is an error at any usual h."""
    high = 1 + ROUNDING
    return (
        (p.omega_b <= 0.035 * high) | (p.omega_b <= 0.075 * high * p.h**2),
        lambda: (
            f"omega_b = {p.omega_b:.7g} is above both 0.035 and 0.075 h^2."
            + _hint("omega_b", p.omega_b, p.h)
        ),
    )


def _only_standard(p: Parameters, name: str) -> str:
    value, usual = getattr(p, name), standard(p, name)
    return f"{name} = {value:.7g}, but these weights were trained only for {usual:.7g}."


def _states_fit(p: Parameters) -> Verdict:
    carried = sum(zero_unless(is_counted(mass), n_eff_per_state(p)) for mass in p.masses)
    total = value_of(p, "N_eff")
    return (
        carried <= total + _N_EFF_ROUNDING,
        lambda: (
            f"With T_ncdm = {p.T_ncdm:.7g}, the massive states carry {carried:.5g} of N_eff = "
            f"{total:.7g}, which leaves a negative massless part. Lower T_ncdm, or leave it out."
        ),
    )


def optional_verdicts(p: Parameters, box: Box, xp: Namespace) -> Iterator[list[Verdict]]:
    """Those that `box` lacks must be at their standard values, but for the exact `alpha_s`."""
    for name in OPTIONAL:
        if (value := getattr(p, name)) is None:
            continue
        if name == "alpha_s":
            yield [is_finite_running(value)]
        elif name in box:
            yield [(within(value, box[name]), partial(_outside_with_hint, name, value, box[name]))]
        else:
            yield [(is_standard(p, name, xp), partial(_only_standard, p, name))]
    if p.T_ncdm is not None:
        yield [_states_fit(p)]


def range_problems(name: str, values: Array, bounds: Range, unit: str = "") -> list[str]:
    if not values.size:
        return []
    # These find a NaN too, in a quarter of the time of `min` and `max`.
    least, most = values.item(int(values.argmin())), values.item(int(values.argmax()))
    if within(least, bounds) and within(most, bounds):
        return []
    beyond = values[~np.asarray(within(values, bounds))]
    listed = ", ".join(f"{value:.7g}" for value in beyond[:_LISTED])
    more = f" and {len(beyond) - _LISTED} more" if len(beyond) > _LISTED else ""
    return [f"{name} = {listed}{more} is outside {bounds[0]:g} to {bounds[1]:g}{unit}."]


def refuse(problems: list[str]) -> None:
    if problems:
        raise OutsideDomain("Outside the emulator's domain:\n  " + "\n  ".join(problems))
