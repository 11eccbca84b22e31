import jax
import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk.linear.closed_form import reduced_spectrum
from emu_pk.linear.weights import load_weights
from emu_pk.reference.folders import SUITE_SOLVES, TRAINING_SOLVES
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import TrainingDesign
from emu_pk.training import distil as distil_module
from emu_pk.training.__main__ import main, train
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.budget import budget_requests
from emu_pk.training.distil import Schedule, distil
from emu_pk.training.gaussian_process import Points, condition, tune
from emu_pk.training.progress import Progress
from emu_pk.training.regressions import Table
from emu_pk.training.teacher import spline_matrix


@pytest.fixture(autouse=True)
def _float64():
    with jax.enable_x64(True):
        yield


def test_the_approximation_has_nearly_all_of_the_late_growth():
    request = budget_requests()[0]
    solve, p = Store(SUITE_SOLVES).load(request), request.params
    model = spline_matrix(LN_A, -np.log1p(solve.z)) @ jax.jit(approximate)(p, np.ones(3), solve.k)
    cold, total = (reduced_spectrum(solve.field(field), solve.k, p) for field in ("cb", "m"))
    left = cold - model[0]
    assert np.abs((left[0] - left[-1])[solve.k > 3e-3]).max() < 3e-3
    assert np.abs(total - cold - model[1]).max() < 3e-3


def test_a_gaussian_process_learns_a_smooth_function_and_knows_its_error():
    x = np.random.default_rng(0).uniform(-1, 1, (160, 3))
    y, ones = np.sin(2 * x[:, :1]) * np.exp(x[:, 1:2]), np.ones((160, 1))
    points = Points(x, ones, ones, ones)
    hyper = tune(points.head(120), y[:120], np.ones((1, 3), dtype=bool))
    errors = condition(hyper, points.head(120), y[:120]).predict(points) - y
    assert np.median(np.abs(errors[120:])) < 1e-4
    left_out = condition(hyper, points.head(121), y[:121]).leave_one_out[-1]
    np.testing.assert_allclose(left_out, -errors[120], atol=1e-6)


def test_distilling_fits_and_an_interrupted_run_ends_the_same(tmp_path, monkeypatch):
    rng, ones = np.random.default_rng(0), np.ones((2000, 1), np.float32)
    x = np.hstack([ones, np.float32(rng.uniform(2, 4, (2000, 2)))])
    dx = np.hstack([0 * ones, np.float32(rng.normal(0, 0.1, (2000, 2)))])
    y, dy = jax.jvp(lambda x: jax.numpy.sin(x[:, 1:2] * x[:, 2:] / 4), (x,), (dx,))
    table = Table(x, y, ones, dx, dy)
    schedule = Schedule((24, 24), steps=1500, batch=64, rate=1e-2)
    monkeypatch.setattr(distil_module, "_STEPS_PER_CHECKPOINT", 1000)
    progress = Progress(tmp_path, "test")
    passes = [(table, schedule), (table, schedule._replace(rate=1e-3))]
    whole = distil(passes, 0, progress)
    assert np.abs(whole(x) - table.targets).mean() < 1e-3

    steps, advance = [], distil_module._advance
    monkeypatch.setattr(
        distil_module, "_advance", lambda *args: steps.append(args[2]) or advance(*args)
    )
    resumed = distil(passes, 0, progress)
    assert steps == [*range(1000, 1500, 50)] * len(passes)
    jax.tree.map(np.testing.assert_array_equal, resumed, whole)


def test_training_without_solves_says_how_to_get_them(tmp_path):
    with pytest.raises(SystemExit, match=r"emu_pk\.reference training"):
        main(["--store", str(tmp_path)])


def test_the_whole_pipeline_on_a_tiny_design(tmp_path, cosmo, on_numpy):
    design = TrainingDesign(*(family.shortened(48) for family in TrainingDesign()))
    train(Store(TRAINING_SOLVES), design, tmp_path / "w.npz", tmp_path, seed=0, effort=1e-3)
    rough, k = PkEmulator(tmp_path / "w.npz", "numpy"), np.geomspace(1e-3, 10, 50)
    np.testing.assert_allclose(rough.pk(k, [0, 3], cosmo), on_numpy.pk(k, [0, 3], cosmo), rtol=0.02)
    assert rough.r_drag(cosmo) == pytest.approx(on_numpy.r_drag(cosmo), rel=1e-3)
    provenance = load_weights(tmp_path / "w.npz")[1]["provenance"]
    median, _ = provenance["error_budget"]["all together"]
    # The scan looks at walls and vertices, where so little training must do far worse.
    assert median < 0.5 < provenance["scan"]["wide"]["largest"]
