"""Generate CLASS solves. Interrupt it at will: a second run takes up what is missing."""

import argparse
import sys
from pathlib import Path

from emu_pk.reference.catalogue import HELD_OUT_SOLVES, TRAINING_SOLVES, held_out_requests
from emu_pk.reference.generate import generate
from emu_pk.reference.held_out import development_requests
from emu_pk.reference.solver import REPEAT_TOLERANCE, largest_difference
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import training_requests

_JOBS = {
    "training": (training_requests, TRAINING_SOLVES),
    "development": (development_requests, TRAINING_SOLVES),
    "held-out": (held_out_requests, HELD_OUT_SOLVES),
    "verify": (held_out_requests, Path("build/fresh-solves")),
}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.reference", description=__doc__)
    parser.add_argument(
        "job",
        choices=_JOBS,
        help="which solves; `verify` solves the held-out ones afresh and compares them",
    )
    parser.add_argument("--store", type=Path, help="the folder to fill")
    parser.add_argument("--workers", type=int, help="processes (default: one a core)")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler to solve on")
    options = parser.parse_args(arguments)

    list_requests, folder = _JOBS[options.job]
    store, requests = Store(options.store or folder), list_requests()
    if options.job == "verify" and store.folder.resolve() == HELD_OUT_SOLVES.resolve():
        parser.error("`verify` needs a --store other than the one that it checks.")
    failed = generate(store, requests, workers=options.workers, scheduler=options.scheduler)
    if failed:
        print(f"{len(failed)} solves failed; see {store.folder / 'failed'}.", file=sys.stderr)
        return 1
    print(f"All {len(requests)} solves are in {store.folder}.")
    if options.job != "verify":
        return 0
    committed = Store(HELD_OUT_SOLVES)
    worst = max(largest_difference(store.load(r), committed.load(r)) for r in requests)
    print(f"They differ from the committed ones by at most {worst:.5%}.")
    return int(not worst <= REPEAT_TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
