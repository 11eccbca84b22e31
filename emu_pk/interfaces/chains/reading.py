"""From a chain to a table of cosmologies."""

from pathlib import Path

import numpy as np

from emu_pk._arrays import Floats
from emu_pk.conversions import ROWS_WORTH_COMPILING
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import TABLE, Parameters
from emu_pk.cosmology.standard import in_full
from emu_pk.cosmology.vectors import as_rows
from emu_pk.interfaces.chains import from_cobaya, from_cosmosis, from_getdist, from_montepython
from emu_pk.interfaces.chains.chain import Chain, Wishes, of_feedback, preamble, read_columns
from emu_pk.interfaces.codes.implicit import resolve
from emu_pk.interfaces.tables import Table, shortened

_SAMPLERS = (from_cosmosis, from_cobaya, from_montepython, from_getdist)


def _vectors(chain: Chain, columns: dict[str, Floats], count: int) -> Floats:
    vectors = np.empty((count, len(TABLE)))
    for start in range(0, count, ROWS_WORTH_COMPILING):
        part = slice(start, start + ROWS_WORTH_COMPILING)
        values = chain.convert({name: columns[name][part] for name in chain.read})
        vectors[part] = to_rows(in_full(Parameters.of(as_rows(resolve(values)))))
    return vectors


def _explain(chain: Chain, columns: dict[str, Floats], row: int, line: int) -> None:
    """Numbers are refused with a cause, where a column only gets NaN."""
    try:
        resolve(chain.convert({name: float(columns[name][row]) for name in chain.read}))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def _table(path: Path, chain: Chain, lenient: bool) -> Table:
    columns, lines = read_columns(path, chain)
    with np.errstate(all="ignore"):
        vectors = _vectors(chain, columns, len(lines))
    for row in [] if lenient else np.flatnonzero(np.isnan(vectors).any(axis=1))[:1]:
        _explain(chain, columns, int(row), lines[row])
    weights = columns[chain.weight] if chain.weight else np.ones(len(lines))
    if chain.weight and chain.weight.startswith("log"):
        weights = np.exp(weights - weights.max())
    if np.any(weights < 0):
        raise ValueError(f"line {lines[np.argmax(weights < 0)]}: its weight is negative.")
    unused = [name for name in chain.columns if name not in (*chain.read, chain.weight)]
    feedback = of_feedback(chain.read)
    return Table(shortened(vectors), lines, [*unused, *feedback, *chain.notes], weights)


def read_chain(path: Path, wishes: Wishes, lenient: bool = False) -> Table | None:
    """None if no sampler's files are recognised. For `lenient`, see `read_cosmologies`."""
    try:
        comments = preamble(path)
        chains = (sampler.recognise(path, comments, wishes) for sampler in _SAMPLERS)
        return (chain := next(filter(None, chains), None)) and _table(path, chain, lenient)
    except UnicodeDecodeError:
        raise ValueError(f"{path}, or a file beside it, is not UTF-8 text.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
