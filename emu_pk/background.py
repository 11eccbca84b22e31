"""The homogeneous universe.

Densities are physical ones (Omega h^2 today) times a^4. Unscaled, their second derivatives would
overflow float32 in the early universe.

`xp` is `numpy` or `jax.numpy`. Parameters and `a` broadcast against each other.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from emu_pk import constants as c
from emu_pk.parameters import Array, Parameters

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
    mass: Array, a: Array, xp: ModuleType = np, momenta: Quadrature = FOUR_MOMENTA
) -> Array:
    """That of one state of `mass` eV."""
    y_squared = (mass * a * (1 / c.NEUTRINO_TEMPERATURE)) ** 2
    return sum(OMEGA_PER_STATE * w * xp.sqrt(q * q + y_squared) for q, w in momenta)


class Background(NamedTuple):
    """The expansion history of one cosmology, or of an array of them."""

    params: Parameters
    xp: ModuleType = np
    momenta: Quadrature = FOUR_MOMENTA

    def cold(self, a: Array) -> Array:
        return (self.params.omega_b + self.params.omega_cdm) * a

    def matter(self, a: Array) -> Array:
        """As in CLASS, neutrinos count by their density less thrice their pressure."""
        masses = [(m * a / c.NEUTRINO_TEMPERATURE) ** 2 for m in self.params.masses]
        slow = sum(w * y2 / self.xp.sqrt(q * q + y2) for y2 in masses for q, w in self.momenta)
        return self.cold(a) + OMEGA_PER_STATE * slow

    def matter_and_radiation(self, a: Array) -> Array:
        neutrinos = sum(neutrino_density(m, a, self.xp, self.momenta) for m in self.params.masses)
        return self.cold(a) + neutrinos + OMEGA_RADIATION

    def curvature(self, a: Array) -> Array:
        return self.params.Omega_k * self.params.h**2 * a**2

    def dark_energy(self, a: Array) -> Array:
        p = self.params
        ratio_today = (p.h**2 * (1 - p.Omega_k) - self.matter_and_radiation(1.0)) / self.cold(1.0)
        change = self.xp.exp(-3 * ((p.w0 + p.wa) * self.xp.log(a) + p.wa * (1 - a)))
        return self.cold(a) * ratio_today * change

    def equation_of_state(self, a: Array) -> Array:
        return self.params.w0 + self.params.wa * (1 - a)

    def total(self, a: Array) -> Array:
        """The critical density: (a^2 H / 100 km/s/Mpc) squared."""
        return self.matter_and_radiation(a) + self.dark_energy(a) + self.curvature(a)

    def dark_energy_fraction(self, a: Array) -> Array:
        return self.dark_energy(a) / self.total(a)


# The two-point Gauss-Legendre rule on (0, 1).
SOUND_NODES = np.array([0.5 - 0.5 / 3**0.5, 0.5 + 0.5 / 3**0.5])


def drag_scale_factor(p: Parameters) -> Array:
    """Roughly when the baryons are released; linearised, since only smoothness matters."""
    return (1 - 2.1 * (p.omega_b - 0.0224) - 0.06 * (p.omega_cdm - 0.12)) / 1061


def sound_integrand(p: Parameters, a: Array, total: Array) -> Array:
    """The sound horizon's growth per unit `a`, in Mpc. `total` is the critical density there."""
    return c.HUBBLE_DISTANCE * ((3 + p.omega_b * a * (9 / (4 * c.OMEGA_PHOTONS))) * total) ** -0.5


def acoustic_scale(p: Parameters, xp: ModuleType = np) -> Array:
    """A cheap, smooth stand-in for r_drag in Mpc. Against k times it, the BAO stand still."""
    a_drag = drag_scale_factor(p)
    a = xp.stack([a_drag * float(node) for node in SOUND_NODES])
    first, second = sound_integrand(p, a, Background(p, xp, ONE_MOMENTUM).total(a))
    return a_drag * (first + second) / 2
