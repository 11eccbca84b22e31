"""The cosmologies that a command line asks for, as both `emu-pk` and the suite read them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emu_pk._arrays import Array
from emu_pk.cosmology.names import unknown_name
from emu_pk.cosmology.parameters import INPUT_NAMES, TABLE, Parameters
from emu_pk.cosmology.verdicts import Conditions
from emu_pk.interfaces.chains.chain import Wishes
from emu_pk.interfaces.chains.reading import read_chain
from emu_pk.interfaces.tables import Table, read_cosmologies


def read_pairs(pairs: Sequence[str], valid: Collection[str] = INPUT_NAMES) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if name in values:
            raise ValueError(f"{name} is given twice.")
        if name not in valid:
            raise ValueError(unknown_name(name, valid))
        try:
            values[name] = text if name == "neutrinos" else float(text)
        except ValueError:
            raise ValueError(f"{pair!r} is not of the form NAME=NUMBER.") from None
    return values


def read_file(
    path: Path, supplied: Mapping[str, Any], ignored: Collection[str], lenient: bool = True
) -> Table:
    """A chain, or else a table."""
    return read_chain(path, Wishes(supplied, ignored), lenient) or read_cosmologies(
        path, supplied=supplied, ignored=ignored, lenient=lenient
    )


def rows_inside(
    path: Path, table: Table, domain: Conditions, wishes: Wishes, skip_outside: bool
) -> NDArray[np.intp]:
    """Their indices. Unless others may be skipped, they are an error."""
    with np.errstate(all="ignore"):
        inside = np.concatenate(
            [domain.contains(Parameters.of(part)) for part in np.array_split(table.rows, 32)]
        )
    if inside.all() or (skip_outside and inside.any()):
        return np.flatnonzero(inside)
    first = table.rows[index := np.argmin(inside)]
    causes = [
        f"line {table.lines[index]}: {x}" for x in domain.problems(Parameters(*first.tolist()))
    ]
    if np.isnan(first).any():  # it could not be converted, and only a strict reading says why
        try:
            read_file(path, *wishes, lenient=False)
        except ValueError as error:
            causes = [str(error).removeprefix(str(path)).lstrip(",: ")]
    raise ValueError(
        f"{np.sum(~inside):,} of {len(inside):,} rows of {path} are outside the emulator's domain. "
        f"The first, {' '.join(causes)}"
        + "\nTo leave them out, give --skip-outside."
        * bool(inside.any())
    )


def described(rows: Array) -> str:
    """Each parameter's value, or its range."""
    ends = zip(TABLE, rows.min(axis=0), rows.max(axis=0), strict=False)
    spans = {name: dict.fromkeys(f"{end:.6g}" for end in pair) for name, *pair in ends}
    return "  ".join(f"{name}={'..'.join(span)}" for name, span in spans.items())
