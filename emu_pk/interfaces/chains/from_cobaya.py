"""Cobaya's chains, in the names of the theory that their YAML file names."""

import re
from pathlib import Path
from typing import Any

from emu_pk.interfaces.chains.chain import (
    Chain,
    Wishes,
    cells_of,
    converter,
    getdist,
    of_feedback,
    with_outputs,
)
from emu_pk.interfaces.chains.from_getdist import by_headings
from emu_pk.interfaces.codes.choosing import CODES, choose_code, read_by
from emu_pk.interfaces.codes.code import slot_of

_HEADER = ["weight", "minuslogpost"]
_SUFFIXES = r"(\.\d+|\.minimum|\.bestfit)$"
_SIDES = ("updated.yaml", "input.yaml", "minimize.updated.yaml")
_OF_THE_SOLVER = ("recombination", "recombination_model")  # a row's cosmology is the same


def _load(path: Path) -> dict[str, Any]:
    try:
        return dict(getdist("yaml_tools").yaml_load_file(str(path)))
    except Exception as error:  # GetDist's own class, or any of PyYAML's
        raise ValueError(f"{path.name} cannot be read: {error}") from None


def _described(params: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """In Cobaya's long form. A list is its short form of a prior."""
    return {
        name: {"prior": info} if isinstance(info, list) else {"value": info}
        for name, info in params.items()
        if not isinstance(info, dict)
    } | {name: info for name, info in params.items() if isinstance(info, dict)}


def _in_theorys_names(columns: list[str], info: dict[str, Any], wishes: Wishes) -> Chain | None:
    theories = {
        name.rpartition(".")[2].lower(): options or {}
        for name, options in (info.get("theory") or {}).items()
    }
    if not (name := next((each for each in (*CODES, "emupk") if each in theories), None)):
        return None
    options, params = theories[name], _described(info.get("params") or {})
    values = {n: x["value"] for n, x in params.items() if x.get("value") is not None}
    constants = {n: x for n, x in values.items() if type(x) in (int, float)}
    sources = {n: re.findall(r"\w+", str(x).partition(":")[0])[1:] for n, x in values.items()}
    settings = options.get("extra_args") or {}
    offered = options.get("input_params") or [
        n
        for n, x in params.items()
        if (n in values or x.get("prior")) and not x.get("drop")
        if any(code.knows(n) for code in CODES.values())
    ]
    code = CODES.get(options.get("stands_in_for") or name) or choose_code(
        offered, settings, sources
    )
    passed = [n for n in (*offered, *settings) if n in (*wishes.ignored, *_OF_THE_SOLVER)]
    inputs = [n for n in read_by(code, offered, sources) if n not in passed and not code.is_idle(n)]
    outputs = [n for n in columns if code.is_physics(n) and n not in (*inputs, *passed)]
    stored = [n for n in inputs if n in (*columns, *constants)]
    names = with_outputs(stored, sorted(outputs, key=lambda n: n.lower().startswith("omega_m")))
    filled = {*map(slot_of, names), *map(slot_of, wishes.supplied)} - {None}
    if lost := [n for n in inputs if n not in stored and slot_of(n) not in filled]:
        raise ValueError(f"a function gives {lost[0]}, and the chain does not store it.")
    fixed = {n: x for n, x in settings.items() if n not in passed}
    fixed |= {n: constants[n] for n in names if n in constants}
    read = [n for n in names if n not in constants]
    notes = [*passed, *of_feedback(fixed)]
    convert = converter(code, fixed, [*fixed, *read], wishes)
    return Chain(columns, read, convert, _HEADER[0], tuple(notes))


def recognise(path: Path, comments: list[str], wishes: Wishes) -> Chain | None:
    headers = (cells_of(line[1:]) for line in comments if line[0] == "#")
    if not (columns := next((cells for cells in headers if cells[:2] == _HEADER), None)):
        return None
    sides = [path.with_name(f"{re.sub(_SUFFIXES, '', path.stem)}.{end}") for end in _SIDES]
    if not (side := next(filter(Path.exists, sides), None)):
        return by_headings(columns, (), {}, wishes)
    info = _load(side)
    if chain := _in_theorys_names(columns, info, wishes):
        return chain
    params = _described(info.get("params") or {})
    fixed = {n: x["value"] for n, x in params.items() if type(x.get("value")) in (int, float)}
    derived = [n for n in columns[2:] if not params.get(n, {}).keys() & {"prior", "value"}]
    return by_headings(columns, derived, fixed, wishes)
