"""HMcode-2020 (Mead et al. 2021), with its response to baryon feedback.

The fitted numbers are those of its tables 2 and 5.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.linear.axes import EvenSpline
from emu_pk.linear.closed_form import ln_no_wiggle_transfer
from emu_pk.nonlinear import profiles
from emu_pk.nonlinear.domain import MAX_SIGMA8
from emu_pk.nonlinear.haloes import Haloes, populations
from emu_pk.nonlinear.linear_input import (
    CHORD,
    Setting,
    Table,
    in_spheres,
    interpolation,
    nodes,
    quadrature,
)
from emu_pk.nonlinear.radii import Curves, radii_of

_RADII = EvenSpline(66, (1e-4, 1e3))
_SMOOTH = EvenSpline(62, profiles.AXIS.k)
_LAST_K = 100.0  # h/Mpc: CAMB extrapolates the linear spectrum from there
_WIGGLES, _WIGGLE_WIDTH = (0.0106, 2.36), 0.25  # where it smooths that table, and by how much
_LN_UNIT_MASS = math.log(4 * math.pi / 3 * 2.775e11)  # M_sun/h in 1 Mpc/h, if Omega_m is 1
_LN_10 = math.log(10)


@cache
def _integrals() -> tuple[Array, Array]:
    """They take a table to sigma^2 at the radii, and to the variance of the displacement."""
    return in_spheres(radii_of(_RADII)), quadrature(lambda k: k**-2 / 3)


@cache
def _smoothing() -> Array:
    """Takes a curve at the nodes to that without BAO, at those of `_SMOOTH`."""
    k = radii_of(_SMOOTH)
    gaussian = quadrature(lambda at: np.exp(-((np.log(at / k) / _WIGGLE_WIDTH) ** 2) / 2))
    share = 1 / (1 + (_WIGGLES[0] / k) ** 8 + (k / (2 * _WIGGLES[1])) ** 8)
    return share * gaussian / gaussian.sum(axis=0) + (1 - share) * interpolation(k)


def _ln_smooth(setting: Setting, total: Array) -> Array:
    """ln P without BAO, at the nodes of `_SMOOTH`."""
    universe, xp, p = setting.universe, setting.universe.xp, setting.universe.params
    k = np.append(nodes(), radii_of(_SMOOTH)).astype(total.dtype)
    omega = universe.Omega_m * p.h**2
    horizon = 44.5 * xp.log(9.83 / omega) * xp.rsqrt(1 + 10 * p.omega_b**0.75)
    ln_guide = p.n_s * np.log(k) + 2 * ln_no_wiggle_transfer(k, p, omega, horizon, xp)
    count = len(nodes())
    ratio = total * xp.exp(-ln_guide[:count] - np.log(k[:count] ** 3 / (2 * math.pi**2)))[None]
    return xp.log(xp.product(ratio, _smoothing())) + ln_guide[None, count:]


def _with_feedback(
    setting: Setting, haloes: Haloes, log10T_AGN: Array, unclustered: Array
) -> Array:
    """The one-halo sum, when haloes have lost gas, formed stars, and loosened."""
    universe, xp, z, heat = setting.universe, setting.universe.xp, setting.z, log10T_AGN - 7.8
    least = (3.44 - 0.496 * heat) * xp.exp(-_LN_10 * (0.0671 + 0.0371 * heat) * z)
    ln_stars = xp.log(0.0201 - 0.003 * heat) + _LN_10 * (0.409 + 0.0224 * heat) * z
    stars = xp.exp(xp.minimum(ln_stars, xp.log(universe.baryons)))[:, None]
    ln_threshold = _LN_10 * (13.87 + 1.81 * heat + (0.195 * heat - 0.108) * z)
    ln_mass = 3 * haloes.ln_radius + (_LN_UNIT_MASS + xp.log(universe.Omega_m))
    kept = (1 + xp.tanh(ln_mass - ln_threshold[:, None])) / 2
    diffuse = 1 - universe.baryons - unclustered + (universe.baryons - stars) * kept
    concentration, weights = least[:, None] * haloes.compaction, haloes.weights
    return (
        profiles.summed(weights * diffuse**2, concentration, 2, xp)
        + profiles.summed(weights * diffuse * 2 * stars, concentration, 1, xp)
        + weights.sum(axis=1, keepdims=True) * stars**2
    )


def _along(axis: EvenSpline, values: Array, xp: Namespace) -> Callable[[Array], Array]:
    """From ln k to each row's curve through `values`, which is level past the axis."""
    coefficients = xp.product(values, splines.through(axis.nodes - 2))

    def at(ln_k: Array) -> Array:
        position = xp.clip(axis.position(ln_k), 1, axis.nodes - 2)
        if ln_k.ndim == 2:
            return splines.evaluate(coefficients, position, xp)
        return splines.evaluate_rows(coefficients, position, False, xp)

    return at


