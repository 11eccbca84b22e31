"""The homogeneous universe.

Densities are physical ones (Omega h^2 today) times a^4. Unscaled, their second derivatives would
overflow float32 in the early universe.

Parameters and `a` broadcast against each other.
"""

from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.parameters import Parameters

Quadrature = tuple[tuple[float, float], ...]

# (momentum, weight): Gauss's rule for q^2 / (e^q + 1), normalised to the massless energy density.
FOUR_MOMENTA: Quadrature = (
    (1.3261187303, 0.1100658948),
    (3.5206699924, 0.1726031171),
    (6.9953158333, 0.0339404171),
    (12.5442501513, 0.0007124382),
)
# Exact for slow and for fast neutrinos, and within 4 % of their density in between.
ONE_MOMENTUM: Quadrature = ((c.MEAN_NEUTRINO_MOMENTUM, 1 / c.MEAN_NEUTRINO_MOMENTUM),)

OMEGA_PER_STATE = c.N_EFF_PER_STATE * c.OMEGA_PER_N_EFF
OMEGA_PER_EV = OMEGA_PER_STATE / (c.MEAN_NEUTRINO_MOMENTUM * c.NEUTRINO_TEMPERATURE)
# Photons, and the part of N_eff that the three states leave over.
OMEGA_RADIATION = c.OMEGA_PHOTONS + c.N_EFF * c.OMEGA_PER_N_EFF - 3 * OMEGA_PER_STATE


def neutrino_density(
    mass: Real, a: Real, xp: Namespace = NUMPY, momenta: Quadrature = FOUR_MOMENTA
) -> Real:
    """That of one state of `mass` eV."""
    y_squared = (mass * a * (1 / c.NEUTRINO_TEMPERATURE)) ** 2
    return sum(OMEGA_PER_STATE * w * xp.sqrt(q * q + y_squared) for q, w in momenta)


class Background(NamedTuple):
    """The expansion history of one cosmology, or of an array of them."""

    params: Parameters
    xp: Namespace = NUMPY
    momenta: Quadrature = FOUR_MOMENTA

    def cold(self, a: Real) -> Real:
        return (self.params.omega_b + self.params.omega_cdm) * a

    def matter(self, a: Real) -> Real:
        """As in CLASS, neutrinos count by their density less thrice their pressure."""
        masses = [(m * a / c.NEUTRINO_TEMPERATURE) ** 2 for m in self.params.masses]
        slow = sum(w * y2 / self.xp.sqrt(q * q + y2) for y2 in masses for q, w in self.momenta)
        return self.cold(a) + OMEGA_PER_STATE * slow

    def matter_and_radiation(self, a: Real) -> Real:
        neutrinos = sum(neutrino_density(m, a, self.xp, self.momenta) for m in self.params.masses)
        return self.cold(a) + neutrinos + OMEGA_RADIATION

    def curvature(self, a: Real) -> Real:
        return self.params.Omega_k * self.params.h**2 * a**2

    def dark_energy(self, a: Real) -> Real:
        p = self.params
        ratio_today = (p.h**2 * (1 - p.Omega_k) - self.matter_and_radiation(1.0)) / self.cold(1.0)
        change = self.xp.exp(-3 * ((p.w0 + p.wa) * self.xp.log(a) + p.wa * (1 - a)))
        return self.cold(a) * ratio_today * change

    def equation_of_state(self, a: Real) -> Real:
        return self.params.w0 + self.params.wa * (1 - a)

    def total(self, a: Real) -> Real:
        """The critical density: (a^2 H / 100 km/s/Mpc) squared."""
        return self.matter_and_radiation(a) + self.dark_energy(a) + self.curvature(a)

    def dark_energy_fraction(self, a: Real) -> Real:
        return self.dark_energy(a) / self.total(a)


def slowest_expansion(p: Parameters) -> Real:
    """The least (H / H0)^2 so far. It nears 0 beside the universes that have no big bang."""
    background = Background(p)
    rates = [background.total(a) / (a**2 * p.h) ** 2 for a in np.linspace(0.3, 1, 36)]
    return np.min(rates, axis=0)


# The two-point Gauss-Legendre rule on (0, 1).
SOUND_NODES = np.array([0.5 - 0.5 / 3**0.5, 0.5 + 0.5 / 3**0.5])


def drag_scale_factor(p: Parameters) -> Real:
    """Roughly when the baryons are released: near the tangent to CLASS's z_drag at Planck.

    Only its smoothness matters. It places the nodes of stored solves, so it must not change.
    """
    return (1 - 2.1 * (p.omega_b - 0.0224) - 0.06 * (p.omega_cdm - 0.12)) / 1061


def sound_integrand(p: Parameters, a: Real, total: Real) -> Real:
    """The sound horizon's growth per unit `a`, in Mpc. `total` is the critical density there."""
    return c.HUBBLE_DISTANCE * ((3 + p.omega_b * a * (9 / (4 * c.OMEGA_PHOTONS))) * total) ** -0.5


def acoustic_scale(p: Parameters, xp: Namespace = NUMPY) -> Array:
    """A cheap, smooth stand-in for r_drag in Mpc. Against k times it, the BAO stand still."""
    a_drag = drag_scale_factor(p)
    a = xp.stack([a_drag * float(node) for node in SOUND_NODES])
    first, second = xp.asarray(sound_integrand(p, a, Background(p, xp, ONE_MOMENTUM).total(a)))
    return a_drag * (first + second) / 2
