"""A CLASS input file or dictionary to a `Cosmology`, and back."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.vectors import Params, as_floats
from emu_pk.interfaces.codes.classy import CLASS
from emu_pk.interfaces.codes.code import slot_of
from emu_pk.interfaces.codes.implicit import resolve

MAX_INI_BYTES = 1_000_000
# CLASS takes any line with an equals sign for a key, and then never asks for one that is prose.
_KEY = re.compile(r"[\w*^{}/|]+( [\w/]+){0,3}")


def to_class(params: Params) -> dict[str, Any]:
    """The physics alone. For converged precision too, see `reference.inputs.class_inputs`."""
    return physics_inputs(as_floats(params))


def read_ini(path: Path) -> dict[str, str]:
    """As CLASS does: # starts a comment, and a key with no value is left out."""
    if path.stat().st_size > MAX_INI_BYTES:
        raise ValueError(f"{path} is over {MAX_INI_BYTES:,} bytes, so it is no CLASS input file.")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text.") from None
    inputs: dict[str, str] = {}
    for number, line in enumerate(lines, start=1):
        key, _, value = (part.strip() for part in line.partition("#")[0].partition("="))
        key = key.strip("'\"")
        value = value or ("0" if key == "N_ncdm" else "")  # as in CLASS's own explanatory.ini
        if not value or not _KEY.fullmatch(key) or (CLASS.is_idle(key) and key in inputs):
            continue
        if inputs.setdefault(key, value) != value:
            raise ValueError(f"{path}, line {number}: {key} is given a second, different value.")
    if not any(map(slot_of, inputs)):
        raise ValueError(f"{path} sets no cosmological parameter, as in `h = 0.68`.")
    return inputs


def from_class(inputs: Mapping[str, Any] | str | PathLike[str]) -> Cosmology:
    """From a dictionary, or the path of an ini file. What it lacks has CLASS's default.

    It also takes this package's own names, such as `sum_mnu` in place of `m_ncdm`. An optional
    parameter that has its standard value is left out.
    """
    return resolve(CLASS.read(inputs if isinstance(inputs, Mapping) else read_ini(Path(inputs))))
