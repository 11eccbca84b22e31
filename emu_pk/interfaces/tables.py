"""Reading a table of cosmologies, as spreadsheets and samplers save it."""

import csv
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Floats
from emu_pk.conversions import build_cosmology
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.for_class import is_fixed_value
from emu_pk.cosmology.names import OTHERS
from emu_pk.cosmology.parameters import NAMES, OPTIONAL, TABLE, Parameters
from emu_pk.cosmology.standard import in_full, is_standard
from emu_pk.cosmology.vectors import as_rows
from emu_pk.interfaces.headings import Layout, choose_columns, count_parameters, unsplit_mass

MAX_ROWS = 2_000_000
MAX_TITLE_LINES = 10_000
_SEPARATORS = ("\t", ";", ",", None)  # none is white space
_NAMES_IN_A_HEADER, _NAMES_IN_A_WHOLE_HEADER = 4, 6
SPREADSHEET_ERROR = re.compile(r"#(N/[A-Z]|[^\W\d]+(/0)?[!?])")  # as #N/A and #REF!
_NUMBERED = re.compile(r"# ?\d+")
_FLAT_WITHIN = 2e-3  # codes differ in whether Omega_m holds the neutrinos, and people round


class Table(NamedTuple):
    rows: Floats  # one vector each, which goes on to the optional parameters if any is not standard
    lines: list[int]  # where each row stands in the file
    ignored: list[str]  # the columns that are not used
    weights: Floats | None = None  # only a chain has them


class _OnLine(ValueError):
    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f", line {number}: {problem}")


def _split(line: str, separator: str | None) -> list[str]:
    line = line.rstrip("\n") if separator else " ".join(line.split())
    cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _number(cell: str, separator: str | None) -> float:
    # Where commas do not separate, they are decimal commas: no parameter reaches a thousand.
    try:
        return float(
            cell.replace("\N{MINUS SIGN}", "-").replace(",", "," if separator == "," else ".")
        )
    except ValueError:
        return math.nan


@dataclass
class _Block:
    """A header, and the rows under it."""

    line: int
    cells: list[str]
    separator: str | None
    supplied: Mapping[str, Any]
    ignored: Collection[str]
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    marked: int | None = None  # the first line whose label is like #1
    has_numbers_first: bool = False  # whether #1 could instead be a row that is commented out

    @cached_property
    def layout(self) -> Layout:
        """Found at the first row, since a title that names parameters is followed by none."""
        try:
            return choose_columns(self.cells, self.supplied, self.ignored)
        except ValueError as error:
            raise _OnLine(self.line, error) from None

    @cached_property
    def width(self) -> int:
        return max(index for index, cell in enumerate(self.cells) if cell) + 1

    def split(self, line: str) -> list[str]:
        """MontePython writes commas in the header, and white space in the rows."""
        cells = _split(line, self.separator)
        if len(cells) == 1 and len(spaced := line.split()) == self.width:
            return spaced
        return cells

    def _value(self, cells: list[str], index: int) -> float:
        if math.isfinite(value := _number(cell := cells[index], self.separator)):
            return value * (self.layout.headings[index].factor or 1.0)
        if self.layout.read.get("YHe") == index and cell.upper() == "BBN":
            return math.nan
        problem = f"{cell!r} is not a finite number" if cell else "the cell is empty"
        raise ValueError(f"column {index + 1} ({self.cells[index]}): {problem}")

    def parse(self, cells: list[str]) -> tuple[Any, ...]:
        layout = self.layout
        if len(cells) < self.width or any(cells[len(self.cells) :]):
            raise ValueError(f"it has {len(cells)} cells, but the header has {self.width}")
        row = [
            cells[i] if n == "neutrinos" else self._value(cells, i) for n, i in layout.read.items()
        ]
        for index, name in layout.fixed.items():
            number = _number(cells[index], self.separator)
            if not is_fixed_value(name, number):
                raise ValueError(
                    f"column {self.cells[index]!r} holds {cells[index]}, but {OTHERS[name].advice}."
                )
        return (*row, math.nan if layout.flatness is None else self._value(cells, layout.flatness))

    def is_comment(self, line: str, cells: list[str]) -> bool:
        """Unless it is a whole row, and its # belongs to a label."""
        if not line.lstrip().startswith("#") or SPREADSHEET_ERROR.fullmatch(cells[0]):
            return False
        if cells[0] == "#" or count_parameters(self.cells[:1]):
            return True
        numbers = sum(not math.isnan(_number(cell, self.separator)) for cell in cells)
        if _NUMBERED.fullmatch(cells[0]) and numbers >= _NAMES_IN_A_HEADER:
            return False  # so that a bad cell in it is reported
        try:
            self.parse(cells)
        except ValueError:
            return True
        return False

    def add(self, number: int, line: str, cells: list[str]) -> None:
        self.rows.append(self.parse(cells))
        self.lines.append(number)
        if line.lstrip().startswith("#"):
            self.marked = self.marked or number
            in_doubt = not _NUMBERED.fullmatch(cells[0])
        else:
            self.has_numbers_first |= not math.isnan(_number(cells[0], self.separator))
            in_doubt = False
        if in_doubt or (self.marked and self.has_numbers_first):
            raise _OnLine(
                number if in_doubt else self.marked or number,
                "its # may start a comment, or be part of the row's label. Delete the line to "
                "leave it out, or the # to keep it.",
            )

    def _convert(self, rows: list[tuple[Any, ...]], lenient: bool) -> Floats:
        layout = self.layout
        *columns, dark_energy = map(np.array, zip(*rows, strict=True))
        named = dict(zip(layout.read, columns, strict=True))
        if layout.unsplit_mass and named["sum_mnu"].any():
            typed = self.cells[layout.read["sum_mnu"]]
            raise ValueError(f"column {unsplit_mass(typed)}")
        orderings = named.pop("neutrinos", np.full(len(rows), None))
        from_bbn = np.isnan(named.get("YHe", np.zeros(len(rows))))
        vectors = np.empty((len(rows), len(TABLE)))
        for ordering, is_bbn in set(zip(orderings.tolist(), from_bbn.tolist(), strict=True)):
            chosen = (orderings == ordering) & (from_bbn == is_bbn)
            values = {"neutrinos": ordering} | {name: named[name][chosen] for name in named}
            values |= {"YHe": None} if is_bbn else {}
            with np.errstate(all="ignore"):  # a row outside the domain is refused later
                cosmology = build_cosmology(values | dict(self.supplied), lenient=lenient)
                vectors[chosen] = to_rows(in_full(Parameters.of(as_rows(cosmology))))
        if layout.flatness is not None:
            p = Parameters.of(vectors)
            if np.any(abs(Background(p).dark_energy(1.0) / p.h**2 - dark_energy) > _FLAT_WITHIN):
                typed = self.cells[layout.flatness]
                raise ValueError(f"column {typed!r} makes the universe curved; give Omega_k.")
        return vectors

    def vectors(self, lenient: bool, start: int = 0, stop: int | None = None) -> Floats:
        """All rows at once. If that fails, halving finds the line to blame."""
        stop = len(self.rows) if stop is None else stop
        try:
            return self._convert(self.rows[start:stop], lenient)
        except (TypeError, ValueError) as error:
            if stop - start == 1:
                raise _OnLine(self.lines[start], str(error).replace("Row 0: ", "")) from None
        middle = (start + stop) // 2
        return np.concatenate(
            [self.vectors(lenient, *half) for half in ((start, middle), (middle, stop))]
        )


