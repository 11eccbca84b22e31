"""GetDist's and CosmoMC's chains, whose names are read as a table's headings are."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emu_pk.cosmology.parameters import INPUT_NAMES
from emu_pk.interfaces.chains.chain import Chain, Wishes, getdist, with_outputs
from emu_pk.interfaces.codes import camb
from emu_pk.interfaces.codes.code import Inputs, not_supported, raise_any, slot_of, stands_at
from emu_pk.interfaces.headings import choose_columns, read_heading, unsplit_mass

_FIXED = camb.FIXED | {"alpha1": 0, "fdm": 0, "cs2": 1, "k_pivot": camb.FIXED["pivot_scalar"]}


def _slot(typed: str) -> str | None:
    return slot_of(name) if (name := read_heading(typed).name) else None


def by_headings(
    columns: list[str], derived: Collection[str], fixed: Mapping[str, float], wishes: Wishes
) -> Chain:
    """The first two columns are the weight and the posterior."""
    inputs = [name for name in (*columns[2:], *fixed) if name not in (*derived, *wishes.ignored)]
    if "yheused" in derived:  # beside which a fixed `yhe` is only a placeholder
        inputs = [*(name for name in inputs if name != "yhe"), "yheused"]
    raise_any(
        [
            not_supported(name, fixed.get(name, np.zeros(2)), _FIXED[name])
            for name in inputs
            if name in _FIXED and not stands_at(fixed.get(name), _FIXED[name])
        ]
    )
    usable = [
        name
        for name in derived
        if read_heading(name).name in INPUT_NAMES and name not in wishes.ignored
    ]
    names = with_outputs([name for name in inputs if name not in _FIXED], usable, _slot)
    layout = choose_columns(names, wishes.supplied, ())
    if layout.flatness is not None:
        raise ValueError(f"column {names[layout.flatness]!r} may set the curvature; give Omega_k.")

    def convert(read: Inputs) -> dict[str, Any]:
        known = {**fixed, **read}
        values = {ours: known[names[index]] for ours, index in layout.read.items()}
        if layout.unsplit_mass and np.any(values["sum_mnu"]):
            raise ValueError(unsplit_mass(names[layout.read["sum_mnu"]]))
        return values | dict(wishes.supplied)

    read = [names[index] for index in layout.read.values() if names[index] in columns]
    return Chain(columns, read, convert, columns[0])


def recognise(path: Path, _: list[str], wishes: Wishes) -> Chain | None:
    roots = (re.sub(r"[_.]\d+$", "", path.stem), path.stem)
    sides = [path.with_name(f"{root}.paramnames") for root in roots]
    if not (side := next(filter(Path.exists, sides), None)):
        return None
    names = getdist("paramnames").ParamNames(str(side)).names
    fixed = {}
    if (ranges := side.with_suffix(".ranges")).exists():
        fixed = getdist("parampriors").ParamBounds(str(ranges)).fixedValueDict()
    columns = ["weight", "minuslogpost", *(each.name for each in names)]
    derived = [each.name for each in names if each.isDerived]
    return by_headings(
        columns, derived, {n: x for n, x in fixed.items() if n not in columns}, wishes
    )
