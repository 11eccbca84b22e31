"""The pytest plugin: parametrises the claims, serves the solves, and writes validation.json.

It is loaded from `conftest.py`. An entry point would import JAX in every project's test run.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Generator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from emu_pk._io.record import SHIPPED_RECORD, Record, validation_record
from emu_pk.calling.caller import BACKENDS
from emu_pk.interfaces.selection import described
from emu_pk.reference.folders import SUITE, SUITE_SOLVES
from emu_pk.reference.request import Request
from emu_pk.reference.solver import MissingClassy, Solve
from emu_pk.reference.store import Store
from emu_pk.validation import posterior, questions, recording
from emu_pk.validation.claims import Claim, declared_in
from emu_pk.validation.judging import Baseline, Judge
from emu_pk.validation.limits import USER
from emu_pk.validation.options import add_options
from emu_pk.validation.scoring import Scorer
from emu_pk.validation.subject import Subject
from emu_pk.validation.summary import terminal_summary
from emu_pk.validation.truth import Truth
from emu_pk.validation.user_sample import read_sample

_MARKERS = {
    "claims": "asserts one claim",
    "cases": "runs once for each cosmology of the claims that ask for it",
    "ours": "applies to emu_pk's own model, whatever its weights",
    "opt_in(option)": "runs only when that option is given",
    "limits": "checks the limits themselves, which are those of the held-out split",
    "gate": "checks the shipped record, so applies only to an ordinary run",
}


def _claim_of(item: pytest.Item) -> Claim | None:
    """None also for the placeholder that pytest makes of a test with no claim to run."""
    claim = item.callspec.params.get("claim") if hasattr(item, "callspec") else None
    return claim if isinstance(claim, Claim) else None


class Run:
    """One pytest process's view of the suite."""

    def __init__(self, config: pytest.Config) -> None:
        self.option, self.declared = config.option, declared_in(SUITE)
        self.question = questions.read_question(self.option)
        table = self.question.cosmologies
        self.user_sample = read_sample(table, self.option) if table else None
        self.user_requests = self.question.user_requests(self.user_sample)
        self.kinds = self.question.kinds(self.declared.kinds, self.user_requests)
        self.recorder = recording.Recorder(self.kinds, self.declared.claims(), self.question.split)
        self.summary: list[str] = []

    @cached_property
    def scorer(self) -> Scorer:
        question, ours, users = self.question, Store(SUITE_SOLVES), set(self.user_requests)

        def load(request: Request) -> Solve:
            return (questions.user_store() if request in users else ours).load(request)

        backends = BACKENDS[:1] if question.emulator else BACKENDS
        subjects = {name: Subject(question.emulator, question.weights, name) for name in backends}
        return Scorer(subjects, Truth(load, question.split), question.k_range)

    @cached_property
    def judge(self) -> Judge:
        baseline, question = Baseline(), self.question
        # A missing record is the business of the test that checks it.
        if question.is_about_our_claims and not question.development and SHIPPED_RECORD.exists():
            record = validation_record(SHIPPED_RECORD)
            same = record["emulator"] == self.scorer.subject.identity()
            baseline = Baseline(record["claims"], same, self.option.accept_worse)
        kinds = {claim: kind for kind in self.kinds for claim in kind.claims()}
        return Judge(self.scorer, kinds, baseline)

    def applies(self, item: pytest.Item) -> bool:
        if "claim" in getattr(item, "fixturenames", ()):
            return _claim_of(item) is not None
        if (mark := item.get_closest_marker("opt_in")) and not getattr(self.option, *mark.args):
            return False
        if item.get_closest_marker("gate"):
            return self.question.is_gate and not self.option.update_record
        if item.get_closest_marker("limits") and self.question.development:
            return False
        return self.question.is_about_our_claims

    def finish(self, interrupted: bool) -> bool:
        """Write the record. False if the run has failed in a way that no single test shows."""
        question, option = self.question, self.option
        asked = {
            "k_range": question.k_range,
            "cosmologies": question.cosmologies and question.cosmologies.name,
            "split": question.split,
        }
        record = self.recorder.record(self.scorer.subject.identity(), asked, interrupted)
        if self.user_sample and not interrupted:
            scored = (self.user_requests, self.scorer.subject, self.scorer.truth, question.k_range)
            record["chain"] = posterior.describe(self.user_sample, *scored)
        path = option.record or Path(tempfile.mkdtemp(prefix="emu_pk-")) / "validation.json"
        recording.write_record(path, record)
        self.summary = [*terminal_summary(record), f"Record: {path}"]
        self.summary += [
            f"FAILED: the cases that need CLASS itself were skipped, {count} in all. {cause}"
            for cause, count in Counter(self.recorder.lacking.values()).items()
        ]
        if option.report:
            self._write_report(record, option.report)
        if not option.update_record:
            return bool(record["passed"])
        if fit := record["complete"] and record["passed"]:
            recording.write_record(SHIPPED_RECORD, record)
        self.summary.append(
            f"Replaced {SHIPPED_RECORD}"
            if fit
            else "The shipped record is kept: only a complete, passing run replaces it."
        )
        return bool(fit)

    def _write_report(self, record: Record, path: Path) -> None:
        from emu_pk.validation.report import write_html  # Matplotlib is slow to import

        write_html(path, record)
        self.summary.append(f"Report: {path}")


