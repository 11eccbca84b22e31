"""The homogeneous universe.

Densities are physical ones (Omega h^2 today) times a^4. Unscaled, their second derivatives would
overflow float32 in the early universe.

Parameters and `a` broadcast against each other.
"""

from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real, zero_unless
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of

Quadrature = tuple[tuple[float, float], ...]

# (momentum, weight), fitted to the Fermi-Dirac energy density at every mass: good to 2e-5.
FOUR_MOMENTA: Quadrature = (
    (0.478240146, 0.0116344238),
    (1.573478214, 0.1099729706),
    (3.553260376, 0.1611074813),
    (7.193316515, 0.0346069925),
)
# Exact for slow and for fast neutrinos, and within 4 % of their density in between.
ONE_MOMENTUM: Quadrature = ((c.MEAN_NEUTRINO_MOMENTUM, 1 / c.MEAN_NEUTRINO_MOMENTUM),)


def n_eff_per_state(p: Parameters) -> Real:
    return c.N_EFF_PER_STATE * (value_of(p, "T_ncdm") / c.T_NCDM) ** 4


def warmth(p: Parameters) -> Real:
    """The CMB's temperature over the standard one. At `a` times this, the two are the same."""
    return value_of(p, "T_cmb") / c.T_CMB


class Radiation(NamedTuple):
    photons: Real
    per_state: Real  # the density of one neutrino state, were it massless
    rest: Real  # the photons, and the part of N_eff that three states leave over
    temperature: Real  # the states' today, in eV

    @classmethod
    def of(cls, p: Parameters) -> Radiation:
        scale, share = warmth(p) ** 4, n_eff_per_state(p)
        photons, per_n_eff = c.OMEGA_PHOTONS * scale, c.OMEGA_PER_N_EFF * scale
        rest = photons + per_n_eff * (value_of(p, "N_eff") - 3 * share)
        temperature = c.NEUTRINO_TEMPERATURE / c.T_NCDM * warmth(p) * value_of(p, "T_ncdm")
        return cls(photons, per_n_eff * share, rest, temperature)

    @property
    def per_ev(self) -> Real:
        """The density of the rest mass, today."""
        return self.per_state / (c.MEAN_NEUTRINO_MOMENTUM * self.temperature)

    def neutrinos(
        self, mass: Real, a: Real, xp: Namespace = NUMPY, momenta: Quadrature = FOUR_MOMENTA
    ) -> Real:
        """The density of one state of `mass` eV."""
        y_squared = (mass * a * (1 / self.temperature)) ** 2
        return self.per_state * sum(w * xp.sqrt(q * q + y_squared) for q, w in momenta)

    def mass_with(self, density: Real, xp: Namespace) -> Real:
        """That of one state with this density today. NaN if even a massless one has more."""
        wanted = density / self.per_state
        y_squared = xp.maximum((wanted * c.MEAN_NEUTRINO_MOMENTUM) ** 2 - 13, 0)
        for _ in range(4):  # Newton's method, from where slow neutrinos would put it
            energies = [(w, xp.sqrt(q * q + y_squared)) for q, w in FOUR_MOMENTA]
            missing = wanted - sum(w * energy for w, energy in energies)
            y_squared += 2 * missing / sum(w / energy for w, energy in energies)
        return self.temperature * xp.sqrt(y_squared)

    def excess(self, mass: Real, a: Real, xp: Namespace) -> Real:
        """What its mass adds to that, with no cancellation if it is light."""
        y_squared = (mass * a * (1 / self.temperature)) ** 2
        terms = (w / (xp.sqrt(q * q + y_squared) + q) for q, w in FOUR_MOMENTA)
        return self.per_state * y_squared * sum(terms)


