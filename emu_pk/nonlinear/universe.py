"""The simpler universe of the non-linear models, with its growth and its spherical collapse.

All of its matter is cold, and it has no radiation: what is left of today's density is curvature.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.background import Background, Radiation
from emu_pk.cosmology.distances import unit_gauss
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear import history

_BEFORE = np.geomspace(1e-4, history.EPOCHS[0], 3)  # CAMB's growth starts at the first
_LN_EPOCHS = np.log(history.EPOCHS)
_DOLAG_REDSHIFT = 10.0
# The inverse of the growth is tabulated against ln(offset - ln(g / g_today)), in which it stays
# smooth where dark energy has all but stopped the growth.
_OFFSET, _SPACING, _NODES = 0.04, 0.17, 32
# Mead (2017), as in table A1 of Mead et al. (2021): of 1, 1 - g/a, its square, and 1 - G/a.
_THRESHOLD = ((0.0001, -0.0647, -0.0417, 0.0646), (-0.0069, -0.0208, 0.0312, 0.0021))
_OVERDENSITY = ((-0.79, -10.17, 2.51, 6.51), (-1.89, 0.38, 18.8, -15.87))


class Universe(NamedTuple):
    params: Parameters
    xp: Namespace
    Omega_m: Real
    Omega_de: Real
    baryons: Real  # as a share of the matter
    neutrinos: Real  # likewise

    @classmethod
    def of(cls, p: Parameters, xp: Namespace) -> Universe:
        masses = xp.stack(p.masses)
        neutrinos = xp.where(
            is_counted(masses), Radiation.of(p).neutrinos(masses, 1.0, xp), 0
        ).sum()
        matter, dark_energy = (
            p.omega_b + p.omega_cdm + neutrinos,
            Background(p, xp).dark_energy(1.0),
        )
        shares = (p.omega_b / matter, neutrinos / matter)
        return cls(p, xp, matter / p.h**2, dark_energy / p.h**2, *shares)

    def fractions(self, a: Array) -> tuple[Array, Array]:
        """Those of matter and of dark energy."""
        dark_energy = self.Omega_de * Background(self.params, self.xp).dark_energy_change(a)
        total = self.Omega_m + dark_energy + (1 - self.Omega_m - self.Omega_de) * a
        return self.xp.asarray(self.Omega_m / total), self.xp.asarray(dark_energy / total)


@cache
def _to_inverse() -> tuple[Array, Array]:
    """The fall in ln g at each node, and the matrix from values there to coefficients."""
    return _OFFSET * np.expm1(_SPACING * np.arange(_NODES)), splines.through(_NODES)


class Growth(NamedTuple):
    """HMcode's growth g, which is a while matter rules. All but `inverse` are by redshift."""

    ln_growth: Array
    rate: Array
    accumulated: Array  # G / a, where G is the integral of g dlna
    matter: Array  # its fraction
    dolag: Array  # the factor on concentrations for dark energy (Dolag et al. 2004)
    fall: Array  # in ln g from today
    inverse: Array  # the coefficients of ln(a / g)

    @classmethod
    def of(cls, universe: Universe, z: Array) -> Growth:
        xp, epochs = universe.xp, np.append(_BEFORE, history.EPOCHS).astype(z.dtype)
        before, matter = xp.split(universe.fractions(epochs)[0], [len(_BEFORE)])
        ln_ratio, rate = history.solve_growth(xp.sqrt(matter), xp)
        ln_ratio += _ln_head_start(before, xp)
        curves = xp.stack([ln_ratio, rate, xp.product(xp.exp(ln_ratio), history.integral(1.0))])
        with_dolag = xp.concatenate([z, np.array([_DOLAG_REDSHIFT], z.dtype)])
        at_z, ln_a = xp.product(curves, history.interpolation(with_dolag, xp).T), -xp.log1p(z)
        lead = at_z[0] - _ln_flat_ratio(universe, with_dolag)
        dolag = xp.exp(xp.where(z < _DOLAG_REDSHIFT, lead[-1] - lead[:-1], 0))
        ln_growth = at_z[0, :-1] + ln_a
        return cls(
            ln_growth, at_z[1, :-1], at_z[2, :-1], universe.fractions(xp.exp(ln_a))[0], dolag,
            ln_ratio[-1] - ln_growth, _inverse(curves[:2], xp),
        )  # fmt: skip

    def expansion_since(self, fall: Array, xp: Namespace) -> Array:
        """ln(a / a'), where ln g at a' was lower by `fall`. It has a row for each redshift."""

        def lag(total: Array) -> Array:
            position = xp.minimum(xp.log(1 + total * (1 / _OFFSET)) * (1 / _SPACING), _NODES - 1)
            values = splines.evaluate(self.inverse, xp.stored(position.ravel() + 1), xp)
            return xp.stored(values).reshape(total.shape)

        return fall + lag(self.fall)[:, None] - lag(self.fall[:, None] + fall)

    def collapse(self, neutrinos: Array, z: Array, xp: Namespace) -> tuple[Array, Array]:
        """The linear threshold and the virial overdensity, given the unclustered fraction."""
        lack, log = 1 - xp.exp(self.ln_growth) * (1 + z), xp.log10(self.matter)
        first, second, third, fourth = (
            a + (b + c * lack) * lack + d * (1 - self.accumulated)
            for a, b, c, d in (*_THRESHOLD, *_OVERDENSITY)
        )
        threshold = 0.15 * (12 * math.pi) ** (2 / 3) * (1 + first + second * log)
        overdensity = 18 * math.pi**2 * (1 + (third + fourth * log) * log)
        return threshold * (1 - 0.041 * neutrinos), overdensity * (1 + 0.763 * neutrinos)


