"""The six parameters that go by name only."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from emu_pk import RunningSpectrum, make_cosmology
from emu_pk.cosmology.parameters import OPTIONAL
from emu_pk.cosmology.standard import standard
from emu_pk.cosmology.vectors import as_floats
from emu_pk.reference.thermal import thermal_history

K = np.geomspace(1e-3, 100, 30)
MOVED = {"N_eff": 4.0, "T_ncdm": 0.65, "YHe": 0.27, "z_reio": 15.0, "T_cmb": 2.74, "alpha_s": 0.02}


def test_left_out_they_are_no_leaves(cosmo):
    assert [getattr(cosmo, name) for name in OPTIONAL] == [None] * 6 and "N_eff" not in repr(cosmo)
    assert len(jax.tree.leaves(cosmo)) == 11
    assert len(jax.tree.leaves(cosmo.replace(N_eff=3))) == 12
    assert cosmo.replace(N_eff=3).replace(N_eff=None) == cosmo
    assert pickle.loads(pickle.dumps(moved := cosmo.replace(**MOVED))) == moved


def test_a_vector_has_no_place_for_them(emu, cosmo):
    with pytest.raises(ValueError, match="no place for YHe"):
        cosmo.replace(YHe=0.25).to_vector()
    with pytest.raises(ValueError, match="length 16"):
        emu.pk(K, 0, np.ones(16))
    with pytest.raises(ValueError, match="length 17"):
        emu.pk_batch(K, 0, np.ones((2, 17)))


@pytest.mark.parametrize("name", OPTIONAL)
def test_the_standard_value_changes_nothing_and_another_does(on_numpy, cosmo, name):
    def results(c):
        return np.hstack([*on_numpy.pk(K, [0, 100], c), on_numpy.sigma8(0, c), on_numpy.r_drag(c)])

    usual = float(standard(as_floats(cosmo), name))
    np.testing.assert_allclose(results(cosmo.replace(**{name: usual})), results(cosmo), rtol=1e-11)
    assert np.abs(results(cosmo.replace(**{name: MOVED[name]})) / results(cosmo) - 1).max() > 5e-4


def test_every_way_of_calling_agrees(emu, on_numpy, cosmo):
    moved = cosmo.replace(**MOVED)
    expected = on_numpy.pk(K, [0.5, 30], moved)
    columns = moved.replace(N_eff=np.array([4.0, 3.0]))
    for found in (
        emu.pk(K, [0.5, 30], vars(moved)),
        jax.jit(emu.pk)(K, np.array([0.5, 30]), moved),
        jax.vmap(lambda n: emu.pk(K, [0.5, 30], moved.replace(N_eff=n)))(columns.N_eff)[0],
        emu.pk_batch(K, [0.5, 30], columns)[0],
        on_numpy.pk_batch(K, [0.5, 30], columns)[0],
        emu.pk(np.stack([K, K]), np.array([[0.5], [30]]), moved, paired=True),
    ):
        np.testing.assert_allclose(found, expected, rtol=3e-5)
    scaled = on_numpy.with_sigma8(0.7, columns)
    assert on_numpy.sigma8(0, moved.replace(ln10A_s=scaled.ln10A_s[0])) == pytest.approx(0.7)


def test_what_is_left_out_follows_what_is_differentiated(emu, on_numpy, cosmo):
    """Helium follows `N_eff`, and below 3.04 so does the neutrinos' temperature."""
    low = cosmo.replace(N_eff=2.5, sum_mnu=0.3)
    gradient = jax.grad(lambda c: jnp.log(emu.pk(0.2, 0.0, c)))(low)
    ahead, behind = (on_numpy.pk(0.2, 0, low.replace(N_eff=2.5 + x)) for x in (1e-4, -1e-4))
    assert gradient.N_eff == pytest.approx(np.log(ahead / behind) / 2e-4, rel=1e-3)
    assert gradient.YHe is None


@pytest.mark.parametrize("method", ["pk", "pk_no_wiggle", "sigma"])
def test_the_running_is_that_of_a_running_spectrum(on_numpy, cosmo, method):
    call, x = getattr(on_numpy, method), np.array([0.06, 0.3, 20.0])
    spectrum = RunningSpectrum(ln10A_s=cosmo.ln10A_s, n_s=cosmo.n_s, alpha_s=0.04)
    expected = call(x, 1.0, cosmo, primordial=spectrum)
    np.testing.assert_allclose(call(x, 1.0, cosmo.replace(alpha_s=0.04)), expected, rtol=1e-9)
    replaced = call(x, 1.0, cosmo.replace(alpha_s=-0.3), primordial=spectrum)
    np.testing.assert_allclose(replaced, expected, rtol=1e-9)


def test_a_running_that_makes_sigma_diverge_is_refused(emu, cosmo):
    steep = cosmo.replace(alpha_s=0.5)
    with pytest.raises(ValueError, match=r"alpha_s = 0\.5, the integral over k diverges"):
        emu.sigma8(0, steep)
    assert np.isnan(jax.jit(emu.sigma8)(0.0, steep)) and emu.pk(0.1, 0, steep) > 0


@pytest.mark.parametrize(
    "changes", [{}, {"omega_b": 0.008, "N_eff": 1.0}, {"omega_b": 0.0328, "N_eff": 6.0}]
)
def test_helium_is_that_of_classs_table(cosmo, changes):
    p = as_floats(cosmo.replace(**changes))
    with thermal_history(p) as theirs:
        expected = theirs.get_current_derived_parameters(["YHe"])["YHe"]
    assert standard(p, "YHe") == pytest.approx(expected, abs=3e-5)


@pytest.mark.parametrize("z_reio", [3.1, 7.0, 29.0])
def test_the_optical_depth_gives_classs_redshift(cosmo, z_reio):
    cosmo = cosmo.replace(w0=-0.7, Omega_k=0.05, YHe=0.28)
    with thermal_history(as_floats(cosmo.replace(z_reio=z_reio))) as theirs:
        tau = theirs.get_current_derived_parameters(["tau_reio"])["tau_reio"]

    def redshift(tau):
        return make_cosmology(**vars(cosmo), tau_reio=tau).z_reio

    np.testing.assert_allclose(redshift(np.array([tau, tau])), z_reio, atol=0.006)
    slope = (redshift(tau + 1e-5) - redshift(tau - 1e-5)) / 2e-5
    assert jax.jit(jax.grad(redshift))(tau) == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("tau", [-0.1, 0.005, 0.8, np.nan])
def test_an_optical_depth_out_of_range_is_named(cosmo, tau):
    with pytest.raises(ValueError, match=f"tau_reio = {tau} means z_reio"):
        make_cosmology(**vars(cosmo), tau_reio=tau)
    with pytest.raises(TypeError, match="not z_reio and tau_reio"):
        make_cosmology(**vars(cosmo.replace(z_reio=8)), tau_reio=0.05)
