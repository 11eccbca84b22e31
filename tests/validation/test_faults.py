"""The suite can fail: each planted fault breaks the claim meant for it, and spares another."""

import pytest

SPECTRUM, DERIVATIVES = "test_spectrum.py", "test_derivatives.py"


@pytest.mark.parametrize(
    ("fault", "test", "broken", "spared"),
    [
        ("AmplitudeShift", SPECTRUM, "amplitude-core-m-z0-median", "shape-core-m-z0-median"),
        ("Ripple", SPECTRUM, "acoustic-flat-m-z0-median", "amplitude-flat-m-z0-median"),
        ("WrongUnits", SPECTRUM, "total-flat-m-z0-median", None),
        ("ColdForTotal", SPECTRUM, "total-flat-m-z0-median", "total-flat-cb-z0-median"),
        ("BlockedGradient", DERIVATIVES, "derivative-wa-m-z0-median", "derivative-w0-m-z0-median"),
        ("Corner", SPECTRUM, "total-quintessence-m-z0-median", "total-core-m-z0-max"),
        ("BetweenRedshifts", SPECTRUM, "total-flat-m-z1.37-median", "total-flat-m-z1-median"),
        ("Tail", SPECTRUM, "tail-core-m-z0-median", "total-core-m-z0-max"),
        ("OneNan", SPECTRUM, "total-flat-m-z1-median", "total-flat-m-z2-median"),
    ],
)
def test_a_planted_fault_fails_the_right_claim(run_suite, fault, test, broken, spared):
    expected = {broken: "failed"} | ({spared: "passed"} if spared else {})
    result, record = run_suite(test, f"--emulator=faults:{fault}", "-k", " or ".join(expected))
    assert {name: claim["outcome"] for name, claim in record["claims"].items()} == expected
    assert "value" in record["claims"][broken]  # it was measured, and did not merely crash
    assert result.ret == pytest.ExitCode.TESTS_FAILED and not record["passed"]
    result.stdout.fnmatch_lines(
        ["*cosmology: Parameters(*", "*limit*z = *k = *", f"*reproduce: faults.{fault}().pk(*"]
    )


def test_another_emulators_nonlinear_spectrum_is_scored(run_suite):
    expected = {
        "boost-survey_in_feedback-median": "failed",
        "boost-survey_in_hmcode-median": "passed",
        "boost-survey_in_halofit-median": "not covered",
        "nonlinear_derivative-h_in_hmcode-median": "passed",
    }
    chosen = f"({' or '.join(expected)}) and not early_boost and not dawn_boost"
    _, record = run_suite("test_nonlinear.py", "--emulator=faults:StrongFeedback", "-k", chosen)
    assert {name: claim["outcome"] for name, claim in record["claims"].items()} == expected