_RUN = pytest.StashKey[Run]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser.getgroup("emu_pk accuracy suite").addoption)


def pytest_configure(config: pytest.Config) -> None:
    for marker, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{marker}: {meaning}")
    names = {name for kind in declared_in(SUITE).kinds for name in (kind.metric, *kind.samples)}
    for name in sorted(names | {USER, *BACKENDS}):
        config.addinivalue_line("markers", f"{name}: accuracy claims about {name}")
    try:
        run = config.stash[_RUN] = Run(config)
        if not run.question.is_gate:
            subject = run.scorer.subject  # so that a wrong name is one error, not thousands
            if not hasattr(config, "workerinput"):
                if sample := run.user_sample:
                    rows = sample.table.rows[sample.covered]
                    print(f"Assumed: {described(rows)}", file=sys.stderr)
                questions.solve_for_user(run.user_requests, subject)
    except (AttributeError, ImportError, OSError, ValueError) as error:
        raise pytest.UsageError(str(error)) from error
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(run.recorder)


def _marks(claim: Claim, *more: str) -> list[Any]:
    return [
        getattr(pytest.mark, name) for name in (claim.metric, claim.sample, claim.backend, *more)
    ]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    run = metafunc.config.stash[_RUN]
    if declared := getattr(metafunc.function, "kind", None):
        claims = [
            each for kind in run.kinds if kind.name == declared.name for each in kind.claims()
        ]
        metafunc.parametrize(
            "claim",
            [pytest.param(each, id=each.id, marks=_marks(each, "claims")) for each in claims],
        )
    if metafunc.definition.get_closest_marker("cases"):
        cases = []
        for kind in (kind for kind in run.kinds if kind.each_cosmology):
            for claim in (c for c in kind.claims() if c[-2:] == ("max", BACKENDS[0])):
                name, marks = claim.id.removesuffix("max"), _marks(claim)
                indices = range(len(run.scorer.points(kind, claim.sample)))
                cases += [
                    pytest.param(claim, i, id=f"{name}cosmology{i}", marks=marks) for i in indices
                ]
        metafunc.parametrize(("claim", "index"), cases)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    run = config.stash[_RUN]
    inside = {path: SUITE in path.parents for path in {item.path for item in items}}
    collected = {(item.path, getattr(item, "originalname", "")) for item in items}
    items[:] = [item for item in items if not inside[item.path] or run.applies(item)]
    ours = [item for item in items if inside[item.path]]
    # A path, or a test's name, can leave tests uncollected; -k and -m remove them after this.
    is_whole = run.declared.tests <= collected and not any("::" in arg for arg in config.args)
    for item in ours:
        item.user_properties.append((recording.IN_SUITE, len(ours) if is_whole else None))
        if item.get_closest_marker("claims") and (claim := _claim_of(item)):
            item.user_properties.append((recording.CLAIM, claim.id))
    yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """The cases that need CLASS itself are skipped without it, and the run fails once for all."""
    try:
        return (yield)
    except MissingClassy as error:
        if SUITE not in item.path.parents:
            raise
        item.user_properties.append((recording.LACKS, str(error)))
        pytest.skip(str(error))


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    run = session.config.stash[_RUN]
    if hasattr(session.config, "workerinput") or not (
        run.recorder.outcomes or session.config.option.update_record
    ):
        return
    stopped = exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
    if not run.finish(bool(stopped or session.shouldfail or session.shouldstop)) and not exitstatus:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if lines := config.stash[_RUN].summary:
        terminalreporter.section("accuracy, in per cent")
        terminalreporter.write_line("\n".join(lines))


@pytest.fixture(scope="session")
def scorer(pytestconfig: pytest.Config) -> Scorer:
    """The emulator under test, and the CLASS solves from the store."""
    return pytestconfig.stash[_RUN].scorer


@pytest.fixture(scope="session")
def judge_one_cosmology(pytestconfig: pytest.Config) -> Callable[[Claim, int], None]:
    """Holds one cosmology of a claim's sample to the limit on that sample's maximum."""
    return pytestconfig.stash[_RUN].judge.one_cosmology


@pytest.fixture
def judge(request: pytest.FixtureRequest) -> Callable[[Claim], None]:
    """Records a claim's measurement, then asserts it."""
    judge, keep = request.config.stash[_RUN].judge, request.node.user_properties.append

    def record_and_assert(claim: Claim) -> None:
        kind = judge.kinds[claim]
        if kind.details and claim == Claim(claim.metric, claim.sample, "m", 0.0):
            keep((recording.DETAILS, kind.details(kind, claim, judge.scorer)))
        judge.whole_sample(claim, lambda measured: keep((recording.MEASURED, measured)))

    return record_and_assert
