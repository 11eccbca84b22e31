import copy
import json
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from emu_pk import emulator
from emu_pk._io.record import SHIPPED_RECORD, validation_record
from emu_pk.linear.weights import SHIPPED, load_weights, save_weights
from emu_pk.reference import samples, solver, thermal
from emu_pk.reference.folders import SUITE
from emu_pk.validate import main
from emu_pk.validation import claims, metrics, plugin
from emu_pk.validation.report import write_html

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


def test_a_complete_run_replaces_it_only_when_asked(run_suite, tiny_suite):
    result, record = run_suite("")
    assert record["complete"] and outcomes(record) == {ONE: "passed"}
    assert record["kinds"]["test_total"]["meaning"] == "What it means."
    result.stdout.fnmatch_lines(["Complete run. Of 1 claims, 1 passed."])
    assert plugin.SHIPPED_RECORD.read_bytes() == SHIPPED_RECORD.read_bytes()
    _, record = run_suite("", "--update-record")
    assert validation_record(plugin.SHIPPED_RECORD) == record


@pytest.mark.parametrize(
    "arguments",
    [("", "-m", "claims"), ("", "-k", "not test_two"), ("deeper",),
     ("", "--ignore=suite/test_plain.py"), ("deeper", "suite/test_plain.py::test_one")],
)  # fmt: skip
def test_a_run_with_every_claim_but_not_every_test_is_not_complete(
    run_suite, tiny_suite, arguments
):
    _, record = run_suite(*arguments)
    assert outcomes(record) == {ONE: "passed"} and not record["complete"]


def test_a_claim_must_give_the_reason_for_its_limits():
    with pytest.raises(ValueError, match="reason for its limits"):
        claims.claim(title="", samples={})(lambda emulator, solve: 0)


def test_xdist_writes_the_same_record(run_suite):
    arguments = (CLAIMS, "-m", "total and lcdm")
    emulator._shipped.cache_clear()  # one that has seen many shapes pads, and so rounds otherwise
    assert run_suite(*arguments, "-n", "2")[1] == run_suite(*arguments)[1]


def test_an_interrupted_run_is_marked(run_suite):
    _, record = run_suite(CLAIMS, "-m", "total", "--emulator=faults:Interrupting")
    assert record["interrupted"] and not record["complete"] and not record["passed"]


def test_a_crashed_worker_is_a_failure(run_suite):
    _, record = run_suite(CLAIMS, "-k", ONE, "--emulator=faults:Crashing", "-n", "1")
    assert outcomes(record) == {ONE: "failed"}


def test_a_missing_class_fails_the_gate_once(run_suite, monkeypatch):
    monkeypatch.setattr(solver, "version", lambda name: "none")
    thermal.background.cache_clear()  # or an earlier test's answers would stand in for CLASS
    result, record = run_suite(".", "-m", "live or age")
    assert result.ret == pytest.ExitCode.TESTS_FAILED and not record["passed"]
    assert record["tests"].keys() == {"skipped"} and record["tests"]["skipped"] > 1
    (said,) = (line for line in result.outlines if "FAILED" in line)
    assert "pip install" in said


def test_a_short_sample_fails(run_suite, monkeypatch):
    scores = plugin.Scorer.scores
    monkeypatch.setattr(plugin.Scorer, "scores", lambda *arguments: scores(*arguments)[:-1])
    assert outcomes(run_suite(CLAIMS, "-k", ONE)[1]) == {ONE: "failed"}


@pytest.fixture
def better_record(monkeypatch):
    record = copy.deepcopy(validation_record())
    record["claims"][ONE]["value"] /= 100
    monkeypatch.setattr(plugin, "validation_record", lambda path: record)
    return record


@pytest.mark.parametrize("option", ["-q", f"--weights={SHIPPED}", "--update-record"])
def test_a_figure_clearly_worse_than_the_record_fails_inside_its_limit(
    run_suite, tiny_suite, better_record, option
):
    result, record = run_suite("", option)
    assert record["claims"][ONE]["value"] < record["claims"][ONE]["limit"]
    assert outcomes(record) == {ONE: "failed"}
    result.stdout.fnmatch_lines(["*clearly worse*"])


