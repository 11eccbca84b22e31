"""Rewrite the figures that the docs quote, from the shipped record. Run it in a checkout."""

import hashlib
import json
import re
from pathlib import Path

from emu_pk._io.files import write_atomically
from emu_pk._io.record import Record, validation_record
from emu_pk.validation import figures
from emu_pk.validation.report import markdown_page, markdown_table
from emu_pk.validation.summary import Table, figure, select, worst

ROOT = Path(__file__).parents[2]
PEER_RECORDS = ROOT / "peers" / "records"
_PEER_ROWS = (
    *(("total", region) for region in ("lcdm", "flat", "core", "survey", "quintessence")),
    ("tail", "core"),
    *(("derivative", name) for name in ("omega_cdm", "h", "w0", "sum_mnu", "Omega_k", "z")),
)


def _headline(record: Record) -> str:
    rows = [
        [
            region,
            str(select(record, metric="total", sample=region)[0]["count"]),
            *(
                f"{figure(worst(select(record, metric='total', sample=region, statistic=s)))} %"
                for s in ("median", "p90", "max")
            ),
            "{} % of {}".format(
                figure(known := worst(select(record, metric="worst_found", sample=region))),
                known and known["count"],
            ),
        ]
        for region in ("survey", "flat", "core", "extended", "lensing", "wide", "broad")
    ]
    return markdown_table(
        Table(["region", "cosmologies", "median", "90th", "max", "worst known"], rows)
    )


def _budget(record: Record) -> str:
    steps = record["emulator"]["provenance"]["error_budget"]
    floor = worst(select(record, metric="reference_floor", sample="total"))
    rows = [["reference", "", f"{figure(floor)} %"]]
    rows += [[name, f"{median:g} %", f"{largest:g} %"] for name, (median, largest) in steps.items()]
    return markdown_table(Table(["step", "median", "max"], rows))


def _side_by_side(record: Record) -> str:
    records = {"emu_pk (this one)": record}
    records |= {
        path.stem.replace("-", " "): validation_record(path)
        for path in sorted(PEER_RECORDS.glob("*.json"))
    }

    def cell(each: Record, metric: str, sample: str) -> str:
        entry = worst(
            select(
                each, metric=metric, sample=sample, statistic="median", field="m", z=0, backend=None
            )
        )
        return f"{figure(entry)} ({entry['count']})" if entry else "not covered"

    rows = [
        [f"{m}, `{s}`", *(cell(each, m, s) for each in records.values())] for m, s in _PEER_ROWS
    ]
    return markdown_table(Table(["", *records], rows))


def _with_block(path: Path, name: str, block: str) -> str:
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end of {name} -->)", re.DOTALL)
    text, found = pattern.subn(
        lambda m: f"{m[1]}\n{block}\n\n{m[2]}", path.read_text(encoding="utf-8")
    )
    if found != 1:
        raise ValueError(f"{path} needs one `<!-- {name} -->` block.")
    return text


def generated_text(record: Record) -> dict[Path, str]:
    notice = "<!-- Written by `python -m emu_pk.validation.docs` from validation.json. -->\n\n"
    blocks = {
        ROOT / "README.md": ("headline", _headline(record)),
        ROOT / "docs" / "design.md": ("budget", _budget(record)),
        ROOT / "docs" / "scoring.md": ("peers", _side_by_side(record)),
    }
    page = notice + markdown_page(record, lambda name: f"figures/accuracy-{name}.png")
    return {ROOT / "docs" / "accuracy.md": page} | {
        path: _with_block(path, *block) for path, block in blocks.items()
    }


def figure_paths() -> dict[str, Path]:
    return {name: ROOT / "docs" / "figures" / f"accuracy-{name}.png" for name in figures.FIGURES}


def fingerprint(record: Record) -> str:
    """Stamped into each figure, since PNG bytes differ between Matplotlib versions."""
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()


def main() -> None:
    record = validation_record()
    for path, text in generated_text(record).items():
        write_atomically(path, text.encode())
    for name, path in figure_paths().items():
        if png := figures.render(name, record, fingerprint(record)):
            write_atomically(path, png)


if __name__ == "__main__":
    main()