def _as_header(line: str, current: _Block | None) -> tuple[list[str], str | None] | None:
    """A line that names several parameters. Whatever stands above the first is a title."""
    for separator in _SEPARATORS:
        cells = _split(line.lstrip("# "), separator)
        if (count := count_parameters(cells)) < _NAMES_IN_A_HEADER:
            continue
        is_remark = current and line.lstrip().startswith("#") and len(cells) != len(current.cells)
        if count >= _NAMES_IN_A_WHOLE_HEADER or not is_remark:
            return cells, separator
    return None


def _blocks(
    lines: Iterable[str], supplied: Mapping[str, Any], ignored: Collection[str], max_rows: int
) -> Iterator[_Block]:
    """Joined files have several headers, and each holds for the rows under it."""
    block: _Block | None = None
    count = 0
    for number, line in enumerate(lines, start=1):
        if block is None and number > MAX_TITLE_LINES:
            break
        try:
            cells = block.split(line) if block else []
            # A header holds hardly a number; looking at the middle spares most rows the search.
            is_data = block and block.rows and _has_number(cells, block.separator)
            if not is_data and (header := _as_header(line, block)):
                yield from [block] if block and block.rows else []
                block = _Block(number, *header, supplied, ignored)
            elif block and any(cells) and not block.is_comment(line, cells):
                if (count := count + 1) > max_rows:
                    raise ValueError(f"a table may have at most {max_rows:,} rows; thin it")
                block.add(number, line, cells)
        except _OnLine:
            raise
        except (ValueError, csv.Error) as error:
            raise _OnLine(number, error) from None
    if block is None:
        raise ValueError(
            ": no line names the columns, as in `omega_b omega_cdm h n_s A_s sum_mnu`."
        )
    if not count and block.layout:
        raise ValueError(" has a header, but no cosmology under it.")
    yield from [block] if block.rows else []


def _has_number(cells: list[str], separator: str | None) -> bool:
    return bool(cells) and not math.isnan(_number(cells[len(cells) // 2], separator))


def shortened(rows: Floats) -> Floats:
    """Without the optional parameters, if all are standard."""
    p = Parameters.of(rows)
    with np.errstate(all="ignore"):
        moved = [name for name in OPTIONAL if not np.all(is_standard(p, name) | (p.omega_b <= 0))]
    return rows if moved else rows[:, : len(NAMES)]


def read_cosmologies(
    path: Path,
    max_rows: int = MAX_ROWS,
    supplied: Mapping[str, Any] | None = None,
    ignored: Collection[str] = (),
    lenient: bool = False,
) -> Table:
    """Columns go by name, and cells apart by commas, semicolons, tabs or spaces.

    `supplied` holds values that the table lacks, and `ignored` the headings to pass over. If
    `lenient`, a row that cannot be converted, as from `sigma8`, ends outside the domain.
    """
    vectors, lines, unused = [], [], []
    try:
        with path.open(encoding="utf-8-sig") as file:
            for block in _blocks(file, supplied or {}, ignored, max_rows):
                vectors.append(block.vectors(lenient))
                lines += block.lines
                unused += block.layout.unused
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{path}{error}") from None
    return Table(shortened(np.concatenate(vectors)), lines, list(dict.fromkeys(unused)))
