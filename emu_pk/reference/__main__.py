"""Generate CLASS solves. Interrupt it at will: a second run takes up what is missing."""

import argparse
import sys
from pathlib import Path

from emu_pk.reference.folders import SUITE_SOLVES, TRAINING_SOLVES
from emu_pk.reference.generate import generate
from emu_pk.reference.request import Request
from emu_pk.reference.solver import REPEAT_TOLERANCE, largest_difference
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import class_designs

_FOLDERS = {
    "training": TRAINING_SOLVES,
    "development": SUITE_SOLVES,
    "held-out": SUITE_SOLVES,
    "verify": Path("build/fresh-solves"),
}


def _designs(job: str) -> dict[str, list[Request]]:
    if job == "training":
        return class_designs()
    try:
        from emu_pk.validation.catalogue import catalogue
    except ImportError as error:
        sys.exit(
            f'The claims say what to solve, and need {error.name}: `pip install ".[validate]"`.'
        )
    return catalogue("development" if job == "development" else "held-out")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.reference", description=__doc__)
    parser.add_argument(
        "job",
        choices=_FOLDERS,
        help="which solves; `verify` solves the held-out ones afresh and compares them",
    )
    parser.add_argument("--store", type=Path, help="the folder to fill")
    parser.add_argument("--workers", type=int, help="processes (default: one a core)")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler to solve on")
    parser.add_argument("--pack", action="store_true", help="then gather new solves into shards")
    options = parser.parse_args(arguments)

    store, designs = Store(options.store or _FOLDERS[options.job]), _designs(options.job)
    if options.job == "verify" and store.folder.resolve() == SUITE_SOLVES.resolve():
        parser.error("`verify` needs a --store other than the one that it checks.")
    requests = [request for design in designs.values() for request in design]
    failed = generate(store, requests, workers=options.workers, scheduler=options.scheduler)
    for name, design in designs.items() if options.pack else ():
        if count := store.pack(name, design):
            print(f"Packed {count} solves of {name}.")
    if failed:
        print(f"{len(failed)} solves failed; see {store.folder / 'failed'}.", file=sys.stderr)
        return 1
    print(f"All {len(requests)} solves are in {store.folder}.")
    if options.job != "verify":
        return 0
    committed = Store(SUITE_SOLVES)
    worst = max(largest_difference(store.load(r), committed.load(r)) for r in requests)
    print(f"They differ from the committed ones by at most {worst:.5%}.")
    return int(not worst <= REPEAT_TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
