"""CLASS's `ncdm` species, as up to three states of one temperature."""

from typing import Any

import numpy as np

from emu_pk._arrays import Real, is_traced
from emu_pk._arrays.inputs import unwrapped
from emu_pk._arrays.namespace import namespace_for
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import Radiation
from emu_pk.cosmology.errors import Unphysical
from emu_pk.cosmology.parameters import Parameters
from emu_pk.interfaces.codes.code import Inputs, checked, is_number, number

KEYS = ("N_ncdm", "m_ncdm", "omega_ncdm", "Omega_ncdm", "deg_ncdm", "N_ur")
_N_EFF_TOLERANCE = 6e-5  # N_ur is usually typed to four decimals
_DEFAULT_MASS = 1e-5  # eV: what CLASS gives a species that has none


def _by_species(inputs: Inputs, name: str, count: int, default: float) -> list[Any]:
    """A string or a list holds one value a species. An array is the column of a single one."""
    value = inputs.get(name, [default] * count)
    if isinstance(value, str):
        value = value.rstrip(", ").split(",")
    is_listed = isinstance(value, list | tuple) or (count > 1 and np.shape(value) == (count,))
    values = [number(name, each) for each in (value if is_listed else [value])]
    if len(values) != count:
        raise ValueError(f"N_ncdm = {count} needs as many values of {name}.")
    return values


def _densities(inputs: Inputs, count: int) -> list[Any]:
    if "Omega_ncdm" not in inputs:
        return _by_species(inputs, "omega_ncdm", count, 0.0)
    if "omega_ncdm" in inputs or not inputs.keys() & {"h", "H0"}:
        raise ValueError("Omega_ncdm needs h or H0, and no omega_ncdm beside it.")
    h = inputs["h"] if "h" in inputs else inputs["H0"] / 100
    return [share * h**2 for share in _by_species(inputs, "Omega_ncdm", count, 0.0)]


def _is_given(value: Any) -> bool:
    return not is_number(value) or value != 0


def _state(mass: Real, density: Real, temperature: Real, T_cmb: Real) -> tuple[Real, Real]:
    """The mass and temperature of a state that behaves as CLASS's does."""
    xp = namespace_for(mass, density, temperature, T_cmb)
    if not _is_given(density):
        return unwrapped(xp.where(mass == 0, _DEFAULT_MASS, mass)), temperature
    radiation = Radiation.of(Parameters(0, 0, 1, 1, 0, 0, T_ncdm=temperature, T_cmb=T_cmb))
    if _is_given(mass):  # CLASS then scales the number, which is as a warmer and heavier state
        scale = unwrapped((density / radiation.neutrinos(mass, 1.0, xp)) ** 0.25)
        return mass * scale, temperature * scale
    with np.errstate(invalid="ignore"):
        mass = unwrapped(radiation.mass_with(density, xp))
    problem = "The density in omega_ncdm or Omega_ncdm is below that of a massless species."
    return checked(mass, mass > 0, lambda: Unphysical(problem)), temperature


def _states(inputs: Inputs, count: int) -> tuple[list[Real], Real]:
    copies = _by_species(inputs, "deg_ncdm", count, 1.0)
    if not all(is_number(n) and n in (1, 2, 3) for n in copies) or sum(copies) > 3:
        raise ValueError("deg_ncdm must be fixed whole numbers, with at most 3 states in all.")
    species = zip(
        copies,
        _by_species(inputs, "m_ncdm", count, 0.0),
        _densities(inputs, count),
        _by_species(inputs, "T_ncdm", count, c.T_NCDM),
        strict=True,
    )
    states = [
        _state(mass, density / n, temperature, inputs.get("T_cmb", c.T_CMB))
        for n, mass, density, temperature in species
        for _ in range(int(n))
    ]
    masses, temperatures = zip(*states, strict=True)
    if count > 1 and (
        any(map(is_traced, temperatures))
        or not all(np.allclose(each, temperatures[0], rtol=1e-6) for each in temperatures)
    ):
        raise ValueError("The species of T_ncdm must share one temperature, which cannot vary.")
    return list(masses), temperatures[0]


def _fractions(masses: list[Real]) -> dict[str, Real]:
    xp = namespace_for(*masses)
    states = xp.sort(xp.stack(xp.broadcast_arrays(*[0.0] * (3 - len(masses)), *masses)), axis=0)
    total = xp.where(states[0] < 0, states[0], states.sum(axis=0))  # so that it is refused
    values = {"sum_mnu": total, "nu_r1": states[0] / total, "nu_r2": states[1] / total}
    return {name: unwrapped(value) for name, value in values.items()}


def read_neutrinos(inputs: Inputs) -> dict[str, Real]:
    """The masses, `N_eff` and `T_ncdm`. As in CLASS, `N_ncdm = 0` switches the species off."""
    count = number("N_ncdm", inputs.get("N_ncdm", 0))
    if not is_number(count) or count not in (0, 1, 2, 3):
        raise ValueError(f"N_ncdm = {count} must be 0 to 3, with as many values of m_ncdm.")
    if "N_ncdm" not in inputs and (listed := inputs.keys() & KEYS[1:-1]):
        raise ValueError(f"CLASS reads {min(listed)} only with N_ncdm; add that.")
    values: dict[str, Real] = {"sum_mnu": 0.0}
    carried: Real = 0.0
    if count:
        masses, temperature = _states(inputs, int(count))
        values = _fractions(masses) | {"T_ncdm": temperature}
        carried = len(masses) * c.N_EFF_PER_STATE * (temperature / c.T_NCDM) ** 4
    if "N_eff" in inputs:
        return values
    # Unless it is given the total, CLASS adds the massive states to a default of N_EFF.
    total = number("N_ur", inputs.get("N_ur", c.N_EFF)) + carried
    is_usual = is_number(total) and abs(total - c.N_EFF) <= _N_EFF_TOLERANCE
    return values | {"N_eff": c.N_EFF if is_usual else total}
