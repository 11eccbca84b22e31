import dataclasses

import jax
import numpy as np
import pytest

from emu_pk import PLANCK_2018, Cosmology, make_cosmology
from emu_pk.cosmology.parameters import NAMES, OPTIONAL


def test_it_is_immutable_keyword_only_and_in_vector_order(cosmo):
    for name in ("h", "neutrinos", "H0"):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(cosmo, name, 0.7)
    with pytest.raises(TypeError):
        Cosmology(0.022, 0.12, 0.7, 0.96, 3.0, 0.06)
    assert tuple(field.name for field in dataclasses.fields(cosmo)) == NAMES + OPTIONAL
    assert jax.tree.leaves(cosmo) == list(cosmo.to_vector())
    assert dataclasses.replace(cosmo, h=0.7) == cosmo.replace(h=0.7) != cosmo


def test_inputs_as_people_have_them(emu):
    cosmo = make_cosmology(H0=67, Omega_b=0.05, Omega_m=0.32, n_s=0.96, sigma8=0.8, sum_mnu=0.3)
    assert (cosmo.h, cosmo.omega_b) == pytest.approx((0.67, 0.05 * 0.67**2))
    assert emu.Omega_m(0, cosmo) == pytest.approx(0.32, rel=1e-6)
    assert emu.sigma8(0, cosmo) == pytest.approx(0.8, rel=2e-6)


def test_the_conversions_are_differentiable():
    rest = {"h": 0.7, "omega_b": 0.022, "n_s": 0.96, "sum_mnu": 0.06}
    slopes = jax.jit(jax.jacfwd(lambda x: make_cosmology(sigma8=x[0], Omega_m=x[1], **rest)))(
        np.array([0.8, 0.3])
    )
    assert slopes.ln10A_s[0] == pytest.approx(2 / 0.8)
    assert slopes.omega_cdm[1] == pytest.approx(0.49)


def test_each_parameter_is_given_once():
    with pytest.raises(TypeError, match="not h and H0"):
        make_cosmology(**vars(PLANCK_2018), H0=67)
    with pytest.raises(ValueError, match=r"A_s = 2\.1 is outside"):
        make_cosmology(h=0.7, omega_b=0.022, omega_cdm=0.12, n_s=1, sum_mnu=0, A_s=2.1)


@pytest.mark.parametrize("h", [0.7, np.array([0.6, 0.7, 0.8])], ids=["one", "column"])
@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["plain", "jit"])
def test_sigma8_may_be_a_column(on_numpy, transform, h):
    wanted, rest = np.array([0.7, 0.8, 0.9]), {"omega_b": 0.022, "n_s": 1, "sum_mnu": 0.1}
    build = transform(lambda s, h: make_cosmology(sigma8=s, h=h, Omega_m=0.3, **rest))
    found = [on_numpy.sigma8(0, row) for row in build(wanted, h).to_vector()]
    np.testing.assert_allclose(found, wanted, rtol=1e-5)
