"""Parameters as people have them: H0, density fractions, A_s or sigma8."""

from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real, is_traced, within
from emu_pk._arrays.inputs import as_array, unwrapped
from emu_pk._arrays.namespace import NUMPY, namespace_for
from emu_pk.calling.call import admits
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.names import unknown_name
from emu_pk.cosmology.neutrinos import minimum_sum
from emu_pk.cosmology.parameters import INPUT_NAMES, OPTIONAL, TABLE, Parameters
from emu_pk.cosmology.reionization import reionization_redshift
from emu_pk.cosmology.vectors import as_rows
from emu_pk.emulator import PkEmulator

_MAX_AMPLITUDE = 1e-4
ROWS_WORTH_COMPILING = 50_000  # for sigma8, which JAX finds ten times as fast as NumPy


def _check_names(values: dict[str, Any]) -> None:
    if unknown := [unknown_name(name, INPUT_NAMES) for name in values if name not in INPUT_NAMES]:
        raise TypeError(" ".join(unknown))
    for name, facts in TABLE.items():
        options = (name, *facts.alternatives)
        given = [each for each in options if each in values]
        if len(given) > 1 or (facts.alternatives and not given and name not in OPTIONAL):
            found = f"not {' and '.join(given)}" if given else "but none is there"
            raise TypeError(f"Give exactly one of {', '.join(options)}, {found}.")


def _ln_amplitude(amplitude: Real, lenient: bool) -> Real:
    xp, valid = namespace_for(amplitude), (amplitude > 0) & (amplitude < _MAX_AMPLITUDE)
    if not (lenient or is_traced(amplitude) or np.all(valid)):
        first = np.ravel(amplitude)[np.argmin(valid)]
        raise OutsideDomain(f"A_s = {first} is outside 0 to {_MAX_AMPLITUDE}; it is about 2.1e-9.")
    return unwrapped(xp.nan_unless(valid, xp.log(1e10 * amplitude)))


def _z_reio(tau: Real, cosmology: Cosmology, lenient: bool) -> Real:
    rows, (low, high) = as_rows(cosmology), TABLE["z_reio"].range
    with np.errstate(all="ignore"):
        z = reionization_redshift(tau, Parameters.of(rows), namespace_for(rows, tau))
    # A NaN from another parameter is left for the domain, which names that one.
    if not (lenient or is_traced(z)) and np.any(
        bad := ~within(z, (low, high)) & (NUMPY.isfinite(z) | NUMPY.isnan(tau))
    ):
        first = np.argmax(bad)
        raise OutsideDomain(
            f"tau_reio = {np.broadcast_to(tau, z.shape).flat[first]:.7g} means z_reio = "
            f"{np.ravel(z)[first]:.4g}, which is outside {low:g} to {high:g}."
        )
    return unwrapped(z)


def _amplitudes_where_covered(sigma8: Real, cosmology: Cosmology) -> Array:
    rows = as_rows(cosmology.replace(ln10A_s=np.full_like(sigma8, 3.0)))
    wanted, amplitudes = np.broadcast_to(sigma8, len(rows)), np.full(len(rows), np.nan)
    emulator = PkEmulator(backend="jax" if len(rows) >= ROWS_WORTH_COMPILING else "numpy")
    covered = admits(emulator.domain, Parameters.of(rows), True, NUMPY)
    covered = covered & (wanted > 0) & (wanted < np.inf)
    amplitudes[covered] = emulator.with_sigma8(
        wanted[covered], Parameters.of(rows[covered])
    ).ln10A_s
    return amplitudes


def build_cosmology(
    values: dict[str, Any], emulator: PkEmulator | None = None, lenient: bool = False
) -> Cosmology:
    """`make_cosmology`, with the emulator whose `sigma8` is meant.

    If `lenient`, there are columns, `sigma8` is that of the shipped weights, and a row that
    cannot be converted ends outside the domain.
    """
    optional = (*OPTIONAL, "tau_reio")
    values = {name: x for name, x in values.items() if x is not None or name not in optional}
    _check_names(values)
    values = {
        name: value
        if name == "neutrinos" or type(value) is float
        else unwrapped(as_array(name, value))
        for name, value in values.items()
    }
    if "H0" in values:
        values["h"] = values.pop("H0") / 100
    for name in ("b", "cdm"):
        if f"Omega_{name}" in values:
            values[f"omega_{name}"] = values.pop(f"Omega_{name}") * values["h"] ** 2
    if "A_s" in values:
        values["ln10A_s"] = _ln_amplitude(values.pop("A_s"), lenient)
    if lenient and (least := minimum_sum(str(values.get("neutrinos")).lower())):
        values["sum_mnu"] = NUMPY.nan_unless(values["sum_mnu"] >= least, values["sum_mnu"])
    matter, sigma8, tau = (values.pop(name, None) for name in ("Omega_m", "sigma8", "tau_reio"))

    cosmology = Cosmology(**{"omega_cdm": 0.0, "ln10A_s": 3.0} | values)
    if matter is not None:
        rows = as_rows(cosmology)
        others = Background(Parameters.of(rows), namespace_for(rows)).matter(1.0)
        cosmology = cosmology.replace(omega_cdm=unwrapped(matter * cosmology.h**2 - others))
    if tau is not None:
        cosmology = cosmology.replace(z_reio=_z_reio(tau, cosmology, lenient))
    if sigma8 is None:
        return cosmology
    if lenient:
        return cosmology.replace(ln10A_s=_amplitudes_where_covered(sigma8, cosmology))
    backend = "jax" if any(map(is_traced, vars(cosmology).values())) else "numpy"
    return (emulator or PkEmulator(backend=backend)).with_sigma8(sigma8, cosmology)


def make_cosmology(**values: Any) -> Cosmology:
    """A `Cosmology` that may be given `H0`, `Omega_b`, `Omega_cdm`, `Omega_m`, `A_s`,
    `sigma8` or `tau_reio`.

    `Omega_m` includes the massive neutrinos, and `sigma8` is that of total matter. It is
    differentiable in whatever it is given, and any of them may be columns.
    """
    return build_cosmology(values)
