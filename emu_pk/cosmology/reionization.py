"""CLASS's and CAMB's usual reionization, and its redshift from the optical depth."""

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.distances import unit_gauss
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of

_WIDTH = 0.5  # in z, of both steps
_SECOND_HELIUM = 3.5  # the redshift at which it loses its other electron
_HELIUM_MASS = 3.9715  # over hydrogen's
_THOMSON = 0.069068  # sigma_T c / (100 km/s/Mpc), times the hydrogen atoms in a unit omega


def helium_per_hydrogen(p: Parameters, xp: Namespace) -> Real:
    return (mass := value_of(p, "YHe", xp)) / (_HELIUM_MASS * (1 - mass))


def reionized_electrons(p: Parameters, z: Real, xp: Namespace) -> Array:
    """Per hydrogen nucleus."""
    centre, helium = 1 + value_of(p, "z_reio"), helium_per_hydrogen(p, xp)
    first = xp.tanh((centre**1.5 - (1 + z) ** 1.5) / (1.5 * _WIDTH * centre**0.5))
    second = xp.tanh((_SECOND_HELIUM - z) / _WIDTH)
    return ((1 + helium) * (1 + first) + helium * (1 + second)) / 2


def _sudden_depth(p: Parameters, z: Real, xp: Namespace) -> Array:
    """For one electron a hydrogen nucleus up to `z`, in units of `_per_depth`."""
    axes = max(np.ndim(z), np.ndim(p.h))
    nodes, weights = (x.reshape((-1,) + (1,) * axes) for x in unit_gauss(12))
    stretch = xp.exp(nodes * xp.log1p(z))
    terms = weights * stretch / xp.sqrt(Background(p, xp).total(1 / stretch))
    return terms.sum(axis=0) * xp.log1p(z)


def _per_depth(p: Parameters, xp: Namespace) -> Real:
    return _THOMSON * p.omega_b * (1 - value_of(p, "YHe", xp))


def optical_depth(p: Parameters, xp: Namespace) -> Real:
    """The tanh is made to have that of a sudden step."""
    helium = helium_per_hydrogen(p, xp)
    first, second = (_sudden_depth(p, z, xp) for z in (value_of(p, "z_reio"), _SECOND_HELIUM))
    return _per_depth(p, xp) * ((1 + helium) * first + helium * second)


def reionization_redshift(tau: Real, p: Parameters, xp: Namespace) -> Array:
    """The one at which `optical_depth` is `tau`."""
    total, helium = Background(p, xp).total, helium_per_hydrogen(p, xp)
    second = helium * _sudden_depth(p, _SECOND_HELIUM, xp)
    wanted = (tau / _per_depth(p, xp) - second) / (1 + helium)
    y = xp.full_like(wanted, 25.0)  # (1 + z)^1.5, in which the depth is nearly a line
    for _ in range(4):
        z = y ** (2 / 3) - 1
        missing = wanted - _sudden_depth(p, z, xp)
        y = xp.maximum(y + missing * 1.5 * xp.sqrt((1 + z) * total(1 / (1 + z))), 1)
    return xp.asarray(y ** (2 / 3) - 1)
