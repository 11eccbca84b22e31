"""The accuracy page, as Markdown for the docs and as one self-contained HTML file."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from markdown_it import MarkdownIt

from emu_pk.files import write_atomically
from emu_pk.record import Record
from emu_pk.reference.catalogue import PINNED
from emu_pk.validation import figures
from emu_pk.validation.claims import DERIVATIVES, USER_BAND
from emu_pk.validation.summary import Table, figure, number, select, statistics_table, status, worst

_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}th,td{padding:.2rem .8rem;border-bottom:1px solid #ccc;"
    "text-align:left}img{max-width:100%}"
)
_SPECTRUM_SECTIONS = {
    "total": ("Total error", "The largest departure from CLASS over k from 1e-3 to 10 h/Mpc."),
    "amplitude": ("Amplitude", "The departure at k = 0.05 h/Mpc."),
    "shape": ("Shape", "The total error once the amplitude is divided out."),
    "acoustic": ("Acoustic band", "From 0.1 to 0.3 h/Mpc."),
    "tail": ("Tail band", "From 10 to 300 h/Mpc."),
    "horizon": ("Horizon band", "From the first mode to 1e-3 h/Mpc."),
    USER_BAND: ("Your band", "The largest departure within `--k-range`."),
}
_FIGURES_AFTER = {"total": ("residuals", "domain"), "shape": ("shape",)}

Image = Callable[[str], str | None]  # a figure's address, if it has been drawn


def _as_text(text: str) -> str:
    """A user's name for something, with nothing in it that Markdown would act on."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def markdown_table(table: Table, skip: int = 0) -> str:
    rows = (table.headings, ["---"] * len(table.headings), *table.rows)
    return "\n".join(f"| {' | '.join(row[skip:])} |".replace("<", "&lt;") for row in rows)


def _by_redshift(record: Record, samples: Sequence[str]) -> Table:
    entries = select(record, metric="derivative", statistic="median")
    redshifts = sorted({entry["z"] for entry in entries})

    def cell(sample: str, z: float) -> str:
        entry = worst(e for e in entries if (e["sample"], e["z"]) == (sample, z))
        floor = (
            f" ({number(entry['floor'])})" if entry and entry["resolved"] and entry["floor"] else ""
        )
        return figure(entry) + floor

    rows = [[f"`{sample}`", *(cell(sample, z) for z in redshifts)] for sample in samples]
    return Table(["in", *(f"z = {z:g}" for z in redshifts)], rows if entries else [])


def _section(title: str, meaning: str, table: Table, skip: int = 0) -> Iterator[str]:
    if table.rows:
        yield from (f"## {title}", meaning, markdown_table(table, skip))


def _images(image: Image, names: Sequence[str]) -> Iterator[str]:
    for name in names:
        if address := image(name):
            yield f"![{figures.FIGURES[name][0]}]({address})"


def _introduction(record: Record) -> str:
    emulator, question = record["emulator"], record["question"]
    facts = [f"Emulator: {_as_text(emulator['name'])}, in {record['environment']['dtype']}."]
    if emulator["weights_sha256"]:
        facts.append(f"Weights: SHA-256 `{emulator['weights_sha256'][:16]}`.")
    if question["cosmologies"]:
        facts.append(f"Cosmologies: {_as_text(question['cosmologies'])}.")
    if question["k_range"]:
        facts.append("Band: {:g} to {:g} h/Mpc.".format(*question["k_range"]))
    facts += [f"Reference: converged classy {record['reference']['classy']}.", status(record)]
    return "\n".join(f"- {fact}" for fact in facts)


def _blocks(record: Record, image: Image) -> Iterator[str]:
    yield "# Accuracy"
    yield _introduction(record)
    yield (
        "All figures are in per cent, over held-out cosmologies. Each is the worst over both "
        "fields and all scored redshifts, unless a redshift is named. A score under the floor of "
        "its reference is shown as unresolved, with that floor."
    )
    drawn = {
        name: entry for name, entry in record["claims"].items() if entry["sample"] not in PINNED
    }
    found = {name: entry for name, entry in record["claims"].items() if name not in drawn}
    for metric, (title, meaning) in _SPECTRUM_SECTIONS.items():
        table = statistics_table(record | {"claims": drawn}, [metric])
        yield from _section(title, meaning, table, skip=1)
        yield from _images(image, _FIGURES_AFTER.get(metric, ()))
    yield from _section(
        "The worst known cases",
        "Total error where a search with live CLASS found it largest: no random sample. They are "
        "listed in `accuracy_tests/pinned.json`, by the weakness "
        "that they show.",
        statistics_table(record | {"claims": found}),
        skip=1,
    )
    yield from _section(
        "Derivatives",
        "The median, over k and then over core cosmologies, of the fractional error in dlnP by "
        "each parameter. The reference's floor is in brackets.",
        _by_redshift(record, [name for name in DERIVATIVES if name != "z"]),
    )
    yield from _images(image, ["derivatives"])
    yield from _section(
        "Redshift derivative",
        "The same for dlnP/dz; one-sided at 0 and 5.",
        _by_redshift(record, ["z"]),
    )
    yield from _section(
        "Derived quantities",
        "Each core cosmology's largest error over the scales and redshifts sampled. That of the "
        "correlation function is relative to the peak of r^2 xi.",
        statistics_table(record, ["quantity"]),
        skip=1,
    )
    yield from _section(
        "Fisher forecast",
        "The largest difference between a galaxy survey's marginalised errors on eight parameters "
        "from autodiff and from CLASS differences.",
        statistics_table(record, ["forecast"]),
        skip=1,
    )
    yield from _section(
        "The reference",
        "`reference_floor` compares it with CLASS one precision level higher, `truncation` its "
        "derivatives with those of the full neutrino hierarchy, and `live` the store with the "
        "installed CLASS.",
        statistics_table(record, ["reference_floor", "truncation", "live"]),
    )
    missed = [
        [f"`{name}`", number(entry["value"]), f"{entry['target']:g}"]
        for name, entry in record["claims"].items()
        if entry.get("target") and (entry.get("value") or 0) > entry["target"]
    ]
    yield from _section(
        "Targets not met",
        "These claims pass their limits, but not the figures aimed for.",
        Table(["claim", "value", "target"], missed),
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
