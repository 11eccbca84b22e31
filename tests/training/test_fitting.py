import dataclasses

import jax
import numpy as np
import pytest

from emu_pk import PLANCK_2018, PkEmulator
from emu_pk._arrays.namespace import NUMPY
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.vectors import as_floats
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.linear.network import Network
from emu_pk.linear.weights import SHIPPED, load_weights
from emu_pk.nonlinear.universe import Growth, Universe
from emu_pk.reference.folders import SUITE_SOLVES, TEACHER_FILE
from emu_pk.reference.store import Store
from emu_pk.training import fitting, heating
from emu_pk.training.__main__ import main
from emu_pk.training.budget import budget_requests, error_budget
from emu_pk.training.fitting import Schedule, Table, fit
from emu_pk.training.progress import Progress
from emu_pk.training.teacher import from_smooth, load_teacher, smooth


@pytest.fixture(autouse=True)
def _float64():
    with jax.enable_x64(True):
        yield


def test_the_approximation_has_nearly_all_of_the_late_growth():
    request = budget_requests()[0]
    solve, p = Store(SUITE_SOLVES).load(request), request.params
    model = jax.jit(smooth, static_argnums=2)(to_rows(p), solve.z, True)
    model = model @ from_smooth(solve.k * p.h * acoustic_scale(p))
    cold, total = (reduced_spectrum(solve.field(field), solve.k, p) for field in ("cb", "m"))
    left = cold - model[0]
    assert np.abs((left[0] - left[-1])[solve.k > 3e-3]).max() < 3e-3
    assert np.abs(total - cold - model[1]).max() < 3e-3


def test_the_heating_can_be_fitted_again(tmp_path):
    heating.fit_heating(tmp_path / "heating.npz", tmp_path, count=128, steps=3000)
    fresh = dataclasses.replace(heating.FIT, path=tmp_path / "heating.npz").network
    universe, z = Universe.of(as_floats(PLANCK_2018), NUMPY), np.array([0.0, 1.0, 3.0])
    inputs, _ = heating.inputs_and_units(universe, Growth.of(universe, z), z)
    np.testing.assert_allclose(fresh(inputs)[:, 0], heating.FIT.network(inputs)[:, 0], rtol=0.1)


def test_the_kept_teacher_is_that_of_the_shipped_weights():
    weights, header = load_weights(SHIPPED)
    budget = error_budget(Store(SUITE_SOLVES), load_teacher(TEACHER_FILE), weights)
    recorded = header["provenance"]["error_budget"]
    for step in ("teacher", "networks and splines"):
        assert budget[step] == pytest.approx(recorded[step], rel=0.1)


def test_a_network_fits_and_an_interrupted_run_ends_the_same(tmp_path, monkeypatch):
    rng, ones = np.random.default_rng(0), np.ones((2000, 1), np.float32)
    x = np.hstack([ones, np.float32(rng.uniform(2, 4, (2000, 2)))])
    dx = np.hstack([0 * ones, np.float32(rng.normal(0, 0.1, (2000, 2)))])
    y, dy = jax.jvp(lambda x: jax.numpy.sin(x[:, 1:2] * x[:, 2:] / 4), (x,), (dx,))
    table = Table(x, np.asarray(y), ones, Table(dx, np.asarray(dy), ones))
    schedule = Schedule((24, 24), steps=2500, batch=64, rate=1e-2)
    monkeypatch.setattr(fitting, "_STEPS_PER_CHECKPOINT", 2000)
    progress = Progress(tmp_path, "test")
    whole = fit(lambda: table, schedule, 0, progress)
    assert np.abs(whole(x) - table.targets).mean() < 1e-3

    progress.path.unlink()
    steps, advance = [], fitting._advance
    monkeypatch.setattr(fitting, "_advance", lambda *args: steps.append(args[2]) or advance(*args))
    resumed = fit(lambda: table, schedule, 0, progress)
    assert steps == [*range(2000, 2500, 100)]
    jax.tree.map(np.testing.assert_array_equal, resumed, whole)


def test_a_fit_can_start_from_a_network(tmp_path):
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(300), rng.normal(5, 3, (300, 2))])
    start = Network((rng.normal(0, 0.1, (3, 16)),), rng.normal(size=(16, 2)))
    table, still = Table(x, start(x), np.ones((300, 2))), Schedule((16,), 100, 64, rate=1e-7)
    with jax.enable_x64(True):
        fitted = fit(lambda: table, still, 0, Progress(tmp_path), start)
    np.testing.assert_allclose(fitted(x), start(x), atol=1e-3)


def test_training_without_solves_says_how_to_get_them(tmp_path):
    with pytest.raises(SystemExit, match=r"emu_pk\.reference training"):
        main(["--store", str(tmp_path)])


def test_the_whole_pipeline_with_little_effort(tmp_path, cosmo, on_numpy):
    output = tmp_path / "w.npz"
    main(["--effort", "0.004", "--work", str(tmp_path), "--output", str(output), "--workers", "1"])
    rough, k, z = PkEmulator(output, "numpy"), np.geomspace(1e-3, 10, 50), [0, 3, 50]
    np.testing.assert_allclose(rough.pk(k, z, cosmo), on_numpy.pk(k, z, cosmo), rtol=0.05)
    median, _ = load_weights(output)[1]["provenance"]["error_budget"]["all together"]
    assert 0.02 < median < 5 and load_teacher(tmp_path / "teacher.npz").difference
