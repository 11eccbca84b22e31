import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from emu_pk import Cosmology, PkEmulator
from emu_pk.linear import model
from emu_pk.linear.weights import SHIPPED

K = np.geomspace(1e-3, 10, 20)
Z = np.array([0.0, 0.7, 2.0, 5.0])


def test_shapes(emu, cosmo):
    assert emu.pk(K, 0, cosmo).shape == (20,)
    assert emu.pk(k=list(K), z=[1], params=cosmo).shape == (1, 20)
    assert emu.pk_cb(K, Z, cosmo).shape == (4, 20)
    assert emu.pk(0.1, 1.0, cosmo).shape == ()
    assert emu.pk(K, [], cosmo).shape == (0, 20)
    assert emu.pk([], 1.0, cosmo).shape == (0,)


def test_every_form_of_params_gives_the_same(emu, cosmo):
    vector = cosmo.to_vector()
    six = dict(list(vars(cosmo).items())[:6])
    for params in (six, vector, vector[:8], list(vector), jnp.array(vector), tuple(vector[:8])):
        np.testing.assert_array_equal(emu.pk(K, Z, params), emu.pk(K, Z, cosmo))


def test_a_grid_equals_its_rows_and_its_pairs(emu, cosmo):
    grid = emu.pk(K, Z, cosmo)
    np.testing.assert_allclose([emu.pk(K, z, cosmo) for z in Z], grid, rtol=1e-5)
    np.testing.assert_allclose(emu.pk(K, Z[:, None], cosmo, paired=True), grid, rtol=1e-5)
    np.testing.assert_allclose(emu.pk(K[:, None], Z, cosmo, paired=True), grid.T, rtol=1e-5)
    np.testing.assert_allclose(emu.pk(K[:4], Z, cosmo, paired=True), np.diag(grid), rtol=1e-5)
    with pytest.raises(ValueError, match="must broadcast"):
        emu.pk(K, Z, cosmo, paired=True)


def test_a_plain_call_does_not_retrace(cosmo, monkeypatch):
    traces, prepare = [], model.prepare
    monkeypatch.setattr(model, "prepare", lambda *args: traces.append(1) or prepare(*args))
    emu = PkEmulator(SHIPPED)
    for h, z in ((0.6, 0), (0.7, 1.5), (0.8, np.float32(2))):
        emu.pk(K * h, z, cosmo.replace(h=h))
        emu.pk(K, z, cosmo.to_vector()[:8])
    assert len(traces) == 1


def test_a_gradient_comes_back_with_names(emu, cosmo):
    gradient = jax.jit(jax.grad(lambda c: jnp.log(emu.pk(0.2, 0.0, c))))(cosmo.replace(w0=-1))
    assert isinstance(gradient, Cosmology)
    assert gradient.ln10A_s == pytest.approx(1, abs=1e-6)
    assert gradient.n_s == pytest.approx(np.log(0.2 * cosmo.h / 0.05), abs=1e-6)
    assert gradient.w0 < 0 and gradient.sum_mnu < 0


def test_hessian_is_symmetric_and_finite_at_zero_mass(emu, cosmo):
    hessian = jax.jit(jax.hessian(lambda v: jnp.log(emu.pk(0.2, 0.0, v))))(
        cosmo.replace(sum_mnu=0).to_vector()
    )
    assert np.all(np.isfinite(hessian))
    np.testing.assert_allclose(hessian, hessian.T, rtol=1e-3, atol=1e-2)


def _equations(jaxpr):
    for equation in jaxpr.eqns:
        yield equation
        for value in jax.tree.leaves(equation.params):
            if hasattr(inner := getattr(value, "jaxpr", value), "eqns"):
                yield from _equations(inner)


@pytest.mark.parametrize("method", ["pk", "sigma", "pk_no_wiggle"])
def test_products_are_at_full_precision_and_nothing_calls_the_host(emu, cosmo, method):
    function = jax.value_and_grad(lambda c: getattr(emu, method)(np.array([0.1, 1.0]), Z, c).sum())
    equations = list(_equations(jax.make_jaxpr(function)(cosmo).jaxpr))
    precisions = [e.params["precision"] for e in equations if e.primitive.name == "dot_general"]
    assert len(precisions) > 10
    on_cpu, elsewhere = jax.lax.DotAlgorithmPreset.F32_F32_F32, (jax.lax.Precision.HIGHEST,) * 2
    assert set(precisions) == {on_cpu if jax.default_backend() == "cpu" else elsewhere}
    assert not [e for e in equations if "callback" in e.primitive.name]


@pytest.mark.parametrize("options", [{}, {"N_eff": 2.5, "T_ncdm": 0.6}])
def test_strict_promotion(cosmo, options):
    cosmo = cosmo.replace(**options)
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        assert np.all(jax.jit(PkEmulator(SHIPPED).pk)(K, Z, cosmo) > 0)


@pytest.mark.filterwarnings("error")
def test_a_short_traced_vector_warns_of_nothing(emu, cosmo):
    with jax.numpy_dtype_promotion("strict"):
        found = jax.jit(lambda p: emu.pk(K, Z, p))(cosmo.to_vector()[:8])
    np.testing.assert_allclose(found, emu.pk(K, Z, cosmo), rtol=1e-5)


def test_units_of_mpc(emu, cosmo):
    expected = emu.pk(K, Z, cosmo) / cosmo.h**3
    np.testing.assert_allclose(emu.pk(K * cosmo.h, Z, cosmo, h_units=False), expected, rtol=1e-5)
    with pytest.raises(ValueError, match=r"k = 250 is outside .* 202.08 1/Mpc"):
        emu.pk(250, 0, cosmo, h_units=False)
    assert np.isnan(jax.jit(lambda c: emu.pk(250.0, 0.0, c, h_units=False))(cosmo))


def test_extrapolation_is_opt_in_and_has_the_asymptotic_slopes(emu, cosmo):
    k = np.array([1e-7, 1e-6, 0.99999e-4, 1e-4, 300, 300.001, 1e4, 1e5])
    with pytest.raises(ValueError, match="k = "):
        emu.pk(k, 0, cosmo)
    ln_power = np.log(emu.pk(k, 0, cosmo, extrapolate=True))
    slopes = np.diff(ln_power)[[0, -1]] / np.log(10)
    assert slopes[0] == pytest.approx(cosmo.n_s, abs=1e-4)
    assert 0.1 < slopes[1] - (cosmo.n_s - 4) < 0.15  # 2 / ln(k / k_eq)
    np.testing.assert_allclose(ln_power[[2, 5]], ln_power[[3, 4]], atol=1e-4)


def test_it_can_be_sent_to_another_process(emu, cosmo):
    assert pickle.loads(pickle.dumps(emu)).pk(0.1, 0, pickle.loads(pickle.dumps(cosmo))) == emu.pk(
        0.1, 0, cosmo
    )


def test_use_needs_only_numpy_and_jax_and_changes_no_setting(run_script):
    script = """
import sys, jax
before = dict(jax.config.values)
from emu_pk import *
PkEmulator().pk(0.1, 0, PLANCK_2018)
assert before.items() <= jax.config.values.items()
assert not {"classy", "pytest", "matplotlib", "tqdm"} & set(sys.modules)
"""
    assert run_script(script) == ""


def test_the_weights_are_under_a_megabyte():
    assert SHIPPED.stat().st_size < 1e6
