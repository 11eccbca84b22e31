"""Hunt for the cosmologies where the emulator is worst. CAMB scouts, and CLASS confirms."""

import argparse
import contextlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from emu_pk._arrays import Array
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import FIELDS, MASS_FRACTIONS, OPTIONAL, Parameters
from emu_pk.cosmology.standard import completed, is_standard
from emu_pk.emulator import PkEmulator
from emu_pk.reference.designs import spectrum_request
from emu_pk.reference.folders import SUITE, SUITE_SOLVES, TEACHER_FILE
from emu_pk.reference.generate import cores, generate, new_pool
from emu_pk.reference.regions import BROAD, REGIONS, Region, is_solvable
from emu_pk.reference.request import Request
from emu_pk.reference.samples import HUNT
from emu_pk.reference.sampling import draw
from emu_pk.reference.store import Store
from emu_pk.training.teacher import load_teacher
from emu_pk.validation.claims import declared_in
from emu_pk.validation.questions import user_store
from emu_pk.validation.scouts import scouted_errors
from emu_pk.validation.subject import Subject, View
from emu_pk.validation.truth import Case, Truth

_FIRST_SEED = 4000  # no design has one this high
_AT_RANDOM = 0.5  # of the tries; the rest climb from the worst of each region
_STEPS = (0.2, 0.1, 0.05)  # of a parameter's range, in each round of the climb
_PARENTS, _OVERSAMPLING = 6, 30


def _neighbours(
    parents: Array, region: Region, count: int, step: float, rng: np.random.Generator
) -> Array:
    """Inside the region. A step past a wall ends on it."""
    p = Parameters.of(np.resize(parents, (_OVERSAMPLING * count, parents.shape[1])))
    values = {name: x for name, x in p.given.items() if name not in OPTIONAL or name in region.box}
    for name, (low, high) in {
        **BROAD,
        **dict.fromkeys(MASS_FRACTIONS, (0, 1)),
        **region.box,
    }.items():
        if name in values and name != "ln10A_s":
            moves = rng.random(np.size(p.h)) < (0.1 if name in MASS_FRACTIONS else 0.4)
            change = step * (high - low) * rng.normal(size=moves.size) * rng.random(moves.size)
            values[name] = np.clip(values[name] + moves * change, low, high)
    with np.errstate(all="ignore"):
        moved = completed(Parameters(**values))
        return to_rows(moved)[region.contains(moved) & is_solvable(moved)][:count]


def _worst_in(region: Region, rows: Array, errors: Array, count: int) -> Array:
    inside = np.flatnonzero(region.contains(Parameters.of(rows)))
    return inside[np.argsort(-errors[inside])[:count]]


def hunt(scout: Callable[[Array], Array], tries: int, seed: int) -> tuple[Array, Array]:
    """At least `tries` cosmologies, walls and vertices included, and what `scout` finds of them."""
    rng = np.random.default_rng(seed)

    def at_random(count: int, number: int) -> Array:
        rows = draw(2 * count, _FIRST_SEED + 2 * seed + number, distinct=0.15, walls=0.7)
        return rows[np.asarray(is_solvable(Parameters.of(rows)))][:count]

    errors = scout(rows := at_random(max(int(_AT_RANDOM * tries), 1), 0))
    each = max((tries - len(rows)) // (len(_STEPS) * len(REGIONS)), 1)
    for step in _STEPS:
        new: Array
        parents = {name: _worst_in(r, rows, errors, _PARENTS) for name, r in REGIONS.items()}
        new = np.concatenate(
            [
                _neighbours(rows[chosen], REGIONS[name], each, step, rng)
                for name, chosen in parents.items()
                if len(chosen)
            ]
        )
        rows, errors = np.concatenate([rows, new]), np.concatenate([errors, scout(new)])
    if len(rows) < tries:
        new = at_random(tries - len(rows), 1)
        rows, errors = np.concatenate([rows, new]), np.concatenate([errors, scout(new)])
    return rows, errors


def _request(row: Array) -> Request:
    p = Parameters(*row.tolist())
    kept = {
        name: x for name, x in p.given.items() if name not in OPTIONAL or not is_standard(p, name)
    }
    return spectrum_request(Parameters(**kept))


def _confirmed(subject: Subject, store: Store, request: Request) -> float:
    (claimed,) = (kind for kind in declared_in(SUITE).kinds if kind.metric == "worst_found")
    cases = (Case(Truth(store.load), HUNT, request.params, [request], f, 0.0) for f in FIELDS)
    return float(100 * max(claimed.formula(View(subject, c.field), c).value for c in cases))


def _pin(finds: Iterable[Request], store: Store) -> None:
    """Each then counts in the worst known case of every region that it lies in."""
    suite = Store(SUITE_SOLVES)
    requests = [request for request in finds if not suite.has(request)]
    for request in requests:
        suite.save(request, store.load(request))
    print(f"Added {suite.pack(HUNT, requests)} solves to {SUITE_SOLVES}.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.validation.hunt", description=__doc__)
    add = parser.add_argument
    add("--tries", type=int, default=20_000, help="how many cosmologies to scout")
    add("--scout", choices=("camb", "teacher"), default="camb", help="the teacher is far faster")
    add(
        "--confirm", type=int, default=2, metavar="N", help="solve each region's N worst with CLASS"
    )
    add("--pin", action="store_true", help="add those to the suite")
    add("--seed", type=int, default=0)
    add("--weights", type=Path, help="retrained weights to probe")
    options = parser.parse_args(arguments)
    emulator, teacher = PkEmulator(options.weights, "numpy"), load_teacher(TEACHER_FILE)
    with new_pool(cores()) if options.scout == "camb" else contextlib.nullcontext() as pool:
        scout = partial(scouted_errors, emulator, teacher, pool=pool)
        rows, errors = hunt(scout, options.tries, options.seed)

    finds = {
        name: _worst_in(r, rows, errors, max(options.confirm, 1)) for name, r in REGIONS.items()
    }
    requests = {i: _request(rows[i]) for worst in finds.values() for i in worst[: options.confirm]}
    store, subject = user_store(), Subject(weights=options.weights, backend="numpy")
    failed = generate(store, requests.values())
    requests = {index: request for index, request in requests.items() if request not in failed}
    print(f"The worst of {len(rows)} cosmologies, as scouted and against CLASS:")
    for name, worst in finds.items():
        for index in worst:
            found = (
                f"{_confirmed(subject, store, requests[index]):.3f}" if index in requests else "-"
            )
            print(
                f"{name:21} {errors[index]:.3f} %  {found} %  {_request(rows[index]).params.given}"
            )
    if options.pin:
        _pin(requests.values(), store)


if __name__ == "__main__":
    main()
