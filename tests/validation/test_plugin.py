import copy
import sys

import numpy as np
import pytest

from emu_pk.record import SHIPPED_RECORD, validation_record
from emu_pk.reference import solver
from emu_pk.validation import claims, metrics, plugin, recording, scoring
from emu_pk.validation.report import write_html
from emu_pk.weights import SHIPPED, load_weights, save_weights

CLAIMS = "test_spectrum.py"
ONE = "total-lcdm-m-z0-median"


def outcomes(record):
    return {name: claim["outcome"] for name, claim in record["claims"].items()}


def test_a_partial_run_says_so_and_cannot_replace_the_shipped_record(run_suite):
    result, record = run_suite(CLAIMS, "-k", ONE, "--update-record")
    assert outcomes(record) == {ONE: "passed"}
    assert record["passed"] and not record["complete"]
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert plugin.SHIPPED_RECORD.read_bytes() == SHIPPED_RECORD.read_bytes()


def test_a_complete_run_replaces_it_only_when_asked(run_suite, monkeypatch):
    only = [claim for claim in claims.declared_claims() if claim.id == ONE]
    monkeypatch.setattr(recording, "declared_claims", lambda: only)
    assert run_suite(CLAIMS, "-k", ONE)[1]["complete"]
    assert plugin.SHIPPED_RECORD.read_bytes() == SHIPPED_RECORD.read_bytes()
    _, record = run_suite(CLAIMS, "-k", ONE, "--update-record")
    assert validation_record(plugin.SHIPPED_RECORD) == record


def test_xdist_writes_the_same_record(run_suite):
    arguments = (CLAIMS, "-m", "total and lcdm")
    assert run_suite(*arguments, "-n", "2")[1] == run_suite(*arguments)[1]


def test_an_interrupted_run_is_marked(run_suite):
    _, record = run_suite(CLAIMS, "-m", "total", "--emulator=faults:Interrupting")
    assert record["interrupted"] and not record["complete"] and not record["passed"]


def test_a_crashed_worker_is_a_failure(run_suite):
    _, record = run_suite(CLAIMS, "-k", ONE, "--emulator=faults:Crashing", "-n", "1")
    assert outcomes(record) == {ONE: "failed"}


def test_a_missing_class_fails_the_gate(run_suite, monkeypatch):
    monkeypatch.setattr(solver, "version", lambda name: "none")
    result, record = run_suite("test_reference.py", "-m", "live")
    assert outcomes(record) == {"live-store-max": "failed"}
    result.stdout.fnmatch_lines(["*pip install*reference*"])


def test_a_short_sample_fails(run_suite, monkeypatch):
    requests = scoring.design_requests("lcdm")
    monkeypatch.setattr(scoring, "design_requests", lambda design: requests[:-1])
    assert outcomes(run_suite(CLAIMS, "-k", ONE)[1]) == {ONE: "failed"}


def test_a_figure_clearly_worse_than_the_record_fails_inside_its_limit(run_suite, monkeypatch):
    name, better = "total-core-m-z0-median", copy.deepcopy(validation_record())
    better["claims"][name]["value"] /= 100
    monkeypatch.setattr(plugin, "validation_record", lambda: better)
    result, record = run_suite(CLAIMS, "-k", name)
    assert record["claims"][name]["value"] < record["claims"][name]["limit"]
    assert outcomes(record) == {name: "failed"}
    result.stdout.fnmatch_lines(["*clearly worse*"])


def test_a_record_of_other_weights_fails(run_suite, monkeypatch):
    other = copy.deepcopy(validation_record())
    other["emulator"]["weights_sha256"] = "0" * 64
    monkeypatch.setattr(sys.modules["emu_pk.record"], "validation_record", lambda: other)
    run_suite("test_record.py", "-k", "these_weights")[0].assert_outcomes(failed=1, deselected=4)


def test_other_weights_are_scored(run_suite, tmp_path):
    weights, header = load_weights(SHIPPED)
    worse = weights._replace(shape=weights.shape._replace(output=weights.shape.output * 1.001))
    save_weights(tmp_path / "worse.npz", worse, header["provenance"])
    _, record = run_suite(CLAIMS, "-k", ONE, f"--weights={tmp_path / 'worse.npz'}")
    assert outcomes(record) == {ONE: "failed"}
    assert record["emulator"]["weights_sha256"] != validation_record()["emulator"]["weights_sha256"]


def test_what_an_emulator_does_not_claim_is_not_covered(run_suite):
    expected = {
        "total-flat-m-z0-max": "passed", "total-flat-cb-z0-max": "not covered",
        "total-core-m-z0-max": "not covered", "horizon-flat-m-z0-max": "not covered",
    }  # fmt: skip
    result, record = run_suite(CLAIMS, "-k", " or ".join(expected), "--emulator=faults:Narrow")
    assert outcomes(record) == expected and result.ret == 0 and not record["complete"]


def test_an_emulator_outside_jax_is_differenced(run_suite):
    names = ["derivative-h-m-z0-median", "derivative-z-m-z0-median"]
    _, record = run_suite(
        "test_derivatives.py", "-k", " or ".join(names), "--emulator=faults:PlainNumpy"
    )
    assert outcomes(record) == dict.fromkeys(names, "passed")


def test_a_users_band(run_suite):
    _, record = run_suite(CLAIMS, "--k-range", "0.02", "0.2", "-k", "lcdm")
    assert set(outcomes(record).values()) == {"passed"}
    assert all(0.02 <= claim["worst"]["k"] <= 0.2 for claim in record["claims"].values())


def test_a_users_table_is_solved_once_and_its_name_stays_text(run_suite, pytester):
    table, report = pytester.path / "<b>[draws](x).txt", pytester.path / "report.html"
    table.write_text("omega_b omega_cdm H0 n_s ln10A_s sum_mnu\n0.022 0.12 70 0.96 3 0\n")
    first, record = run_suite("", f"--cosmologies={table}", f"--report={report}")
    assert record["passed"] and {c["sample"] for c in record["claims"].values()} == {"user"}
    assert "Solving 1 cosmologies" in first.stderr.str()
    assert "&lt;b&gt;[draws](x).txt" in report.read_text()
    assert "Solving" not in run_suite(CLAIMS, f"--cosmologies={table}")[0].stderr.str()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--emulator=nowhere:x"], "No module named 'nowhere'"),
        (["--emulator=faults"], "package.module:factory"),
        (["--k-range", "1", "0.1"], "LOW < HIGH"),
        (["--emulator=faults:Tail", "--update-record"], "shipped weights"),
        ([f"--report={SHIPPED_RECORD}"], "Only --update-record"),
    ],
)
def test_bad_options_are_one_clear_error(run_suite, arguments, message):
    result, record = run_suite("test_record.py", *arguments)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and record is None
    assert message in result.stderr.str()


def test_the_html_report_is_self_contained(tmp_path):
    write_html(tmp_path / "report.html", validation_record())
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == page.count('<img src="data:image/png') == 4


@pytest.mark.parametrize("statistic", ["median", "p90"])
def test_confidence_intervals_cover_the_quantile(statistic):
    samples = np.random.default_rng(0).random((500, 64))
    intervals = np.array([metrics.confidence_interval(sample, statistic) for sample in samples])
    truth = metrics.QUANTILES[statistic]
    assert 0.87 < np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) < 0.98
