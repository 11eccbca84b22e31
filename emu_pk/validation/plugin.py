"""The pytest plugin: parametrises the claims, serves the solves, and writes validation.json.

It is loaded from `conftest.py`. An entry point would import JAX in every project's test run.
"""

import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from emu_pk.record import SHIPPED_RECORD, Record, validation_record
from emu_pk.reference.catalogue import HELD_OUT_SOLVES, SUITE
from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve
from emu_pk.reference.store import Store
from emu_pk.validation import options, recording
from emu_pk.validation.claims import REFERENCE_METRICS, Claim, declared_claims, user_claims
from emu_pk.validation.judging import Judge
from emu_pk.validation.scoring import Scorer
from emu_pk.validation.subject import Subject
from emu_pk.validation.summary import terminal_summary

_MARKERS = {
    "claims(*metrics)": "run once for each claim about these metrics",
    "cases(*metrics)": "run once for each cosmology, redshift and field of these metrics",
    "ours": "applies to emu_pk's own model, whatever its weights",
    "opt_in(option)": "runs only when that option is given",
    "gate": "compares with the shipped record, so applies only to an ordinary run",
}


def _claim_of(item: pytest.Item) -> Claim | None:
    """None also for the placeholder that pytest makes of a test with no claim to run."""
    claim = item.callspec.params.get("claim") if hasattr(item, "callspec") else None
    return claim if isinstance(claim, Claim) else None


class Run:
    """One pytest process's view of the suite."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.question = options.read_question(config)
        self.user_requests = options.user_requests(self.question)
        self.claims = self.question.claims()
        if self.question.emulator:
            self.claims = [
                c for c in self.claims if c.metric not in (*REFERENCE_METRICS, "separation")
            ]
        self.compares_with_record = self.question.is_gate and not config.option.update_record
        self.recorder = recording.Recorder(self.claims)
        self.summary: list[str] = []

    @cached_property
    def scorer(self) -> Scorer:
        def load(request: Request) -> Solve:
            is_users = request in self.user_requests
            return (options.user_store() if is_users else Store(HELD_OUT_SOLVES)).load(request)

        subject = Subject(self.question.emulator, self.question.weights)
        return Scorer(subject, load, self.user_requests, self.question.k_range)

    @cached_property
    def committed(self) -> dict[str, Any]:
        # A missing record is the business of the test that checks it.
        return (
            validation_record()["claims"]
            if self.compares_with_record and SHIPPED_RECORD.exists()
            else {}
        )

    def applies(self, item: pytest.Item) -> bool:
        marks = {mark.name for mark in item.iter_markers()}
        if marks & {"claims", "cases"}:
            return _claim_of(item) is not None
        if (mark := item.get_closest_marker("opt_in")) and not self.config.getoption(*mark.args):
            return False
        if "gate" in marks:
            return self.compares_with_record
        return not (self.question.emulator or self.question.k_range or self.question.cosmologies)

    def finish(self, interrupted: bool) -> bool:
        """Write the record. False if it was to replace the shipped one, and may not."""
        subject, question = self.scorer.subject, self.question
        record = self.recorder.record(
            subject.identity(),
            {
                "k_range": question.k_range,
                "cosmologies": question.cosmologies and question.cosmologies.name,
            },
            interrupted,
        )
        option = self.config.option
        path = option.record or Path(tempfile.mkdtemp(prefix="emu_pk-")) / "validation.json"
        recording.write_record(path, record)
        self.summary = [*terminal_summary(record), f"Record: {path}"]
        if option.report:
            self._write_report(record, option.report)
        if not option.update_record:
            return True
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
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    for marker, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{marker}: {meaning}")
    every_claim = (*declared_claims(), *user_claims(True, (1, 2)))
    for name in sorted({part for claim in every_claim for part in claim[:2]}):
        config.addinivalue_line("markers", f"{name}: accuracy claims about {name}")
    try:
        run = config.stash[_RUN] = Run(config)
        if not run.question.is_gate:
            subject = run.scorer.subject  # so that a wrong name is one error, not thousands
            if not hasattr(config, "workerinput"):
                options.solve_for_user(run.user_requests, subject)
    except (AttributeError, ImportError, OSError, ValueError) as error:
        raise pytest.UsageError(str(error)) from error
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(run.recorder)


def _parameter(claim: Claim, *more: Any, id: str) -> Any:
    return pytest.param(
        claim, *more, id=id, marks=[getattr(pytest.mark, name) for name in claim[:2]]
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    run = metafunc.config.stash[_RUN]
    if mark := metafunc.definition.get_closest_marker("claims"):
        chosen = [claim for claim in run.claims if claim.metric in mark.args]
        metafunc.parametrize("claim", [_parameter(claim, id=claim.id) for claim in chosen])
    if mark := metafunc.definition.get_closest_marker("cases"):
        # Another emulator's thousands of failures would say nothing that the claims do not.
        chosen = [c for c in run.claims if c.metric in mark.args and c.statistic == "max"]
        metafunc.parametrize(
            ("claim", "index"),
            [
                _parameter(claim, index, id=f"{claim.id.removesuffix('max')}cosmology{index}")
                for claim in ([] if run.question.emulator else chosen)
                for index in range(len(run.scorer.requests(claim.metric, claim.sample)))
            ],
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    run, kept = config.stash[_RUN], []
    for item in items:
        if item.path.parent == SUITE:
            if not run.applies(item):
                continue
            item.user_properties.append((recording.IN_SUITE, True))
            if item.get_closest_marker("claims") and (claim := _claim_of(item)):
                item.user_properties.append((recording.CLAIM, claim.id))
        kept.append(item)
    items[:] = kept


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


@pytest.fixture
def judge(request: pytest.FixtureRequest, scorer: Scorer) -> Judge:
    """Records a claim's measurement, then asserts it."""
    run = request.config.stash[_RUN]

    def note(measured: dict[str, Any]) -> None:
        request.node.user_properties.append((recording.MEASURED, measured))

    return Judge(scorer.subject, note, run.committed, run.question.k_range)


@pytest.fixture
def keep_details(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Adds `errors` or `residuals` to the record, for its figures."""
    return lambda **details: request.node.user_properties.append((recording.DETAILS, details))