class Background(NamedTuple):
    """The expansion history of one cosmology, or of an array of them."""

    params: Parameters
    xp: Namespace = NUMPY
    momenta: Quadrature = FOUR_MOMENTA

    def cold(self, a: Real) -> Real:
        return (self.params.omega_b + self.params.omega_cdm) * a

    def matter(self, a: Real) -> Real:
        """As in CLASS, neutrinos count by their density less thrice their pressure."""
        radiation = Radiation.of(self.params)
        masses = [(m * a / radiation.temperature) ** 2 for m in self.params.masses]
        slow = sum(w * y2 / self.xp.sqrt(q * q + y2) for y2 in masses for q, w in self.momenta)
        return self.cold(a) + radiation.per_state * slow

    def massive_neutrinos(self, a: Real) -> Real:
        """The whole density of the states that have any mass."""
        radiation = Radiation.of(self.params)
        return sum(
            zero_unless(is_counted(m), radiation.neutrinos(m, a, self.xp, self.momenta))
            for m in self.params.masses
        )

    def matter_and_radiation(self, a: Real) -> Real:
        radiation = Radiation.of(self.params)
        states = (radiation.neutrinos(m, a, self.xp, self.momenta) for m in self.params.masses)
        return self.cold(a) + sum(states) + radiation.rest

    def curvature(self, a: Real) -> Real:
        return self.params.Omega_k * self.params.h**2 * a**2

    def dark_energy(self, a: Real) -> Real:
        p = self.params
        ratio_today = (p.h**2 * (1 - p.Omega_k) - self.matter_and_radiation(1.0)) / self.cold(1.0)
        return self.cold(a) * ratio_today * self.dark_energy_change(a)

    def dark_energy_change(self, a: Real) -> Real:
        """Its ratio to cold matter, over that today."""
        p = self.params
        return self.xp.exp(-3 * ((p.w0 + p.wa) * self.xp.log(a) + p.wa * (1 - a)))

    def equation_of_state(self, a: Real) -> Real:
        return self.params.w0 + self.params.wa * (1 - a)

    def total(self, a: Real) -> Real:
        """The critical density: (a^2 H / 100 km/s/Mpc) squared."""
        return self.matter_and_radiation(a) + self.dark_energy(a) + self.curvature(a)

    def dark_energy_fraction(self, a: Real) -> Real:
        return self.dark_energy(a) / self.total(a)


def first_mode(p: Parameters, xp: Namespace = NUMPY) -> Real:
    """The smallest wavenumber, in 1/Mpc, that CLASS allows for this curvature."""
    curvature = -p.Omega_k * (p.h / c.HUBBLE_DISTANCE) ** 2
    return xp.maximum(8 * curvature, -curvature) ** 0.5


def slowest_expansion(p: Parameters) -> Real:
    """The least (H / H0)^2 so far. It nears 0 beside the universes that have no big bang."""
    background = Background(p)
    rates = [background.total(a) / (a**2 * p.h) ** 2 for a in np.linspace(0.2, 1, 41)]
    return np.min(rates, axis=0)


# The two-point Gauss-Legendre rule on (0, 1).
SOUND_NODES = np.array([0.5 - 0.5 / 3**0.5, 0.5 + 0.5 / 3**0.5])


def drag_scale_factor(p: Parameters) -> Real:
    """Roughly when the baryons are released: near the tangent to CLASS's z_drag at Planck.

    Only its smoothness matters. It places the nodes of stored solves, so it must not change.
    """
    return warmth(p) * (1 - 2.1 * (p.omega_b - 0.0224) - 0.06 * (p.omega_cdm - 0.12)) / 1061


def sound_integrand(p: Parameters, a: Real, total: Real, loading: Real | None = None) -> Real:
    """The sound horizon's growth per unit `a`, in Mpc. `total` is the critical density there.

    `loading` replaces the baryons' momentum density over the photons', per unit of omega_b a.
    """
    per_baryon = 9 / (4 * Radiation.of(p).photons) if loading is None else 3 * loading
    return c.HUBBLE_DISTANCE * ((3 + p.omega_b * a * per_baryon) * total) ** -0.5


def acoustic_scale(p: Parameters, xp: Namespace = NUMPY) -> Array:
    """A cheap, smooth stand-in for r_drag in Mpc. Against k times it, the BAO stand still."""
    a_drag = drag_scale_factor(p)
    a = xp.stack([a_drag * float(node) for node in SOUND_NODES])
    first, second = xp.asarray(sound_integrand(p, a, Background(p, xp, ONE_MOMENTUM).total(a)))
    return a_drag * (first + second) / 2
