"""The accuracy page, as Markdown for the docs and as one self-contained HTML file."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from emu_pk._io.files import write_atomically
from emu_pk._io.record import Record
from emu_pk.validation import figures
from emu_pk.validation.summary import Entry, Table, figure, number, statistics_table, status, worst

_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}th,td{padding:.2rem .8rem;border-bottom:1px solid #ccc;"
    "text-align:left}table{display:block;overflow-x:auto}img{max-width:100%}"
)
_FIGURES_AFTER = {
    "total": ("residuals", "domain"),
    "shape": ("shape",),
    "derivative": ("derivatives",),
}
_STATISTICS = {"median": "Median", "p90": "90th percentile", "max": "Maximum"}

Image = Callable[[str], str | None]  # a figure's address, if it has been drawn


def _as_text(text: str) -> str:
    """A user's name for something, with nothing in it that Markdown would act on."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def markdown_table(table: Table, skip: int = 0) -> str:
    rows = (table.headings, ["---"] * len(table.headings), *table.rows)
    text = "\n".join(f"| {' | '.join(row[skip:])} |" for row in rows)
    return re.sub(r"(?<!\\)<", "&lt;", text)


def _by_redshift(entries: Sequence[Entry]) -> Table:
    redshifts = sorted({entry["z"] for entry in entries})

    def cell(sample: str, z: float) -> str:
        entry = worst(e for e in entries if (e["sample"], e["z"]) == (sample, z))
        floor = entry and entry["resolved"] and entry["floor"]
        return figure(entry) + (f" ({number(floor)})" if floor else "")

    samples = dict.fromkeys(entry["sample"] for entry in entries)
    rows = [[f"`{sample}`", *(cell(sample, z) for z in redshifts)] for sample in samples]
    return Table(["in", *(f"z = {z:g}" for z in redshifts)], rows)


def _section(kinds: Sequence[dict[str, Any]], record: Record, image: Image) -> Iterator[str]:
    """Those of one title."""
    covered = {(kind["metric"], sample) for kind in kinds for sample in kind["samples"]}
    entries = [e for e in record["claims"].values() if (e["metric"], e["sample"]) in covered]
    if not entries:
        return
    metrics = dict.fromkeys(kind["metric"] for kind in kinds)
    yield f"## {kinds[0]['title']}"
    if len(kinds) == 1:
        yield f"{kinds[0]['meaning']} *Limits:* {kinds[0]['limits']}"
    else:
        names = [[kind["metric"]] if len(metrics) > 1 else kind["samples"] for kind in kinds]
        yield "\n".join(
            f"- `{'`, `'.join(named)}`. {kind['meaning']} *Limits:* {kind['limits']}"
            for named, kind in zip(names, kinds, strict=True)
        )
    if kinds[0]["by_redshift"]:
        for statistic, name in _STATISTICS.items():
            if chosen := [entry for entry in entries if entry["statistic"] == statistic]:
                yield f"{name} over cosmologies, with the reference's floor in brackets:"
                yield markdown_table(_by_redshift(chosen))
    else:
        yield markdown_table(statistics_table(entries), skip=len(metrics) == 1)
    for name in _FIGURES_AFTER.get(kinds[0]["metric"], ()) if kinds[0]["drawn"] else ():
        if address := image(name):
            yield f"![{figures.FIGURES[name][0]}]({address})"


def _listed(title: str, meaning: str, table: Table) -> Iterator[str]:
    if table.rows:
        yield from (f"## {title}", meaning, markdown_table(table))


def _introduction(record: Record) -> str:
    emulator, question = record["emulator"], record["question"]
    on_numpy = " on JAX, and in float64 on NumPy" * any(
        "backend" in e for e in record["claims"].values()
    )
    facts = [
        f"Emulator: {_as_text(emulator['name'])}, in {record['environment']['dtype']}{on_numpy}."
    ]
    if emulator["weights_sha256"]:
        facts.append(f"Weights: SHA-256 `{emulator['weights_sha256'][:16]}`.")
    if question["cosmologies"]:
        facts.append(f"Cosmologies: {_as_text(question['cosmologies'])}.")
    if question["k_range"]:
        facts.append("Band: {:g} to {:g} h/Mpc.".format(*question["k_range"]))
    facts += [f"Reference: converged classy {record['reference']['classy']}.", status(record)]
    return "\n".join(f"- {fact}" for fact in facts)


