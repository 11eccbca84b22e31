"""The description of a call, and what is wrong with its concrete arguments."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Range, Truth, is_traced, within
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.domain import Domain, range_problems
from emu_pk.cosmology.parameters import Parameters
from emu_pk.derived.grids import CONVERGENT_TILTS, TOLERANCE, Grid, doubts

MAX_VALUES = 10**9  # in one result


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
    work: int = 0  # the intermediate values that it needs for each `x` or `z`, apart from those
    is_spectrum: bool = False  # whether it is proportional to the primordial one at `x`
    z_range: Range | None = None  # none for the domain's
    field: str = "m"
    h_units: bool = True
    paired: bool = False  # `x` and `z` broadcast, and it gives one value for each pair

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
    problems = [] if is_traced(z) else range_problems("z", z, call.z_range or domain.z)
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


def tilt_problems(p: Parameters) -> list[str]:
    if within(p.n_s, CONVERGENT_TILTS):
        return []
    return [
        f"With n_s = {p.n_s:.7g}, the integral over k diverges, or converges too slowly. It needs "
        "n_s from {:g} to {:g}.".format(*CONVERGENT_TILTS)
    ]


def admits(domain: Domain, p: Parameters, integrates_power_law: bool, xp: Namespace) -> Truth:
    inside = domain.contains(p, xp)
    return inside & within(p.n_s, CONVERGENT_TILTS) if integrates_power_law else inside


def parameter_problems(domain: Domain, p: Parameters, integrates_power_law: bool) -> list[str]:
    """Why `admits` is false for `p`, which holds Python floats."""
    return domain.problems(p) or (tilt_problems(p) if integrates_power_law else [])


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
