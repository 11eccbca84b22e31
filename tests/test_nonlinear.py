"""The options, transformations and refusals of the non-linear spectrum."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from emu_pk import RunningSpectrum
from emu_pk.cosmology.standard import completed
from emu_pk.cosmology.vectors import as_floats
from emu_pk.training.approximate import LN_A, approximate

K, Z = np.geomspace(1e-4, 300, 24), np.array([0.0, 0.8, 2.6, 9.0, 200.0])
FEEDBACK, HALOFIT = {"log10T_AGN": 7.9}, {"model": "halofit"}
each_model = pytest.mark.parametrize("options", [{}, FEEDBACK, HALOFIT], ids=str)


@each_model
@pytest.mark.parametrize("field", ["m", "cb"])
def test_both_fields_take_the_same_boost(on_numpy, cosmo, options, field):
    np.testing.assert_allclose(
        on_numpy.pk_nonlinear(K, Z, cosmo, field=field, **options),
        on_numpy.boost(K, Z, cosmo, **options) * on_numpy.pk(K, Z, cosmo, field=field),
        rtol=1e-12,
    )


@each_model
def test_the_options_give_the_numbers_of_the_grid(on_numpy, cosmo, options):
    def power(*arguments, **more):
        return on_numpy.pk_nonlinear(*arguments, cosmo, **options, **more)

    grid, h = power(K, Z), cosmo.h
    np.testing.assert_allclose(power(K * h, Z, h_units=False), grid / h**3, rtol=1e-9)
    np.testing.assert_allclose(power(K, Z[:, None], paired=True), grid, rtol=1e-9)
    np.testing.assert_allclose(power(K[:5], Z, paired=True), np.diag(grid), rtol=1e-9)
    np.testing.assert_allclose(power(K, Z, extrapolate=True), grid, rtol=1e-9)
    np.testing.assert_allclose(power(K[9], Z[1]), grid[1, 9], rtol=1e-9)
    np.testing.assert_allclose(power(K, np.resize(Z, 2500))[-5:], grid, rtol=1e-9)
    np.testing.assert_allclose(
        on_numpy.boost(K * h, Z, cosmo, h_units=False, **options), grid / on_numpy.pk(K, Z, cosmo)
    )
    assert power(K, []).shape == (0, len(K)) and power([], Z).shape == (len(Z), 0)


@each_model
def test_past_the_domain_it_goes_on_with_its_slope(on_numpy, cosmo, options):
    k = [1e-8, 250, 300, 360, 1e5]
    boost = on_numpy.boost(k, 0, cosmo, extrapolate=True, **options)
    assert boost[0] == pytest.approx(1, abs=1e-4) and np.isfinite(boost[-1])
    assert boost[3] / boost[2] == pytest.approx(boost[2] / boost[1], rel=1e-2)


@pytest.mark.parametrize("model", ["hmcode2020", "halofit"])
def test_under_transformations_it_is_numpys_or_nan(emu, on_numpy, cosmo, model):
    def ln_power(x, emulator=emu):
        heat = None if model == "halofit" else x[-1]
        power = emulator.pk_nonlinear(K, Z, x[:-1], model=model, log10T_AGN=heat)
        return (jnp if emulator is emu else np).log(power)

    def summed(x):
        return (values := ln_power(x))[:3].sum(), values

    rows = np.tile([*cosmo.to_vector(), 7.9], (4, 1))
    rows[1, 3], rows[2, 4], rows[3, -1] = 1.5, 9.0, 8.4  # the tilt, sigma8 and the feedback
    (_, values), slopes = jax.jit(jax.vmap(jax.value_and_grad(summed, has_aux=True)))(rows)
    np.testing.assert_allclose(values[0], ln_power(rows[0], on_numpy), atol=3e-4)
    differences = [
        (ln_power(rows[0] + step, on_numpy) - ln_power(rows[0] - step, on_numpy))[:3].sum() / 2e-6
        for step in 1e-6 * np.eye(12)
    ]
    np.testing.assert_allclose(slopes[0], differences, rtol=3e-3, atol=5e-3)
    assert np.isnan(values[1]).all() and np.isnan(values[2, 0]).all()
    assert np.isnan(slopes[1:3, :9]).all()
    assert np.isnan(values[3]).all() == (model == "hmcode2020")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"model": "mead2020"}, "hmcode2020"),
        ({}, {"log10T_AGN": 8.4}, "log10T_AGN = 8.4 is outside 7.3 to 8.3"),
        ({}, {"log10T_AGN": np.nan}, "log10T_AGN = nan"),
        ({}, {"log10T_AGN": [7.6, 7.8]}, "one number"),
        ({}, FEEDBACK | HALOFIT, "Halofit has no feedback"),
        ({}, {"primordial": RunningSpectrum(ln10A_s=3, n_s=1, alpha_s=0)}, "alpha_s"),
        ({"n_s": 1.5}, {}, "n_s = 1.5 is outside 0.6 to 1.4, for a non-linear"),
        ({"alpha_s": 0.2}, {}, "alpha_s = 0.2"),
        ({"ln10A_s": 8.0}, {}, "at z = 0: sigma8"),
        ({"ln10A_s": 8.0}, HALOFIT, "at z = 0: sigma8"),
    ],
)
def test_bad_input_is_named(on_numpy, cosmo, changes, options, message):
    with pytest.raises(ValueError, match=message):
        on_numpy.pk_nonlinear(K, Z, cosmo.replace(**changes), **options)


def test_a_plain_jax_call_refuses_too(emu, cosmo):
    assert emu.boost(1.0, 0.0, cosmo, **HALOFIT) > 3
    with pytest.raises(ValueError, match="sigma8"):
        emu.boost(1.0, 0.0, cosmo.replace(ln10A_s=8.0), **HALOFIT)


@pytest.mark.parametrize("z_reio", [7.7, 14.0])
def test_the_heating_that_it_removes_is_the_teachers(on_numpy, cosmo, z_reio):
    """With so low an amplitude, halofit has no scale, and the boost is that removal alone."""
    p, k = cosmo.replace(ln10A_s=-4.0, z_reio=z_reio), np.array([60.0, 100.0])
    with jax.enable_x64(True):
        cold, heated = (approximate(completed(as_floats(p)), k, each)[0] for each in (False, True))
    removed = np.log(on_numpy.boost(k, np.expm1(-LN_A[-1]), p, **HALOFIT))
    np.testing.assert_allclose(removed, (cold - heated)[-1], rtol=0.04)
