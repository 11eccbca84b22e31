"""Reading a table of cosmologies, as spreadsheets and samplers save it."""

import csv
import difflib
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from emu_pk.conversions import INPUT_NAMES, to_parameters
from emu_pk.cosmology import unknown_name
from emu_pk.parameters import Parameters

MAX_ROWS = 2_000_000
_SEPARATORS = "\t;,"
_COMMENT = re.compile(r"#(?!(N/[A-Z]|[^\W\d]+(/0)?[!?])$)")  # but no spreadsheet's #N/A or #REF!
# As Cobaya, MontePython, CAMB and CLASS spell them.
_SYNONYMS = {
    "ombh2": "omega_b", "omegabh2": "omega_b", "omch2": "omega_cdm", "omegach2": "omega_cdm",
    "as": "A_s", "loga": "ln10A_s", "ln_a_s_1e10": "ln10A_s", "ln10^{10}a_s": "ln10A_s",
    "mnu": "sum_mnu", "w": "w0", "w0_fld": "w0", "w_0": "w0", "wa_fld": "wa", "w_a": "wa",
    "ns": "n_s", "omk": "Omega_k", "omegak": "Omega_k", "omegam": "Omega_m",
}  # fmt: skip
_BY_FOLDED_NAME = {name.lower(): name for name in INPUT_NAMES} | _SYNONYMS
_BY_FOLDED_NAME |= {"omega_b": "omega_b", "omega_cdm": "omega_cdm"}
# A chain also holds derived parameters. Given both, the first of each pair was sampled.
_REDUNDANT = {
    "h": ("H0",), "omega_b": ("Omega_b",), "omega_cdm": ("Omega_cdm", "Omega_m"),
    "Omega_cdm": ("Omega_m",), "ln10A_s": ("A_s", "sigma8"), "A_s": ("sigma8",),
}  # fmt: skip
# Ignoring one of these would answer for another cosmology than the table's.
_UNSUPPORTED = {
    "n_eff",
    "neff",
    "nnu",
    "n_ur",
    "t_cmb",
    "tcmb",
    "alpha_s",
    "nrun",
    "m_ncdm",
    "n_ncdm",
}
_OPTIONAL = ("w0", "wa", "Omega_k", "nu_r1", "nu_r2", "neutrinos")


class Table(NamedTuple):
    rows: list[Parameters]
    lines: list[int]  # where each row stands in the file
    ignored: list[str]  # the columns that name no parameter


def _split(line: str, separator: str | None) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _input_name(heading: str) -> str | None:
    """Letter case matters only where it tells Omega_b from omega_b. A unit may follow."""
    bare = re.sub(r"\s*[(\[].*[)\]]$", "", heading).rstrip("*")
    return bare if bare in INPUT_NAMES else _BY_FOLDED_NAME.get(re.sub(r"[ -]", "_", bare.lower()))


def _find_header(lines: Iterator[tuple[int, str]]) -> tuple[list[str], str | None]:
    """The first line that names several parameters. Whatever stands above it is a title."""
    for _, line in lines:
        for separator in (*_SEPARATORS, None):
            bare = line.lstrip("# ").rstrip()
            headings = _split(bare if separator else " ".join(bare.split()), separator)
            if sum(_input_name(heading) is not None for heading in headings) >= 4:
                return headings, separator
    raise ValueError("no line names the columns, as in `omega_b omega_cdm h n_s ln10A_s sum_mnu`.")


def _choose_columns(headings: list[str]) -> tuple[dict[str, int], list[str]]:
    columns: dict[str, int] = {}
    ignored = []
    for index, heading in enumerate(headings):
        name = _input_name(heading)
        if heading.lower() in _UNSUPPORTED:
            raise ValueError(f"column {heading!r} sets physics that is fixed or named otherwise.")
        if name in columns:
            raise ValueError(
                f"columns {headings[columns[name]]!r} and {heading!r} both give {name}."
            )
        if name:
            columns[name] = index
        elif heading:
            ignored.append(heading)
    for heading in ignored:
        # A misspelt optional column would silently take its default.
        for name in set(_OPTIONAL) - set(columns):
            if _is_near(heading, name):
                raise ValueError(f"{unknown_name(heading, [name], 'column')} Rename or remove it.")
    for name in [name for name in _REDUNDANT if name in columns]:
        ignored += [headings[columns.pop(other)] for other in _REDUNDANT[name] if other in columns]
    return columns, ignored


def _is_near(heading: str, name: str) -> bool:
    folded, name = (re.sub(r"[\W_]", "", text.lower()) for text in (heading, name))
    if name == "omegak" and re.fullmatch(r"omega[a-z]", folded) and folded != name:
        return False  # Omega_L and the like are other quantities
    return folded.replace("o", "0") == name.replace("o", "0") or (
        len(name) > 3 and difflib.SequenceMatcher(None, folded, name).ratio() > 0.8
    )


def _number(cell: str, separator: str | None) -> float:
    # Where commas do not separate, they are decimal commas: no parameter reaches a thousand.
    text = cell.replace("\N{MINUS SIGN}", "-").replace(",", "," if separator == "," else ".")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{cell!r} is not a finite number" if cell else "the cell is empty")
    return value


def _read_row(
    cells: list[str], headings: list[str], columns: dict[str, int], separator: str | None
) -> Parameters:
    named = sum(1 for _ in itertools.dropwhile(lambda heading: not heading, reversed(headings)))
    if len(cells) < named or any(cells[len(headings) :]):
        raise ValueError(f"it has {len(cells)} cells, but the header has {named}")
    values: dict[str, float | str] = {}
    for name, index in columns.items():
        try:
            values[name] = cells[index] if name == "neutrinos" else _number(cells[index], separator)
        except ValueError as error:
            raise ValueError(f"column {index + 1} ({headings[index]}): {error}") from None
    return to_parameters(values)


def read_cosmologies(path: Path, max_rows: int = MAX_ROWS) -> Table:
    """Columns go by name, and cells apart by commas, semicolons, tabs or spaces."""
    table, where = Table([], [], []), ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = enumerate(file, start=1)
            headings, separator = _find_header(lines)
            columns, ignored = _choose_columns(headings)
            for number, line in lines:
                where = f", line {number}"
                cells = _split(
                    line.rstrip("\n") if separator else " ".join(line.split()), separator
                )
                if not any(cells) or _COMMENT.match(cells[0]) or cells == headings:
                    continue
                if len(table.rows) == max_rows:
                    raise ValueError(f"a table may have at most {max_rows:,} rows; thin it")
                table.rows.append(_read_row(cells, headings, columns, separator))
                table.lines.append(number)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (TypeError, ValueError, csv.Error) as error:
        raise ValueError(f"{path}{where}: {error}") from None
    if not table.rows:
        raise ValueError(f"{path} has a header, but no cosmology under it.")
    return table._replace(ignored=ignored)
