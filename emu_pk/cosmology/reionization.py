"""CLASS's and CAMB's usual reionization, and its redshift from the optical depth."""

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


def reionization_redshift(tau: Real, p: Parameters, xp: Namespace) -> Array:
    """The tanh is made to have the optical depth of a sudden step, so this solves for one."""
    total, helium = Background(p, xp).total, helium_per_hydrogen(p, xp)
    wanted = xp.asarray(tau / (_THOMSON * p.omega_b * (1 - value_of(p, "YHe", xp))))
    nodes, weights = (x.reshape((-1,) + (1,) * wanted.ndim) for x in unit_gauss(12))

    def depth(z: Real) -> Array:
        stretch = xp.exp(nodes * xp.log1p(z))
        return (weights * stretch / xp.sqrt(total(1 / stretch))).sum(axis=0) * xp.log1p(z)

    wanted = (wanted - helium * depth(_SECOND_HELIUM)) / (1 + helium)
    y: Real = 25.0  # (1 + z)^1.5, in which the depth is nearly a line
    for _ in range(4):
        z = y ** (2 / 3) - 1
        y = xp.maximum(y + (wanted - depth(z)) * 1.5 * xp.sqrt((1 + z) * total(1 / (1 + z))), 1)
    return xp.asarray(y ** (2 / 3) - 1)