def _of_a_chain(chain: dict[str, Any], image: Image) -> Iterator[str]:
    rows, total, skipped = chain["rows"], chain["rows_in_all"], chain["rows_skipped"]
    shifts = [
        [
            f"`{name}`",
            f"{x['mean']:.4g}",
            f"{x['width']:.2g}",
            f"{x['shift']:.2g}",
            f"{x['shift'] / x['width']:.2g}",
        ]
        for name, x in chain["shifts"].items()
        if x["shift"] is not None
    ]
    yield from _listed(
        "What the error could do to the posterior",
        "A parameter's shift is the change in it alone that moves ln P as much as the error does, "
        "in the mean square over ln k and redshift, for the worst row. That of `S8` takes the "
        "largest error as an error in the amplitude. The likelihood is not known here, so these "
        "are estimates of scale. The width is the chain's weighted standard deviation.",
        Table(["parameter", "mean", "width", "shift", "shift / width"], shifts),
    )
    yield "## The rows"
    drawn = " They were drawn by weight." * (chain["is_weighted"] and len(rows) < total - skipped)
    left_out = f" {skipped:,} lie outside the domain, and were left out." * bool(skipped)
    yield (
        f"CLASS solved {len(rows):,} of the file's {total:,} rows.{drawn}{left_out} A row's error "
        "is its largest departure from CLASS in either field, at any scored redshift."
    )
    values = {name: {row["parameters"][name] for row in rows} for name in rows[0]["parameters"]}
    varied = [name for name, found in values.items() if len(found) > 1]
    if shared := [f"`{name}` = {min(values[name]):g}" for name in values if name not in varied]:
        yield f"In every one: {', '.join(shared)}."
    cells = [
        [
            str(row["line"]),
            *(f"{row['parameters'][name]:.4g}" for name in varied),
            "not covered" if row["error"] is None else number(row["error"]),
        ]
        for row in rows
    ]
    yield markdown_table(Table(["line", *(f"`{name}`" for name in varied), "error (%)"], cells))
    if address := image("chain"):
        yield f"![{figures.USER_FIGURES['chain'][0]}]({address})"


def _blocks(record: Record, image: Image) -> Iterator[str]:
    yield "# Accuracy"
    yield _introduction(record)
    if chain := record.get("chain"):
        yield from _of_a_chain(chain, image)
    over = "those" if chain else record["question"]["split"]
    yield (
        f"The figures below are in per cent, over {over} cosmologies. Each is the "
        "worst over both fields, the back ends scored and all scored redshifts, unless a redshift "
        "is named. A score under the floor of its reference is shown as unresolved, with that "
        "floor."
    )
    sections: dict[str, list[dict[str, Any]]] = {}
    seen = set()
    for kind in record["kinds"].values():
        sections.setdefault(kind["title"], []).append(kind | {"drawn": kind["metric"] not in seen})
        seen.add(kind["metric"])
    for kinds in sections.values():
        yield from _section(kinds, record, image)
    claims = {f"`{name}`": entry for name, entry in record["claims"].items()}
    missed = [
        [name, number(entry["value"]), f"{entry['target']:g}"]
        for name, entry in claims.items()
        if entry.get("target") and (entry.get("value") or 0) > entry["target"]
    ]
    yield from _listed(
        "Targets not met",
        "These claims pass their limits, but not the figures aimed for.",
        Table(["claim", "value", "target"], missed),
    )
    worse = [
        [name, number(e["value"]), number(e["worse"]["than"]), _as_text(e["worse"]["reason"])]
        for name, e in claims.items()
        if "worse" in e
    ]
    yield from _listed(
        "Worse than before",
        "These are clearly worse than with the weights before, and were accepted.",
        Table(["claim", "value", "before", "reason"], worse),
    )


def markdown_page(record: Record, image: Image) -> str:
    return "\n\n".join(_blocks(record, image)) + "\n"


def write_html(path: Path, record: Record) -> None:
    def inline(name: str) -> str | None:
        png = figures.render(name, record)
        return f"data:image/png;base64,{base64.b64encode(png).decode()}" if png else None

    body = MarkdownIt("js-default").render(markdown_page(record, inline))
    head = f'<meta charset="utf-8"><title>Accuracy</title><style>{_STYLE}</style>'
    write_atomically(path, f'<!doctype html>\n<html lang="en">{head}\n{body}</html>\n'.encode())
