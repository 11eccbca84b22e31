"""The codes' derived quantities, by their own names and in their own units."""

from collections.abc import Callable
from typing import NamedTuple

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.cosmology import distances
from emu_pk.cosmology.background import Background, Radiation
from emu_pk.cosmology.constants import HUBBLE_DISTANCE, SPEED_OF_LIGHT
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.reionization import optical_depth
from emu_pk.cosmology.standard import value_of
from emu_pk.derived import recombination
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes.camb import CAMB, abundance
from emu_pk.interfaces.codes.code import Code, Inputs


class Point(NamedTuple):
    """One cosmology inside the domain, so that what needs no weights needs no guard either."""

    emulator: PkEmulator
    p: Parameters
    code: Code
    inputs: Inputs

    @property
    def xp(self) -> Namespace:
        return namespace_for(self.p.h)

    @property
    def background(self) -> Background:
        return Background(self.p, self.xp)

    def value(self, name: str) -> Real:
        return value_of(self.p, name, self.xp)

    def share(self, density: Real, z: Real = 0.0) -> Real:
        return density / self.background.total(1 / (1 + z))

    def redshift(self, epoch: str) -> Array:
        return recombination.redshift(epoch, self.p, self.xp)

    def transverse(self, z: Array) -> Array:
        return distances.transverse_distance(self.p, z, self.xp)


def _matter(at: Point) -> Real:
    """CAMB counts all of the massive neutrinos' density, and CLASS only what is not radiation."""
    background = at.background
    whole = background.cold(1.0) + background.massive_neutrinos(1.0)
    return at.share(whole if at.code is CAMB else background.matter(1.0))


def _equality(at: Point) -> Array:
    """Its scale factor, were the neutrinos massless."""
    radiation = Radiation.of(at.p)
    return at.xp.atleast_1d((radiation.rest + 3 * radiation.per_state) / at.background.cold(1.0))


def _angle_at_equality(at: Point, loading: float | None) -> Array:
    horizon = distances.sound_horizon(at.p, _equality(at), at.xp, loading)
    return 100 * horizon / at.transverse(at.redshift("star"))


def _from_bbn(element: str, at: Point) -> Real:
    return abundance(element, at.inputs, at.p.omega_b, at.value("N_eff"), at.value("T_cmb"))


def _helium_nucleons(at: Point) -> Real:
    mass = _from_bbn("YHe", at)
    return 4 * mass / (3.97145 + (4 - 3.97145) * mass)  # helium's mass over hydrogen's


type Output = Callable[[Point], Real]
_BY_NAMES: dict[str, Output] = {
    "h": lambda at: at.p.h,
    "H0": lambda at: 100 * at.p.h,
    "omega_b ombh2 omegabh2": lambda at: at.p.omega_b,
    "omega_cdm omch2 omegach2": lambda at: at.p.omega_cdm,
    "omnuh2": lambda at: at.background.massive_neutrinos(1.0),
    "omega_m": lambda at: _matter(at) * at.p.h**2,
    "Omega_m omegam": _matter,
    "Omega_b omegab": lambda at: at.share(at.p.omega_b),
    "Omega_cdm omegac": lambda at: at.share(at.p.omega_cdm),
    "Omega_nu omeganu omegan": lambda at: at.share(at.background.massive_neutrinos(1.0)),
    "Omega_Lambda omega_de omegal": lambda at: at.background.dark_energy_fraction(1.0),
    "Omega_k omk omegak": lambda at: at.p.Omega_k,
    "m_ncdm_tot": lambda at: 93.14 * at.background.massive_neutrinos(1.0),  # as classy defines it
    "Neff N_eff": lambda at: at.value("N_eff"),
    "T_cmb TCMB": lambda at: at.value("T_cmb"),
    "YHe yhe yheused": lambda at: at.value("YHe"),
    "Y_p YpBBN": _helium_nucleons,
    "DH": lambda at: _from_bbn("DH", at),
    "z_reio zrei zre": lambda at: at.value("z_reio"),
    "tau_reio tau": lambda at: optical_depth(at.p, at.xp),
    "age": lambda at: distances.age(at.p, at.xp.zeros(1), at.xp),
    "z_d zdrag": lambda at: at.redshift("drag"),
    "rs_drag rs_d rdrag": lambda at: at.emulator.r_drag(at.p),
    "zstar": lambda at: at.redshift("star"),
    "rstar": lambda at: recombination.horizon("star", at.p, at.xp),
    "DAstar": lambda at: at.transverse(at.redshift("star")) / 1000,
    "thetastar": lambda at: 100 * recombination.angle("star", at.p, at.xp),
    "z_rec": lambda at: at.redshift("peak"),
    "rs_rec": lambda at: recombination.horizon("peak", at.p, at.xp),
    "theta_s_100 100*theta_s": lambda at: 100 * recombination.angle("peak", at.p, at.xp),
    "zeq": lambda at: 1 / _equality(at) - 1,
    "keq": lambda at: at.background.total(a := _equality(at)) ** 0.5 / (a * HUBBLE_DISTANCE),
    "thetaeq": lambda at: 3**0.5 * _angle_at_equality(at, 0.0),
    "thetarseq": lambda at: _angle_at_equality(at, None),
    "n_s": lambda at: at.p.n_s,
    "A_s As": lambda at: 1e-10 * at.xp.exp(at.p.ln10A_s),
    "ln_A_s_1e10 ln10^{10}A_s": lambda at: at.p.ln10A_s,
    "sigma8": lambda at: at.emulator.sigma8(0.0, at.p),
    "sigma8_cb": lambda at: at.emulator.sigma8(0.0, at.p, field="cb"),
    "S8": lambda at: at.emulator.S8(at.p),
}
DERIVED = {name: output for names, output in _BY_NAMES.items() for name in names.split()}


def _fsigma8(at: Point, z: Array) -> Array:
    return (at.emulator.fsigma8_velocity if at.code is CAMB else at.emulator.fsigma8)(z, at.p)


BY_REDSHIFT: dict[str, Callable[[Point, Array], Real]] = {
    "Hubble": lambda at, z: distances.hubble(at.p, z, at.xp) / SPEED_OF_LIGHT,
    "comoving_radial_distance": lambda at, z: distances.comoving_distance(at.p, z, at.xp),
    "angular_diameter_distance": lambda at, z: at.transverse(z) / (1 + z),
    "Omega_b": lambda at, z: at.share(at.p.omega_b / (1 + z), z),
    "Omega_cdm": lambda at, z: at.share(at.p.omega_cdm / (1 + z), z),
    "Omega_nu_massive": lambda at, z: at.share(at.background.massive_neutrinos(1 / (1 + z)), z),
    "sigma8_z": lambda at, z: at.emulator.sigma8(z, at.p),
    "fsigma8": _fsigma8,
}
OF_THE_SPECTRUM = ("sigma8_z", "fsigma8", "sigma8", "sigma8_cb", "S8")
