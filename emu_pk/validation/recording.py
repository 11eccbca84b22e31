"""Gathering what the tests asserted into one record. Under xdist this runs on the controller."""

import json
import platform
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import pytest

import emu_pk
from emu_pk._io.files import write_atomically
from emu_pk._io.record import RECORD_FORMAT, RECORD_VERSION, Record
from emu_pk.cosmology.constants import CLASSY_VERSION, CONVENTIONS
from emu_pk.cosmology.parameters import TABLE
from emu_pk.reference.designs import SPLITS, cosmologies
from emu_pk.reference.inputs import LEVELS
from emu_pk.validation.claims import Claim, Kind
from emu_pk.validation.judging import NOT_COVERED
from emu_pk.validation.summary import answers_nothing

# The names under which tests hand things over, in `user_properties`. The first is how many tests a
# complete run has, or none if some were not even collected.
IN_SUITE, CLAIM, MEASURED, DETAILS = "accuracy", "claim", "measured", "details"
LACKS = "lacks"  # why a test could not run, if that fails the run


def _outcome(report: pytest.TestReport) -> str:
    if report.skipped:
        return NOT_COVERED if NOT_COVERED in str(report.longrepr) else "skipped"
    return report.outcome


class Recorder:
    def __init__(self, kinds: Sequence[Kind], declared: Sequence[Claim], split: str) -> None:
        """`kinds` are those of this run, and `declared` the claims of a complete one."""
        self.kinds, self.declared, self.split = kinds, declared, split
        self.tests_in_all: int | None = None
        self.measured: dict[str, dict[str, Any]] = {}
        self.details: dict[str, dict[str, Any]] = {"errors": {}, "residuals": {}}
        self.outcomes: dict[str, str] = {}  # by test
        self.tests: dict[str, str] = {}  # by claim
        self.lacking: dict[str, str] = {}  # by test
        self.collection_failed = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.collection_failed |= report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        properties: dict[str, Any] = dict(report.user_properties)
        # A worker that crashed reports no properties, but its test has been seen in setup.
        if IN_SUITE not in properties and report.nodeid not in self.outcomes:
            return
        self.tests_in_all = properties.get(IN_SUITE, self.tests_in_all)
        # A test stands as failed until its call has passed, and a failed teardown undoes that.
        ended = report.when == "call" or not report.passed
        self.outcomes[report.nodeid] = (
            _outcome(report) if ended else self.outcomes.get(report.nodeid, "failed")
        )
        if LACKS in properties:
            self.lacking[report.nodeid] = properties[LACKS]
        if CLAIM in properties:
            self.tests[properties[CLAIM]] = report.nodeid
            measured = self.measured.setdefault(properties[CLAIM], {})
            for name, values in report.user_properties:
                if name == MEASURED:
                    measured.update(values)  # type: ignore[call-overload]
        for kind, entries in properties.get(DETAILS, {}).items():
            self.details[kind].update(entries)

    def record(
        self, subject: dict[str, Any], question: dict[str, Any], interrupted: bool
    ) -> Record:
        claims = {
            claim.id: {axis: value for axis, value in claim._asdict().items() if value != "jax"}
            | self.measured[claim.id]
            | {"outcome": self.outcomes[self.tests[claim.id]]}
            for kind in self.kinds
            for claim in kind.claims()
            if claim.id in self.tests
        }
        tally = Counter(self.outcomes.values())
        missing = sum(claim.id not in claims for claim in self.declared)
        finished = not (interrupted or self.collection_failed)
        all_ran = len(self.outcomes) == self.tests_in_all and not missing
        return {
            "format": RECORD_FORMAT,
            "format_version": RECORD_VERSION,
            "complete": finished and all_ran and not (tally["skipped"] or tally[NOT_COVERED]),
            "passed": finished and not (tally["failed"] or self.lacking or answers_nothing(claims)),
            "interrupted": interrupted,
            "claims_not_run": missing,
            "tests": dict(sorted(tally.items())),
            "unit": "per cent",
            "emulator": subject,
            "question": question,
            "environment": {
                "emu_pk": emu_pk.__version__,
                "jax": version("jax"),
                "backend": jax.default_backend(),
                "dtype": jax.dtypes.canonicalize_dtype(float).name,
                "machine": platform.machine(),
            },
            "reference": {"classy": CLASSY_VERSION, "physics": CONVENTIONS, "settings": LEVELS},
            "parameters": list(TABLE),
            "designs": {
                name: design._asdict()
                | {"cosmologies": [[*p.given.values()] for p in cosmologies(design)]}
                for name, design in SPLITS[self.split].items()
            },
            **{kind: dict(sorted(entries.items())) for kind, entries in self.details.items()},
            "kinds": {kind.formula.__name__: kind.description() for kind in self.kinds},
            "claims": claims,
        }


def write_record(path: Path, record: Record) -> None:
    """One line for each entry of each section, so that a diff shows which claim moved."""

    def compact(value: Any) -> str:
        return json.dumps(value, allow_nan=False, separators=(",", ":"))

    def section(value: Any) -> str:
        if not (isinstance(value, dict) and value):
            return compact(value)
        return (
            "{\n" + ",\n".join(f"  {compact(k)}: {compact(v)}" for k, v in value.items()) + "\n }"
        )

    body = ",\n".join(f" {compact(name)}: {section(value)}" for name, value in record.items())
    write_atomically(path, f"{{\n{body}\n}}\n".encode())
