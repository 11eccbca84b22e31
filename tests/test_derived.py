"""Their accuracy against CLASS is claimed in accuracy_tests. These are the rest."""

import jax
import numpy as np
import pytest


def test_no_wiggle_keeps_the_broadband_and_loses_the_wiggles(emu, cosmo):
    k = np.geomspace(1e-4, 300, 3000)
    power, smooth = np.log(emu.pk(k, 1, cosmo)), np.log(emu.pk_no_wiggle(k, 1, cosmo))
    wiggles, acoustic = power - smooth, (k > 0.05) & (k < 0.3)
    assert 0.04 < np.abs(wiggles[acoustic]).max() < 0.09
    assert abs(wiggles[acoustic].mean()) < 0.005
    assert np.abs(wiggles[(k < 1e-3) | (k > 5)]).max() < 1e-5
    bends = [np.abs(np.diff(curve[acoustic][::10], 2)).mean() for curve in (power, smooth)]
    assert bends[1] < 0.2 * bends[0]


def test_radii_in_mpc(emu, cosmo):
    assert emu.sigma(8 / cosmo.h, 0, cosmo, h_units=False) == pytest.approx(
        float(emu.sigma8(0, cosmo)), rel=1e-6
    )
    with pytest.raises(ValueError, match=r"R = 200 is outside 0.05 to 100 Mpc/h"):
        emu.sigma(200, 0, cosmo)


@pytest.mark.parametrize("name", ["fsigma8", "angular_diameter_distance"])
def test_derivatives_are_finite_at_z_0_and_nan_outside(emu, cosmo, name):
    slopes = jax.jit(jax.jacrev(getattr(emu, name), 1))(np.array([0.0, -1.0]), cosmo.to_vector())
    assert np.all(np.isfinite(slopes[0])) and np.all(np.isnan(slopes[1, 5:]))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("sigma_slope", (8.0, 0.5)),
        ("correlation", (50.0, 0.5)),
        ("pk_no_wiggle", (0.1, 0.5)),
        ("growth_rate", (0.1, 0.5)),
        ("comoving_distance", (0.5,)),
        ("r_drag", ()),
    ],
)
def test_reverse_mode_agrees_with_forward_mode(emu, cosmo, name, arguments):
    def quantity(params):
        return getattr(emu, name)(*arguments, params)

    forward, reverse = (jax.jit(d(quantity))(cosmo.to_vector()) for d in (jax.jacfwd, jax.grad))
    np.testing.assert_allclose(reverse, forward, atol=1e-3 * np.abs(forward).max())


@pytest.mark.parametrize("changes", [{"w0": -0.5, "wa": 0.3}, {"w0": -0.5, "wa": 0.49}])
def test_no_wiggle_keeps_what_dark_energy_does_below_the_bao(emu, cosmo, changes):
    k, early = np.geomspace(1e-3, 0.014, 30), cosmo.replace(**changes)
    wiggles = emu.pk(k, 0, early) / emu.pk_no_wiggle(k, 0, early) - 1
    assert np.abs(wiggles[k < 0.007]).max() < 1e-4 and np.abs(wiggles).max() < 3e-3


@pytest.mark.parametrize("name", ["sigma", "sigma_slope", "correlation"])
@pytest.mark.parametrize("n_s", [-3.0, 5.0])
def test_an_integral_that_diverges_is_refused(emu, cosmo, name, n_s):
    with pytest.raises(ValueError, match=f"n_s = {n_s:g}, the integral over k diverges"):
        getattr(emu, name)(8.0, 0, cosmo.replace(n_s=n_s))
    assert np.isnan(jax.jit(getattr(emu, name))(8.0, 0, cosmo.replace(n_s=n_s)))
