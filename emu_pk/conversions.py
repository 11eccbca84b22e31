"""Parameters as people have them: H0, density fractions, A_s, sigma8, or a CLASS dictionary."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

from emu_pk.background import Background
from emu_pk.checks import OutsideDomain
from emu_pk.cosmology import Cosmology, is_traced, unknown_name
from emu_pk.emulator import PkEmulator
from emu_pk.parameters import NAMES, Parameters

# Each parameter, and what may be given in its place.
_ALTERNATIVES = {
    "h": ("H0",),
    "omega_b": ("Omega_b",),
    "omega_cdm": ("Omega_cdm", "Omega_m"),
    "ln10A_s": ("A_s", "sigma8"),
}
INPUT_NAMES = (*NAMES, "neutrinos", *(name for names in _ALTERNATIVES.values() for name in names))


def make_cosmology(**values: Any) -> Cosmology:
    """A `Cosmology` that may be given `H0`, `Omega_b`, `Omega_cdm`, `Omega_m`, `A_s` or `sigma8`.

    `Omega_m` includes the massive neutrinos, and `sigma8` is that of total matter. It is
    differentiable in whatever it is given.
    """
    if unknown := [unknown_name(name, INPUT_NAMES) for name in values if name not in INPUT_NAMES]:
        raise TypeError(" ".join(unknown))
    for name, others in _ALTERNATIVES.items():
        if len(given := [option for option in (name, *others) if option in values]) != 1:
            found = f"not {' and '.join(given)}" if given else "but none is there"
            raise TypeError(f"Give exactly one of {', '.join((name, *others))}, {found}.")
    xp = jnp if any(map(is_traced, values.values())) else np

    if "H0" in values:
        values["h"] = values.pop("H0") / 100
    for name in ("b", "cdm"):
        if f"Omega_{name}" in values:
            values[f"omega_{name}"] = values.pop(f"Omega_{name}") * values["h"] ** 2
    if "A_s" in values:
        if not is_traced(amplitude := values.pop("A_s")) and not np.all(
            (amplitude > 0) & (amplitude < 1e-4)
        ):
            raise OutsideDomain(f"A_s = {amplitude} is outside 0 to 1e-4; it is about 2.1e-9.")
        values["ln10A_s"] = xp.log(1e10 * amplitude)
    matter, sigma8 = values.pop("Omega_m", None), values.pop("sigma8", None)

    cosmology = Cosmology(**{"omega_cdm": 0.0, "ln10A_s": 3.0} | values)
    if matter is not None:
        others = Background(Parameters(**vars(cosmology)), xp).matter(1.0)
        cosmology = cosmology.replace(omega_cdm=matter * cosmology.h**2 - others)
    return cosmology if sigma8 is None else PkEmulator().with_sigma8(sigma8, cosmology)


def to_parameters(values: Mapping[str, Any]) -> Parameters:
    return Parameters(*map(float, vars(make_cosmology(**values)).values()))
