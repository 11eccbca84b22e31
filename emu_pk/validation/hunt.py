"""Hunt, with live CLASS, for the cosmologies where the emulator is worst."""

import argparse
import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from hypothesis import HealthCheck, Phase, assume, given, seed, settings, target
from hypothesis import strategies as st

from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.reference.designs import spectrum_request
from emu_pk.reference.folders import SUITE, SUITE_SOLVES
from emu_pk.reference.regions import is_solvable
from emu_pk.reference.request import Request
from emu_pk.reference.samples import SEARCH
from emu_pk.reference.solver import Solve, SolveFailed, solve
from emu_pk.reference.store import Store
from emu_pk.validation import strategies
from emu_pk.validation.claims import declared_in
from emu_pk.validation.questions import user_store
from emu_pk.validation.subject import Subject, View
from emu_pk.validation.truth import Case, Truth

# Given every split, a climb spends most of its solves on them, and they change the error least.
_SPLITS = st.sampled_from([(1 / 3, 1 / 3), (0.0, 0.0), (0.0, 0.5), (0.05, 0.25)])


class _OutOfTime(BaseException):
    """Not an `Exception`, which hypothesis would try to shrink."""


def hunt(
    subject: Subject, store: Store, seconds: float, random_seed: int
) -> dict[Parameters, float]:
    """Each cosmology tried, worst first, with its total error at the worst field and redshift."""
    committed, deadline = Store(SUITE_SOLVES), time.monotonic() + seconds
    (claimed,) = (kind for kind in declared_in(SUITE).kinds if kind.metric == "worst_known")

    def load(request: Request) -> Solve:
        if committed.has(request):
            return committed.load(request)
        if not store.has(request):
            store.save(request, solve(request))
        return store.load(request)

    truth = Truth(load)
    errors: dict[Parameters, float] = {}

    # In rounds, since hypothesis spends the first half of each on drawing at random.
    @settings(
        max_examples=100, deadline=None, database=None,
        phases=[Phase.generate, Phase.target], suppress_health_check=list(HealthCheck),
    )  # fmt: skip
    @given(strategies.cosmologies(subject.emulator.domain, _SPLITS))
    def probe(p: Parameters) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime
        assume(is_solvable(p))
        request = spectrum_request(p._replace(n_s=1.0, ln10A_s=3.0))  # exact, so no use varying
        try:
            cases = (Case(truth, SEARCH, request.params, [request], f, 0.0) for f in FIELDS)
            error = 100 * max(claimed.formula(View(subject, c.field), c).value for c in cases)
        except SolveFailed as failure:
            store.record_failure(request, str(failure))
            print(f"CLASS failed on {p}: {failure}", flush=True)
            return
        if request.params not in errors:
            print(f"{error:.3f} %  {list(request.params)}", flush=True)
        errors[request.params] = error
        target(error)

    with contextlib.suppress(_OutOfTime):
        for round_number in range(10**6):
            seed(f"{random_seed} {round_number}")(probe)()
    return dict(sorted(errors.items(), key=lambda pair: -pair[1]))


def _pin(finds: Iterable[Parameters], store: Store) -> None:
    """Each then counts in the worst known case of every region that it lies in."""
    suite = Store(SUITE_SOLVES)
    requests = [request for request in map(spectrum_request, finds) if not suite.has(request)]
    for request in requests:
        suite.save(request, store.load(request))
    print(f"Added {suite.pack(SEARCH, requests)} solves to {SUITE_SOLVES}.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.validation.hunt", description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="the time budget, on one core")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weights", type=Path, help="retrained weights to probe")
    parser.add_argument(
        "--pin", type=int, default=0, metavar="N", help="add the N worst to the suite"
    )
    options = parser.parse_args(arguments)
    store = user_store()
    errors = hunt(Subject(weights=options.weights), store, 60 * options.minutes, options.seed)
    print(f"The worst of {len(errors)} cosmologies:")
    for p, error in list(errors.items())[:10]:
        print(f"{error:.3f} %  {list(p)}")
    if options.pin:
        _pin(list(errors)[: options.pin], store)


if __name__ == "__main__":
    main()
