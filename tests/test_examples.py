import runpy
import sys

import numpy as np
import pytest

from emu_pk.reference.folders import EXAMPLES, SUITE_SOLVES
from emu_pk.reference.samples import FORECAST_FIDUCIALS
from emu_pk.reference.store import Store
from emu_pk.validation.claims import Claim
from emu_pk.validation.forecast import class_errors
from emu_pk.validation.limits import limit_of


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_example(name, *options):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "picture.png"), *options])
        monkeypatch.syspath_prepend(EXAMPLES)
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        assert (tmp_path / "picture.png").stat().st_size > 5000
        return variables

    return run_example


def test_the_forecast_agrees_with_class(run):
    claim = Claim("forecast", "galaxy_survey", "cb")
    np.testing.assert_allclose(
        run("fisher_forecast")["errors"],
        class_errors(FORECAST_FIDUCIALS["held-out"], Store(SUITE_SOLVES).load),
        rtol=limit_of(claim) / 100,
    )


def test_nuts_recovers_its_input_at_the_edge_of_the_domain(run):
    fit = run("nuts_fit")
    for name, samples in fit["samples"].items():
        assert abs(samples.mean() - fit["TRUTH"][name]) < 3 * samples.std()
        assert samples.std() < 0.05 * np.ptp(fit["PRIORS"][name])
    assert fit["samples"]["sum_mnu"].min() < 0.002
    assert fit["mcmc"].get_extra_fields()["diverging"].mean() < 0.005


def test_the_mass_function_agrees_with_ccl(run):
    import pyccl  # here, so that the other examples run where CCL does not install

    from emu_pk.interfaces.ccl import to_ccl

    example = run("mass_function")
    h, mass = example["cosmo"].h, example["MASS"][:60]
    theirs = (
        pyccl.halos.MassFuncSheth99()(to_ccl(example["cosmo"]), mass / h, 1.0) / np.log(10) / h**3
    )
    # CCL uses total matter, which differs from cold matter by about 0.5 % in density and sigma.
    np.testing.assert_allclose(example["abundance"][0, :60], theirs, rtol=0.015)


def test_the_shear_fit_recovers_its_input_and_its_forecast(run):
    fit = run("shear_fit", "120")
    samples, forecast = fit["samples"], np.sqrt(np.diag(fit["forecast"]))
    assert np.all(abs(samples.mean(axis=0) - fit["truth"]) < 2 * samples.std(axis=0))
    np.testing.assert_allclose(samples.std(axis=0), forecast, rtol=0.5)
    assert forecast[1] < 0.02