def _ln_head_start(matter: Array, xp: Namespace) -> Array:
    """ln(g / a) at the first epoch. Only early dark energy makes it other than zero."""
    rate, lack = (xp.sqrt(1 + 24 * matter) - 1) / 4, 0.6 * (1 - matter[0])
    growing = (1.5 - lack + rate[0]) / (2 * rate[0] + 0.5)  # its share of CAMB's initial state
    mean = (rate[0] + 4 * rate[1] + rate[2]) / 6
    ln_first, ln_last = math.log(_BEFORE[0]), math.log(_BEFORE[-1])
    return xp.log(growing) - lack * ln_first + (mean - 1) * (ln_last - ln_first)


def _ln_flat_ratio(universe: Universe, z: Array) -> Array:
    """ln(g / a) less today's, for flat LCDM with this matter, at the rate Omega^0.55."""
    xp, (nodes, weights) = universe.xp, (each.astype(z.dtype) for each in unit_gauss(12))
    ln_a = -xp.log1p(xp.minimum(z, _DOLAG_REDSHIFT))
    total = 1 + (1 / universe.Omega_m - 1) * xp.exp(3 * ln_a[:, None] * nodes[None])
    return ln_a * xp.product(xp.exp(-0.55 * xp.log(total)) - 1, weights)


def _inverse(curves: Array, xp: Namespace) -> Array:
    """From ln(g / a) and the rate, at the epochs. A step of Newton's method mends a chord."""
    falls, to_coefficients = _to_inverse()
    ln_epochs, ln_ratio = _LN_EPOCHS.astype(curves.dtype), curves[0]
    wanted = ln_ratio[-1] - falls.astype(curves.dtype)
    ln_growth = ln_ratio + ln_epochs
    passed = xp.clip((wanted[:, None] - ln_growth[None, :-1]) / xp.diff(ln_growth)[None], 0, 1)
    ln_a = ln_epochs[0] + xp.product(passed, np.diff(ln_epochs))
    there, rate = xp.product(curves, history.interpolation(xp.expm1(-ln_a), xp).T)
    return xp.product(ln_a + (wanted - there - ln_a) / rate - wanted, to_coefficients)
