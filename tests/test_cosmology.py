import dataclasses

import jax
import numpy as np
import pytest

from emu_pk import PLANCK_2018, Cosmology, make_cosmology
from emu_pk.parameters import NAMES, Parameters


def test_it_is_immutable_keyword_only_and_in_vector_order(cosmo):
    with pytest.raises(dataclasses.FrozenInstanceError):
        cosmo.h = 0.7
    with pytest.raises(TypeError):
        Cosmology(0.022, 0.12, 0.7, 0.96, 3.0, 0.06)
    assert tuple(field.name for field in dataclasses.fields(cosmo)) == NAMES
    assert jax.tree.leaves(cosmo) == list(cosmo.to_vector())
    assert dataclasses.replace(cosmo, h=0.7) == cosmo.replace(h=0.7) != cosmo


@pytest.mark.parametrize("sum_mnu", [0.1, 0.25, 0.6])
@pytest.mark.parametrize(
    ("ordering", "splittings"),
    [("normal", (7.42e-5, 2.514e-3)), ("Inverted", (2.4228e-3, 2.497e-3))],
)
def test_orderings_have_the_measured_splittings(cosmo, ordering, splittings, sum_mnu):
    masses = np.array(Parameters(**vars(cosmo.replace(sum_mnu=sum_mnu, neutrinos=ordering))).masses)
    np.testing.assert_allclose(masses[1:] ** 2 - masses[0] ** 2, splittings, rtol=1e-9)


def test_an_impossible_ordering(emu, cosmo):
    with pytest.raises(ValueError, match=r"below 0\.0992 eV"):
        cosmo.replace(neutrinos="inverted")
    with pytest.raises(ValueError, match="nearest is 'normal'"):
        cosmo.replace(neutrinos="norml")
    inside = jax.vmap(lambda m: emu.contains(cosmo.replace(sum_mnu=m, neutrinos="normal")))
    assert inside(np.array([0.0, 0.01, 0.058, 0.059])).tolist() == [False, False, False, True]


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