class HaloModel(NamedTuple):
    """Each array is a column, by redshift."""

    setting: Setting
    is_sound: Array
    sigma8: Array  # of cold matter
    displacement: Array  # its variance
    transition: Array  # the power in which the two terms are added
    ln_smooth: Callable[[Array], Array]
    ln_one_halo: list[Callable[[Array], Array]]  # then the two whose ratio is the feedback's

    @classmethod
    def of(cls, setting: Setting, log10T_AGN: Array | None) -> HaloModel:
        universe, xp, table = setting.universe, setting.universe.xp, Table.of(setting, _LAST_K)
        variances = xp.product(table.cold, _integrals()[0])
        sigma8, unclustered = table.sigma8(xp), table.unclustered[:, None]
        threshold, overdensity = setting.growth.collapse(table.unclustered, setting.z, xp)
        is_sound = (overdensity[:, None] > 1) & (sigma8 <= MAX_SIGMA8)
        peaks = Curves.through(_RADII, xp.log(threshold[:, None] ** 2 / variances) / 2, xp)
        overdensity = xp.maximum(overdensity, 1)[:, None]
        plain, bloated = populations(peaks, setting.growth, overdensity, 0.1281 * sigma8**-0.3644)

        clustered = (1 - unclustered) ** 2
        sums = [profiles.summed(bloated.weights, 5.196 * bloated.compaction, 2, xp) * clustered]
        if log10T_AGN is not None:
            sums.append(profiles.summed(plain.weights, 4 * plain.compaction, 2, xp) * clustered)
            sums.append(_with_feedback(setting, plain, log10T_AGN, unclustered))

        lightest = -(_LN_UNIT_MASS + xp.log(universe.Omega_m)) / 3  # CAMB's is of one solar mass
        index, n_s = 2 * peaks.around(peaks.root(lightest)).slope - 3, universe.params.n_s
        transition = xp.clip(1.875 * 1.603 ** xp.clip(index, n_s - 4, n_s), 0.5, 2)
        return cls(
            setting, is_sound, sigma8, xp.product(table.total, _integrals()[1]), transition,
            _along(_SMOOTH, _ln_smooth(setting, table.total), xp),
            [_along(profiles.AXIS, xp.log(xp.abs(each) + 1e-30), xp) for each in sums],
        )  # fmt: skip

    def boost(self, k: Array, linear: Array) -> Array:
        """By redshift and `k`, given total matter's `linear` spectrum there."""
        p, xp = self.setting.universe.params, self.setting.universe.xp
        ln_k, k = xp.log(k), k if k.ndim == 2 else k[None]
        # All is in units of the smooth spectrum. CAMB's chords cut the BAO's crests and troughs.
        ln_smooth, u_squared = self.ln_smooth(ln_k), (k * p.h * acoustic_scale(p, xp)) ** 2
        cut = 1 + u_squared * (CHORD**2 / 12) / (1 + (u_squared / 3600) ** 2) + (k / 10) ** 6
        wiggle = (linear * xp.exp(-ln_smooth) - 1) / cut
        onset = (k**2 * (self.sigma8**1.013 / 0.05618) ** 2) ** 2
        onset /= 1 + onset
        one_halo, *response = (each(ln_k) - ln_smooth for each in self.ln_one_halo)

        small = k**2.85 * (self.sigma8**1.089 / 0.05699) ** 2.85
        damping = xp.minimum(0.2696 * self.sigma8**0.9403, 0.99)
        # CAMB stops damping with a step, which is here 1 % wide.
        damped = (1 - xp.tanh(100 * (k / _WIGGLES[1] - 1))) / 2
        two_halo = 1 + wiggle * (1 + damped * (xp.exp(-(k**2) * self.displacement) - 1))
        two_halo *= 1 - damping * small / (1 + small)
        lead = xp.exp(self.transition * (one_halo + xp.log(onset / two_halo + 1e-30)))
        above, below = two_halo * xp.exp(xp.log(1 + lead) * (1 / self.transition)), 1 + wiggle
        if response:
            without, with_feedback = (below + onset * xp.exp(each) for each in response)
            above, below = above * with_feedback, below * without
        return above / below
