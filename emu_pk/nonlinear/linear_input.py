"""The linear spectrum as the non-linear models read it: on one grid, over which they integrate."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real, is_traced, splines
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.derived.integrals import top_hat_squared
from emu_pk.linear.axes import AcousticAxis
from emu_pk.linear.model import Evolved
from emu_pk.nonlinear.heating import Heating
from emu_pk.nonlinear.universe import Growth, Universe

# In h/Mpc, and not in k r_drag, so that every integral is a product with a constant matrix.
_AXIS = AcousticAxis(per_efold=4.4, low_per_efold=0.0, per_radian=50.0, damping=0.8)
_FIRST, _LAST = 4e-4, 3e5
HIGHEST_LAST = 300.0  # h/Mpc: where a table's power law may begin
_FINER = 24  # the points for each node at which a kernel is evaluated
_CLUSTERING_K = 3.0  # where CAMB reads the share of the matter that does not cluster
CHORD = math.log(1e5) / 511  # in ln k: CAMB joins its table of the spectrum with straight lines


@cache
def nodes() -> Array:
    return _AXIS.nodes(_FIRST, _LAST)


def interpolation(k: Array) -> Array:
    """The matrix from values at the nodes to those at `k`."""
    first, last = _AXIS.position(_FIRST), _AXIS.position(_LAST)
    position = (_AXIS.position(k) - first) / (last - first) * (len(nodes()) - 1)
    matrix = splines.cardinal(np.arange(len(nodes()))[:, None] - position)
    return matrix / matrix.sum(axis=0)


@cache
def _fine() -> tuple[Array, Array]:
    ln_k = np.log(nodes())
    k = np.exp(np.linspace(ln_k[0], ln_k[-1], _FINER * len(ln_k)))
    return k, interpolation(k) * math.log(k[1] / k[0])


def quadrature(kernel: Callable[[Array], Array]) -> Array:
    """The matrix from a function at the nodes to its integrals over ln k against `kernel(k)`."""
    k, weights = _fine()
    matrix = weights @ kernel(k[:, None])
    return np.where(np.abs(matrix) > 1e-28, matrix, 0)


def in_spheres(radii: Array) -> Array:
    """The matrix from a table to sigma^2."""
    return quadrature(lambda k: top_hat_squared(k * radii, 45.0, NUMPY))


@cache
def _in_eight() -> Array:
    return in_spheres(np.array([8.0]))


class Setting(NamedTuple):
    """All that a model is told."""

    z: Array
    linear: Evolved
    universe: Universe
    growth: Growth
    heating: Heating


def _overweight(setting: Setting) -> Array:
    """CAMB's cold contrast over the true one: it counts the neutrinos' share as dark matter.

    The baryons' lag behind that is a fit to CAMB at 3 h/Mpc, good to 10 %.
    """
    p, xp, neutrinos = setting.universe.params, setting.universe.xp, setting.universe.neutrinos
    baryons = p.omega_b / (p.omega_b + p.omega_cdm)
    ln_lag = 2.84 * neutrinos - 0.69 * xp.log(1 - baryons) - setting.growth.ln_growth
    return 1 + baryons * neutrinos * 0.0034 * xp.exp(ln_lag)


class Table(NamedTuple):
    """k^3 P / 2 pi^2 without the gas's heating, by redshift and node."""

    total: Array
    cold: Array
    unclustered: Array  # by redshift: the share of the matter that streams out of haloes

    @classmethod
    def of(cls, setting: Setting, last: Real) -> Table:
        """Past `last`, in h/Mpc, it goes on as a power law."""
        xp = setting.universe.xp
        inside = nodes()[nodes() < (HIGHEST_LAST if is_traced(last) else last)]
        ends = last * np.exp([-CHORD, 0])
        k = xp.concatenate([xp.minimum(inside, last), np.array([_CLUSTERING_K]), ends])
        scale = xp.exp(setting.heating.ln_removal(k[None] ** 2)) * (k**3 / (2 * math.pi**2))[None]
        total, cold = (setting.linear(field, k) * scale for field in ("m", "cb"))
        cold *= _overweight(setting)[:, None] ** 2
        share = xp.clip(1 - xp.sqrt(total[:, -3] / cold[:, -3]), 0, setting.universe.neutrinos)
        cold = xp.clip(cold, total, total / (1 - share[:, None]) ** 2)
        slope = xp.minimum(xp.log(total[:, -1:] / total[:, -2:-1]) * (1 / CHORD), 1)
        beyond = xp.exp(slope * xp.maximum(np.log(nodes()) - xp.log(last), 0)[None])
        shape = (len(setting.z), len(nodes()) - len(inside))
        total, cold = (
            xp.concatenate([x[:, :-3], xp.broadcast_to(x[:, -1:], shape)], 1) * beyond
            for x in (total, cold)
        )
        return cls(total, cold, share)

    def sigma8(self, xp: Namespace) -> Array:
        """That of cold matter, as a column."""
        return xp.sqrt(xp.product(self.cold, _in_eight()))
