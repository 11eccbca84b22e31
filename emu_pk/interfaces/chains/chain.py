"""What each sampler's reader returns, and what they share."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from importlib import import_module
from itertools import islice, takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Floats
from emu_pk.interfaces.codes.code import SPLIT, Code, Inputs, slot_of
from emu_pk.interfaces.tables import MAX_ROWS, MAX_TITLE_LINES, SPREADSHEET_ERROR

NEEDED = ("omega_b", "omega_cdm", "h", "n_s", "ln10A_s", "sum_mnu")
_SEPARATORS = str.maketrans(',;"', "   ")
_NUMBER = re.compile(r"[-+]?\.?\d.*")
# A code solves for these. Where the chain also holds the solution, that is read instead.
_INDIRECT = re.compile(r".*theta.*|sigma_?8.*|[sS]_?8.*")


class Chain(NamedTuple):
    """A file's layout, found from its header and side files alone."""

    columns: list[str]
    read: list[str]  # those that set the cosmology
    # From those, each a column or one row's number, to the arguments of `resolve`.
    convert: Callable[[Inputs], dict[str, Any]]
    weight: str | None = None  # its column, which holds logarithms if it begins with "log"
    notes: tuple[str, ...] = ()  # what else is passed over


class Wishes(NamedTuple):
    supplied: Mapping[str, Any]  # in our names
    ignored: Collection[str]


def getdist(module: str) -> ModuleType:
    try:
        return import_module(f"getdist.{module}")
    except ImportError:
        raise ValueError(
            'This chain needs GetDist. Run `pip install ".[chains]"` in the emu_pk folder.'
        ) from None


def cells_of(line: str) -> list[str]:
    return line.translate(_SEPARATORS).split()


def of_feedback(names: Iterable[str]) -> list[str]:
    return [name for name in names if "agn" in name.lower() or "heat" in name]


def _is_comment(cells: list[str]) -> bool:
    return cells[0][0] == "#" and not SPREADSHEET_ERROR.fullmatch(cells[0])


def _is_row(cells: list[str]) -> bool:
    """Mostly numbers, so that one with a bad cell is reported, and not taken for a title."""
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return not _is_comment(cells) and 2 * numbers > len(cells)


def preamble(path: Path) -> list[str]:
    """The lines above the first row, but for empty ones."""
    with path.open(encoding="utf-8-sig") as file:
        lines = (
            line.strip().strip('"') for line in islice(file, MAX_TITLE_LINES) if cells_of(line)
        )
        return list(takewhile(lambda line: not _is_row(cells_of(line)), lines))


def read_columns(path: Path, chain: Chain) -> tuple[dict[str, Floats], list[int]]:
    """Those that are needed, and the line of each row."""
    names, lines = [*chain.read, *filter(None, [chain.weight])], list[int]()
    indices = [chain.columns.index(name) for name in names]

    def rows(file: Iterator[str]) -> Iterator[float]:
        for number, line in enumerate(file, start=1):
            if not (cells := cells_of(line)) or not (lines or _is_row(cells)):
                continue
            if _is_comment(cells):
                continue
            if len(cells) != len(chain.columns):
                counts = f"{len(cells)} cells, but {len(chain.columns)} columns are named"
                raise ValueError(f"line {number} has {counts}.")
            if len(lines) == MAX_ROWS:
                raise ValueError(f"a chain may have at most {MAX_ROWS:,} rows; thin it.")
            lines.append(number)
            try:
                yield from [float(cells[index]) for index in indices]
            except ValueError as error:
                raise ValueError(f"line {number}: {error}.") from None

    with path.open(encoding="utf-8-sig") as file:
        table = np.fromiter(rows(file), float).reshape(len(lines), len(names))
    if not lines:
        raise ValueError("it has no rows.")
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        if not (names[column].startswith("log_") and table[row, column] < 0):
            raise ValueError(f"line {lines[row]}: {names[column]} is {table[row, column]}.")
    return dict(zip(names, table.T, strict=True)), lines


def with_outputs(
    inputs: Collection[str], outputs: Collection[str], slot: Callable[[str], str | None] = slot_of
) -> list[str]:
    """The `inputs`, with a derived column for each needed parameter that none gives directly."""
    chosen = list(inputs)
    for needed in NEEDED:
        given, derived = (
            [name for name in each if slot(name) == needed] for each in (inputs, outputs)
        )
        if not all(map(_INDIRECT.fullmatch, given)):
            continue
        direct = [name for name in derived if not _INDIRECT.fullmatch(name)]
        if best := direct or ([] if given else derived):
            chosen = [*(name for name in chosen if name not in given), best[0]]
    return chosen


def converter(
    code: Code, fixed: Inputs, stated: Collection[str], wishes: Wishes, has_defaults: bool = True
) -> Callable[[Inputs], dict[str, Any]]:
    """`stated` names all that the files give. What is supplied replaces the code's defaults."""
    slots = {slot_of(name): name for name in stated}
    for name in wishes.supplied:
        if slot_of(name) in slots:
            raise ValueError(f"{name} is given, but the chain sets it, as {slots[slot_of(name)]}.")
    given = {*slots, *map(slot_of, wishes.supplied)}
    if missing := [name for name in NEEDED[: -1 if has_defaults else None] if name not in given]:
        raise ValueError(" ".join(f"{name} is missing: give {name}=VALUE." for name in missing))
    replaced = set(map(slot_of, wishes.supplied))
    if "sum_mnu" in replaced and SPLIT not in given and wishes.supplied["sum_mnu"]:
        raise ValueError(
            "Say how sum_mnu is split: neutrinos=single, degenerate, normal or inverted."
        )
    stand_in = {} if "h" in slots else {"H0": 70.0}

    def convert(columns: Inputs) -> dict[str, Any]:
        values = code.read({**stand_in, **fixed, **columns})
        kept = {name: value for name, value in values.items() if slot_of(name) not in replaced}
        return kept | dict(wishes.supplied)

    return convert
