"""The description of a call, and what is wrong with its concrete arguments."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import ROUNDING, Array, Range, Real, Truth, is_traced
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN, BackgroundDomain
from emu_pk.cosmology.constants import K_PIVOT
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.cosmology.verdicts import Conditions, range_problems
from emu_pk.derived.grids import CONVERGENT_TILTS, TOLERANCE, Grid, doubts
from emu_pk.nonlinear.domain import UNSOUND, NonlinearDomain

MAX_VALUES = 10**9  # in one result
_INTEGRATED_K = (4e-5, 1500.0)  # 1/Mpc, at any h


class Scale(NamedTuple):
    """The argument that comes before `z`: a wavenumber or a length, in units of h."""

    name: str
    bounds: Range | None  # none for the domain's wavenumbers
    h_power: int  # in Mpc, it is h to this power times as large


class Call(NamedTuple):
    """All that is fixed when a call compiles."""

    # From the spectrum, one-dimensional `x` and `z`, and any `grid`, to an array by `z` and `x`.
    function: Callable[..., Array]
    scale: Scale | None = None
    h_power: int = 0  # the result in Mpc is h to this power times as large
    grid: Grid | None = None  # that of its integral over k
    work: tuple[int, int] = (0, 0)  # its other intermediate values for each `x`, and for each `z`
    is_spectrum: bool = False  # whether it is proportional to the primordial one at `x`
    of_background: bool = False  # whether its domain is the background's, and not the weights'
    is_nonlinear: bool = False
    field: str = "m"
    h_units: bool = True
    paired: bool = False  # `x` and `z` broadcast, and it gives one value for each pair

    def domain(self, of_weights: Domain) -> Domain | BackgroundDomain:
        return BACKGROUND_DOMAIN if self.of_background else of_weights

    def conditions(self, of_weights: Domain, log10T_AGN: Real | None = None) -> Conditions:
        domain = self.domain(of_weights)
        return NonlinearDomain(domain, log10T_AGN) if self.is_nonlinear else domain

    def shape(self, x: Array, z: Array) -> tuple[int, ...]:
        if not self.paired:
            return z.shape + x.shape
        try:
            return np.broadcast_shapes(x.shape, z.shape)
        except ValueError:
            raise ValueError(
                f"Paired k and z must broadcast, but have shapes {x.shape} and {z.shape}."
            ) from None


def axis_problems(domain: Domain, call: Call, x: Array, z: Array, h: float | None) -> list[str]:
    problems = [] if is_traced(z) else range_problems("z", z, call.domain(domain).z)
    if call.scale is None or is_traced(x):
        return problems
    name, bounds, h_power = call.scale
    low, high = bounds or domain.k
    if call.h_units:
        return problems + range_problems(
            name, x, (low, high), " h/Mpc" if h_power > 0 else " Mpc/h"
        )
    if h is None or not h > 0:
        return problems
    in_mpc = (low * h**h_power, high * h**h_power)
    return problems + range_problems(name, x, in_mpc, " 1/Mpc" if h_power > 0 else " Mpc")


def _converges(p: Parameters) -> Truth:
    """With a running, the tilt that matters is that at either end of the grids."""
    (low, high), running = CONVERGENT_TILTS, value_of(p, "alpha_s")
    first, last = (p.n_s + running * math.log(k / K_PIVOT) for k in _INTEGRATED_K)
    return (first >= low - ROUNDING) & (last <= high + ROUNDING * high)


def _tilt_problems(p: Parameters) -> list[str]:
    if _converges(p):
        return []
    running = f" and alpha_s = {p.alpha_s:.7g}" if p.alpha_s else ""
    return [
        f"With n_s = {p.n_s:.7g}{running}, the integral over k diverges, or converges too slowly. "
        "It needs a tilt from {:g} to {:g}.".format(*CONVERGENT_TILTS)
    ]


def admits(domain: Conditions, p: Parameters, integrates_power_law: bool, xp: Namespace) -> Truth:
    inside = domain.contains(p, xp)
    return inside & _converges(p) if integrates_power_law else inside


def parameter_problems(domain: Conditions, p: Parameters, integrates_power_law: bool) -> list[str]:
    """Why `admits` is false for `p`, which holds Python floats."""
    return domain.problems(p) or (_tilt_problems(p) if integrates_power_law else [])


def result_problems(call: Call, x: Array, z: Array, result: Array) -> list[str]:
    """Only its result shows where a non-linear model fails."""
    if is_traced(result) or not (bad := np.isnan(np.asarray(result))).any():
        return []
    rows = z if call.paired else z.reshape(z.shape + (1,) * x.ndim)
    return [UNSOUND.format(np.broadcast_to(rows, bad.shape)[bad][0])]


def integral_problems(grid: Grid, primordial: Array, p: Parameters, radius: Array) -> list[str]:
    with np.errstate(all="ignore"):
        beyond, unresolved = doubts(grid, primordial, p, radius.ravel(), NUMPY) <= TOLERANCE
    if not beyond.all():
        return [
            "With this primordial spectrum, the integral over k diverges, or has not converged "
            "from {:g} to {:g} h/Mpc.".format(*grid.bounds)
        ]
    if not unresolved.all():
        return [
            "This primordial spectrum has a jump or a feature that the integral over k does not "
            "resolve. It resolves frequencies up to 1,000 and widths down to 0.002, in ln k."
        ]
    return []