def test_a_worse_figure_needs_a_reason_which_the_record_keeps(
    run_suite, tiny_suite, better_record, monkeypatch, tmp_path
):
    assert run_suite("", "--update-record", "--accept-worse", "tail-*", "no matter")[0].ret != 0
    assert run_suite("", "--update-record", "--accept-worse", "total-*", "<b>wider</b>")[0].ret == 0
    monkeypatch.setattr(plugin, "validation_record", validation_record)
    _, record = run_suite("", "--update-record")
    than = better_record["claims"][ONE]["value"]
    assert record["claims"][ONE]["worse"] == {"than": than, "reason": "<b>wider</b>"}
    write_html(tmp_path / "report.html", record)
    assert "&lt;b&gt;wider" in (tmp_path / "report.html").read_text()


def test_a_limit_cannot_be_loosened(run_suite, tiny_suite, better_record):
    better_record["claims"][ONE] |= {"value": 1.0, "limit": 0.001}
    run_suite("", "--update-record")[0].stdout.fnmatch_lines(["*a limit is never loosened*"])


def test_the_weak_corners_are_closed():
    assert {name: len(sample("held-out")) for name, sample in samples.pinned().items()} == {
        "pinned": 7, "pinned_dark_energy_era": 4, "pinned_early_dark_energy": 2,
        "pinned_near_bounce": 1, "pinned_sudden_stall": 2,
    }  # fmt: skip


def test_the_worst_known_case_is_no_better_than_the_designs():
    recorded = validation_record()["claims"]
    for entry in (e for e in recorded.values() if e["metric"] == "total"):
        metric = "worst_known_numpy" if "backend" in entry else "worst_known"
        known = recorded.get(f"{metric}-{entry['sample']}-{entry['field']}-max")
        assert known is None or known["value"] >= entry["value"]
    assert recorded["worst_known-core-m-max"]["count"] > 700


def test_every_kind_of_claim_on_the_emulator_has_a_development_split(run_suite):
    scored = [k for k in claims.declared_in(SUITE).kinds if not k.of_reference]
    assert {k.metric for k in scored} == {
        k.metric for k in scored if all(sample("development") for sample in k.samples.values())
    }
    _, record = run_suite("test_derivatives.py", "--development", "-k", "derivative-h-cb-z0-max")
    assert record["passed"] and record["question"]["split"] == "development"
    assert record["claims"]["derivative-h-cb-z0-max"]["count"] == 8


def test_a_record_of_other_weights_fails(run_suite, monkeypatch):
    other = copy.deepcopy(validation_record())
    other["emulator"]["weights_sha256"] = "0" * 64
    monkeypatch.setattr(sys.modules["emu_pk._io.record"], "validation_record", lambda: other)
    run_suite("test_record.py", "-k", "these_weights")[0].assert_outcomes(failed=1, deselected=6)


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


def test_a_refusal_by_value_error_is_not_covered(run_suite):
    expected = {"total-flat-m-z0-max": "passed", "total-core-m-z0-max": "not covered"}
    result, record = run_suite(
        CLAIMS, "-k", " or ".join(expected), "--emulator=faults:DecliningCurvature"
    )
    assert outcomes(record) == expected and result.ret == 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [("NoSpectrum", "has no method pk"), ("Broadcasting", "could not be broadcast"),
     ("Declining", "answered nothing: it raised ValueError: not today")],
)  # fmt: skip
def test_an_emulator_that_is_broken_or_silent_fails(run_suite, fault, message):
    result, record = run_suite(CLAIMS, "-k", "total-flat and z0-max", f"--emulator=faults:{fault}")
    assert result.ret != 0 and not (record and record["passed"])
    assert message in result.stdout.str() + result.stderr.str()


