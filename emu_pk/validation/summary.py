"""Tables from a record, for the terminal, the docs and the HTML report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from emu_pk._io.record import Record
from emu_pk.validation.metrics import QUANTILES

Entry = dict[str, Any]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def select(record: Record, **wanted: Any) -> list[Entry]:
    claims = record["claims"].values()
    return [
        claim for claim in claims if all(claim.get(key) == value for key, value in wanted.items())
    ]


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


def statistics_table(entries: Iterable[Entry]) -> Table:
    """A row for each metric and sample: each statistic at its worst field, z and back end."""
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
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


def answers_nothing(claims: Mapping[str, Entry]) -> bool:
    return bool(claims) and all(entry.get("count") == 0 for entry in claims.values())


def status(record: Record) -> str:
    outcomes = Counter(entry["outcome"] for entry in record["claims"].values())
    claims = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))
    others = record["tests"].get("failed", 0) - outcomes["failed"]
    counts = f"Of {outcomes.total():,} claims, {claims}." if claims else "It made no claim."
    counts += f" {others:,} other checks failed." * bool(others)
    if record["complete"]:
        return f"Complete run. {counts}"
    asked = sum(len(kind["samples"]) for kind in record.get("kinds", {}).values())
    scored = {(entry["metric"], entry["sample"]) for entry in record["claims"].values()}
    if (chain := record.get("chain")) and len(scored) >= asked:
        return f"Scored {len(chain['rows']):,} of {chain['rows_in_all']:,} rows. {counts}"
    not_run = record["claims_not_run"]
    lacking = f"{not_run:,} claims not run" if not_run else "some checks not run, or skipped"
    return f"PARTIAL run ({'interrupted, ' * record['interrupted']}{lacking}). {counts}"


def terminal_summary(record: Record) -> list[str]:
    by_redshift = {kind["metric"] for kind in record["kinds"].values() if kind["by_redshift"]}
    headings, rows = statistics_table(
        entry
        for entry in record["claims"].values()
        if entry["metric"] not in by_redshift or entry["z"] == 0 or entry["outcome"] == "failed"
    )
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [
        "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (headings, *rows)
    ]
    lines.append(
        "Each is the worst over fields and redshifts; derivatives at z = 0 unless they failed."
    )
    if answers_nothing(record["claims"]):
        reasons = dict.fromkeys(entry.get("not_covered") for entry in record["claims"].values())
        lines.append(
            f"FAILED: the emulator answered nothing: {'; '.join(map(str, [*reasons][:3]))}"
        )
    return [*lines, status(record)]
