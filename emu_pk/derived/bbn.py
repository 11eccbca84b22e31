"""Helium and deuterium as in each of CAMB's and CLASS's tables of BBN, from polynomial fits."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import namespace_for
from emu_pk._io.archive import read_archive

SHIPPED_FITS = Path(__file__).parents[1] / "data" / "bbn.npz"
FORMAT, VERSION = "emu_pk bbn", 1
BARYONS, EXTRA_SPECIES = (0.007, 0.04), (-2.1, 3.0)  # CAMB's tables end at 0.04, and level off
_POWERS = np.array([(i, j) for i in range(8) for j in range(6) if i + j < 8]).T


def terms(omega_b: Real, extra_species: Real) -> Array:
    xp = namespace_for(omega_b, extra_species)
    ln_baryons = xp.log(xp.clip(omega_b, *BARYONS) / 0.0224)
    x, y = (xp.asarray(each)[..., None] for each in (ln_baryons, extra_species / 3))
    return x ** _POWERS[0] * y ** _POWERS[1]


@cache
def _fits() -> Mapping[str, Array]:
    return read_archive(SHIPPED_FITS, FORMAT, VERSION)[1]


def tables(code: str) -> list[str]:
    """The file names of those that come with "camb" or "classy"."""
    return [key.split()[-1] for key in _fits() if key.startswith(f"{code} YHe ")]


def abundance(code: str, element: str, table: str, omega_b: Real, extra_species: Real) -> Array:
    """Helium's mass fraction, "YHe"; or, from CAMB's tables, "DH", deuterium over hydrogen."""
    ln_abundance = terms(omega_b, extra_species) @ _fits()[f"{code} {element} {table}"]
    return namespace_for(ln_abundance).exp(ln_abundance)
