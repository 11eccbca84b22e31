"""The grids in k over which the spectrum is integrated, and what a grid can be trusted with."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Floats, Range
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import ln_smooth_transfer

# Outside these, an integral over a power law diverges, or has not converged by its grid's ends.
CONVERGENT_TILTS: Range = (-1.0, 3.0)
TOLERANCE = 4e-4  # of a variance, which is 0.02 % in sigma
_BLOCKS = 32  # the checks need only a coarse picture of the integrand
_CHECKED_RADII = np.geomspace(0.05, 200, 19)  # Mpc/h
_DIFFERENCE_ORDER = 12
_SMOOTH_ENOUGH = 1e-3  # roughness under this share of the spectrum cannot matter, or is rounding


class Grid(NamedTuple):
    bounds: Range  # h/Mpc
    nodes: int
    fade: float  # the k r around which the kernel's oscillation gives way to its mean
    decay: int  # the power of 1 / (k r) with which the kernel falls
    ripple: float = 0.0  # by which the step in ln k varies
    probes: int = 1  # samples of a primordial spectrum for each node; the rest only check it

    def refined(self) -> Grid:
        """For a primordial spectrum that may have features.

        One of frequency w in ln k shows at k r = w, so the fade is late. The step varies so that
        no frequency can pass for a lower one everywhere.
        """
        return self._replace(bounds=(1e-4, 7000.0), nodes=32768, fade=3000.0, ripple=0.35, probes=4)

    @property
    def probed_k(self) -> Floats:
        return _points_and_weights(self)[0]

    @property
    def k(self) -> Floats:
        return self.probed_k[:: self.probes]

    @property
    def weights(self) -> Floats:
        """Those of the trapezoid rule. They turn P at the nodes into the variance that it holds."""
        return _points_and_weights(self)[1]


@cache
def _points_and_weights(grid: Grid) -> tuple[Floats, Floats]:
    step, turn = math.log(grid.bounds[1] / grid.bounds[0]) / (grid.nodes - 1), 200 / grid.nodes
    index = np.arange(grid.nodes * grid.probes) / grid.probes
    k = grid.bounds[0] * np.exp(step * (index + grid.ripple * np.sin(turn * index) / turn))
    weights = (k**3 * step * (1 + grid.ripple * np.cos(turn * index)))[:: grid.probes]
    weights[[0, -1]] /= 2
    return k, weights / (2 * math.pi**2)


# Past the domain, since stopping at its end would cost the slope 0.02 % at the smallest radius.
SIGMA_GRID = Grid((1e-4, 1500.0), 544, fade=45.0, decay=4)
# Its fade is a smoothing in separation, of 1 %: far finer than the acoustic peak.
CORRELATION_GRID = Grid((1e-4, 300.0), 4096, fade=150.0, decay=1)


@cache
def _coarse_picture(grid: Grid) -> tuple[Floats, ...]:
    """Each block's k; and by block and radius, its weight in the variance and in each error."""
    k = np.exp(np.log(grid.k).reshape(_BLOCKS, -1).mean(axis=1))
    x = np.outer(k, _CHECKED_RADII)
    volume = (k * grid.weights.reshape(_BLOCKS, -1).sum(axis=1))[:, None]
    variance = volume / (1 + x**4 / 4.5)  # the envelope of the top hat
    at_ends = np.isin(np.arange(_BLOCKS), [0, _BLOCKS - 1])[:, None] / np.log(k[1] / k[0])
    kernel = variance if grid.decay == 4 else volume * (x < grid.fade) / (1 + x**grid.decay)
    return k, variance, at_ends * variance, kernel


def _roughness(primordial: Array, grid: Grid, xp: Namespace) -> Array:
    """A high difference: near zero where the grid follows the spectrum, and its size if not."""
    by_node = primordial.reshape(grid.nodes, grid.probes)
    rough = xp.abs(xp.diff(by_node, _DIFFERENCE_ORDER, axis=0)) / 2**_DIFFERENCE_ORDER
    rough = xp.pad(rough, ((_DIFFERENCE_ORDER // 2,) * 2, (0, 0)))
    return xp.maximum(rough - _SMOOTH_ENOUGH * by_node, 0)


def doubts(grid: Grid, primordial: Array, p: Parameters, radius: Array, xp: Namespace) -> Array:
    """Two estimates of the error at each `radius`, as shares of the variance there: from beyond
    the grid's ends, and from what is finer than its step. `primordial` stands at `probed_k`.
    """
    k, whole, ends, kernel = (each.astype(radius.dtype) for each in _coarse_picture(grid))
    transfer = xp.exp(2 * ln_smooth_transfer(k, p, xp))
    smooth, rough = (
        transfer * values.reshape(_BLOCKS, -1).mean(axis=1)
        for values in (primordial, _roughness(primordial, grid, xp))
    )
    errors = xp.stack([xp.product(smooth, ends), xp.product(rough, kernel)])
    ln_radius, ln_checked = xp.log(radius), np.log(_CHECKED_RADII).astype(radius.dtype)
    variance = xp.product(smooth, whole)
    return xp.stack([xp.interp(ln_radius, ln_checked, error / variance) for error in errors])
