"""Halofit: the appendix of Takahashi et al. (2012), with the neutrinos of Bird et al. (2012)."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.background import Background
from emu_pk.linear.axes import EvenSpline
from emu_pk.nonlinear.domain import MAX_SIGMA8
from emu_pk.nonlinear.linear_input import HIGHEST_LAST, Setting, Table, quadrature
from emu_pk.nonlinear.radii import Curves, radii_of

_RADII = EvenSpline(50, (0.01, 80.0))  # CAMB seeks the non-linear scale from the first, in Mpc/h
_LAST_K = 110.0  # 1/Mpc: CAMB extrapolates from its kmax, and this is the reference's
_SWITCH = (0.0025, 0.0075)  # h/Mpc: CAMB turns the fit on with a step, midway
# The powers of Omega_m that give f1, f2 and f3: with dark energy, and in an open universe.
_EXPONENTS = ((-0.0307, -0.0732), (-0.0585, -0.1423), (0.0743, 0.0725))
_MATTER_RULES = 0.01  # CAMB leaves those out while Omega_m is this near 1


@cache
def _moments() -> Array:
    """Takes a table to the variance in Gaussian windows, and to its first two moments in (kR)^2."""

    def kernel(k: Array) -> Array:
        x = (k * radii_of(_RADII)) ** 2
        return np.hstack([x**n * np.exp(-x) for n in range(3)])

    return quadrature(kernel)


class Halofit(NamedTuple):
    """Each array is a column, by redshift."""

    setting: Setting
    is_sound: Array
    has_scale: Array
    ln_radius: Array  # at which the variance is 1
    tilt: Array  # of the spectrum there
    curvature: Array
    unclustered: Array

    @classmethod
    def of(cls, setting: Setting) -> Halofit:
        xp = setting.universe.xp
        table = Table.of(setting, xp.minimum(_LAST_K / setting.universe.params.h, HIGHEST_LAST))
        variance, first, second = xp.split(xp.product(table.total, _moments()), 3, axis=1)
        first, second = first / variance, second / variance
        rarity, index, curvature = (
            Curves.through(_RADII, values, xp)
            for values in (-xp.log(variance), 2 * first - 3, 4 * (first**2 + first - second))
        )
        root = rarity.root(math.log(_RADII.k[0]))
        return cls(
            setting, table.sigma8(xp) <= MAX_SIGMA8, variance[:, :1] > 1, root, index.at(root),
            curvature.at(root), table.unclustered[:, None],
        )  # fmt: skip

    def _of_matter_and_dark_energy(self) -> tuple[Array, ...]:
        """f1, f2 and f3, and Omega_de (1 + w)."""
        universe, xp, a = self.setting.universe, self.setting.universe.xp, 1 / (1 + self.setting.z)
        matter, dark_energy = universe.fractions(a[:, None])
        applies = xp.abs(1 - matter) > _MATTER_RULES
        flatness = dark_energy / xp.where(applies, 1 - matter, 1)
        factors = (flatness * matter**flat + (1 - flatness) * matter**o for flat, o in _EXPONENTS)
        inertia = dark_energy * (1 + Background(universe.params).equation_of_state(a[:, None]))
        return *(xp.where(applies, each, 1) for each in factors), inertia

    def boost(self, k: Array, linear: Array) -> Array:
        """By redshift and `k`, given total matter's `linear` spectrum there."""
        xp, n, c, neutrinos = self.setting.universe.xp, self.tilt, self.curvature, self.unclustered
        f1, f2, f3, inertia = self._of_matter_and_dark_energy()
        ln_a, ln_b, ln_c, ln_nu = (
            math.log(10) * exponent
            for exponent in (
                1.5222 + n * (2.8553 + n * (2.3706 + n * (0.9903 + 0.2250 * n))) - 0.6038 * c
                + 0.1749 * inertia,
                -0.5642 + n * (0.5864 + 0.5716 * n) - 1.5474 * c + 0.2279 * inertia,
                0.3698 + n * (2.0404 + 0.8161 * n) + 0.5869 * c,
                5.2105 + 3.6902 * n,
            )
        )  # fmt: skip
        gamma = 0.1971 - 0.0843 * n + 0.8460 * c
        alpha = xp.abs(6.0835 + n * (1.3373 - 0.1959 * n) - 5.5274 * c)
        beta = 2.0379 + n * (-0.7354 + n * (0.3157 + n * (1.2490 + 0.3980 * n))) - 0.1682 * c
        beta += neutrinos * (1.081 + 0.395 * n * n)

        k = k if k.ndim == 2 else k[None]
        ln_y, y = xp.log(k) + self.ln_radius, k * xp.exp(self.ln_radius)
        variance = (
            linear * xp.exp(self.setting.heating.ln_removal(k * k)) * (k**3 / (2 * math.pi**2))
        )
        raised = variance * (1 + neutrinos * (47.48 * k * k / (1 + 1.5 * k * k)))
        quasi_linear = xp.exp(beta * xp.log(1 + raised) - y / 4 - y * y / 8) / (1 + alpha * raised)
        turn = 1 + xp.exp(ln_b + f2 * ln_y) + xp.exp((3 - gamma) * (xp.log(f3) + ln_c + ln_y))
        halo = xp.exp(ln_a + 3 * f1 * ln_y) * (1 + 0.977 * neutrinos) / turn
        halo *= y * y / (y * y + xp.exp(ln_nu))
        t = xp.clip((k - _SWITCH[0]) * (1 / (_SWITCH[1] - _SWITCH[0])), 0, 1)
        return 1 + xp.where(self.has_scale, t * t * (3 - 2 * t), 0) * (
            quasi_linear + halo / variance - 1
        )