def test_help_shows_our_options_alone(capsys):
    assert main(["--help"]) == 0
    text = capsys.readouterr().out
    assert "--emulator" in text and len(text.splitlines()) < 50


def test_a_record_of_version_1_opens_whole():
    path = Path(__file__).parents[1] / "data" / "record-v1.json"
    record = validation_record(path)
    assert record == json.loads(path.read_bytes()) and record["claims"][ONE]["value"] > 0
    jsonschema.validate(record, json.loads(SHIPPED_RECORD.with_suffix(".schema.json").read_bytes()))


def test_an_emulator_outside_jax_is_differenced(run_suite):
    names = ["derivative-h-m-z0-median", "derivative-z-m-z0-median"]
    _, record = run_suite(
        "test_derivatives.py", "-k", " or ".join(names), "--emulator=faults:PlainNumpy"
    )
    assert outcomes(record) == dict.fromkeys(names, "passed")


@pytest.mark.parametrize(("low", "high", "sample"), [(0.02, 0.2, "lcdm"), (5, 50, "core")])
def test_a_users_band(run_suite, low, high, sample):
    _, record = run_suite(CLAIMS, "--k-range", str(low), str(high), "-k", sample)
    assert set(outcomes(record).values()) == {"passed"}
    assert all(low <= claim["worst"]["k"] <= high for claim in record["claims"].values())


def test_a_users_table_is_solved_once_and_its_name_stays_text(run_suite, pytester):
    table, report = pytester.path / "<b>[draws](x).txt", pytester.path / "report.html"
    table.write_text("omega_b omega_cdm H0 n_s ln10A_s sum_mnu\n0.022 0.12 70 0.96 3 0\n")
    first, record = run_suite("", f"--cosmologies={table}", f"--report={report}")
    assert record["passed"] and {c["sample"] for c in record["claims"].values()} == {"user"}
    assert "Solving 1 cosmologies" in first.stderr.str()
    assert "&lt;b&gt;[draws](x).txt" in report.read_text()
    assert "Solving" not in run_suite(CLAIMS, f"--cosmologies={table}")[0].stderr.str()


def test_a_chain_is_drawn_from_by_weight_and_reported_row_by_row(run_suite, pytester):
    chain, report = pytester.path / "run_1.txt", pytester.path / "report.html"
    chain.with_name("run.paramnames").write_text("ombh2\nomch2\nH0\nns\nlogA\n")
    rows = [(3, 0.11, 70), (0, 0.3, 70), (1e-9, 0.12, 70), (1, 0.13, 70), (5, 0.12, 30)]
    chain.write_text("".join(f"{w} 9 0.022 {cold} {h} 0.96 3\n" for w, cold, h in rows))
    asked = ["-m", "total and jax", f"--cosmologies={chain}", "--given=sum_mnu=0", "--draws=2"]
    asked.append("--given=N_eff=3.1")
    assert "1 of 5 rows" in run_suite(CLAIMS, *asked)[0].stderr.str()
    result, record = run_suite(CLAIMS, *asked[2:], "--skip-outside", f"--report={report}")
    assert [row["line"] for row in record["chain"]["rows"]] == [1, 4]
    assert {claim["statistic"] for claim in record["claims"].values()} == {"max"}
    worst = max(c["value"] for c in record["claims"].values() if c["metric"] == "total")
    assert max(row["error"] for row in record["chain"]["rows"]) == pytest.approx(worst, rel=0.1)
    cold = record["chain"]["shifts"]["omega_cdm"]
    assert (cold["mean"], cold["width"]) == pytest.approx((0.115, 0.00866), rel=1e-3)
    assert 0 < cold["shift"] < 0.01 * cold["width"] and "h" not in record["chain"]["shifts"]
    page = report.read_text()
    assert "Scored 2 of 5 rows" in page and "PARTIAL" not in page + result.stdout.str()
    assert "shift / width" in page and "Residuals against k for the rows" in page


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
