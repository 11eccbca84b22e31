"""Tables from a record, for the terminal, the docs and the HTML report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from emu_pk.record import Record
from emu_pk.validation.metrics import QUANTILES

Entry = dict[str, Any]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def select(record: Record, **wanted: Any) -> list[Entry]:
    claims = record["claims"].values()
    return [claim for claim in claims if all(claim[key] == value for key, value in wanted.items())]


def worst(entries: Iterable[Entry]) -> Entry | None:
    """The largest figure. One that is not a number counts as larger than any."""
    measured = [entry for entry in entries if "value" in entry]
    return max(
        measured, key=lambda e: float("inf") if e["value"] is None else e["value"], default=None
    )


def number(value: float | None) -> str:
    if value is None:
        return "not finite"
    return (
        f"{value:.0f}"
        if value >= 100
        else f"{value:#.2g}".rstrip(".")
        if value >= 1e-4
        else "<0.0001"
    )


def figure(entry: Entry | None) -> str:
    """A score under its floor is no result."""
    if entry is None:
        return "-"
    return (
        number(entry["value"])
        if entry["resolved"] or entry["value"] is None
        else f"unresolved (<{number(entry['floor']).lstrip('<')})"
    )


def _verdict(entries: Sequence[Entry]) -> str:
    outcomes = Counter(entry["outcome"] for entry in entries)
    if outcomes["failed"]:
        return f"{outcomes['failed']} FAILED"
    if missed := [
        e["statistic"] for e in entries if e.get("target") and (e.get("value") or 0) > e["target"]
    ]:
        return f"passed; over target in {', '.join(dict.fromkeys(missed))}"
    return ", ".join(sorted(outcomes))


def statistics_table(record: Record, metrics: Sequence[str] | None = None, **wanted: Any) -> Table:
    """A row for each metric and sample: each statistic at its worst field and redshift."""
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in select(record, **wanted):
        if metrics is None or entry["metric"] in metrics:
            groups.setdefault((entry["metric"], entry["sample"]), []).append(entry)
    rows = [
        [
            *name,
            str(max(entry.get("count", 0) for entry in entries)),
            *(figure(worst(e for e in entries if e["statistic"] == s)) for s in QUANTILES),
            _verdict(entries),
        ]
        for name, entries in groups.items()
    ]
    return Table(("metric", "sample", "count", "median", "90th", "max", "outcome"), rows)


def status(record: Record) -> str:
    tests = ", ".join(f"{count} {outcome}" for outcome, count in record["tests"].items())
    if record["complete"]:
        return f"Complete run: {tests}."
    interrupted = "interrupted, " * record["interrupted"]
    return f"PARTIAL run ({interrupted}{record['claims_not_run']} claims not run): {tests}."


def terminal_summary(record: Record) -> list[str]:
    at_zero = {
        name: e
        for name, e in record["claims"].items()
        if e["metric"] != "derivative" or e["z"] == 0 or e["outcome"] == "failed"
    }
    headings, rows = statistics_table(record | {"claims": at_zero})
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *rows)]
    return [
        *lines,
        "Each is the worst over fields and redshifts; derivatives at z = 0 unless they failed.",
        status(record),
    ]
