"""A `Cosmology` keeps its neutrino ordering, and what raises when concrete is NaN when traced."""

import copy
import dataclasses
import pickle
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from emu_pk import PLANCK_2018, Cosmology, PkEmulator, RunningSpectrum, make_cosmology

NORMAL = PLANCK_2018.replace(neutrinos="normal")
SIX = dict(list(vars(PLANCK_2018).items())[:6])


def masses(cosmo):
    return cosmo.sum_mnu * np.array([cosmo.nu_r1, cosmo.nu_r2, 1 - cosmo.nu_r1 - cosmo.nu_r2])


@pytest.mark.parametrize("sum_mnu", [0.1, 0.25, 0.6])
@pytest.mark.parametrize(
    ("ordering", "splittings"),
    [("normal", (7.42e-5, 2.514e-3)), ("Inverted", (2.4228e-3, 2.497e-3))],
)
def test_orderings_have_the_measured_splittings(cosmo, ordering, splittings, sum_mnu):
    found = masses(cosmo.replace(sum_mnu=0.2, neutrinos=ordering).replace(sum_mnu=sum_mnu))
    np.testing.assert_allclose(found[1:] ** 2 - found[0] ** 2, splittings, rtol=1e-9)


def test_an_impossible_ordering(emu, cosmo):
    with pytest.raises(ValueError, match=r"below 0\.0992 eV"):
        cosmo.replace(neutrinos="inverted")
    with pytest.raises(ValueError, match="nearest is 'normal'"):
        cosmo.replace(neutrinos="norml")
    assert not emu.contains(SIX | {"neutrinos": "inverted"})
    inside = jax.vmap(lambda m: emu.contains(cosmo.replace(sum_mnu=m, neutrinos="normal")))
    sums = np.linspace(-0.01, 0.07, 801)
    np.testing.assert_array_equal(inside(sums), sums > 0.05875)


@pytest.mark.parametrize(
    "rebuild",
    [
        lambda c: c.replace(h=0.7),
        lambda c: dataclasses.replace(c, h=0.7),
        lambda c: PkEmulator().with_sigma8(0.8, c),
        lambda c: make_cosmology(**SIX | {"neutrinos": "normal"}),
        lambda c: pickle.loads(pickle.dumps(c)),
        copy.deepcopy,
        jax.jit(lambda c: c),
    ],
)
def test_the_ordering_stays(rebuild):
    expected = masses(PLANCK_2018.replace(sum_mnu=0.3, neutrinos="normal"))
    np.testing.assert_allclose(masses(rebuild(NORMAL).replace(sum_mnu=0.3)), expected)


def test_it_stays_through_an_optimisers_step(emu):
    moved = jax.tree.map_with_path(lambda key, x: 0.3 if key[0].name == "sum_mnu" else x, NORMAL)
    expected = PLANCK_2018.replace(sum_mnu=0.3, neutrinos="normal")
    assert moved.nu_r1 == expected.nu_r1 and emu.sigma8(0, moved) == emu.sigma8(0, expected)


def test_it_is_let_go_on_request():
    for loose in (NORMAL.replace(neutrinos=None), NORMAL.replace(nu_r2=NORMAL.nu_r2)):
        assert loose.replace(sum_mnu=0.3).nu_r1 == NORMAL.nu_r1 and loose != NORMAL
    with pytest.raises(TypeError, match="not both"):
        NORMAL.replace(neutrinos="normal", nu_r1=0.2)


@pytest.mark.parametrize("form", [lambda c: c, Cosmology.to_vector], ids=["itself", "vector"])
def test_the_derivative_in_the_mass_holds_the_ordering(emu, form):
    def sigma8(mass):
        return emu.sigma8(0.0, PLANCK_2018.replace(sum_mnu=mass, neutrinos="normal"))

    with jax.enable_x64(True):
        expected = (sigma8(0.06 + 1e-7) - sigma8(0.06 - 1e-7)) / 2e-7
    gradient = jax.jit(jax.grad(lambda c: emu.sigma8(0.0, form(c))))(NORMAL)
    assert gradient.sum_mnu == pytest.approx(float(expected), rel=1e-3)
    assert gradient.nu_r1 == gradient.nu_r2 == 0
    np.testing.assert_array_equal(gradient.to_vector(), jax.tree.leaves(gradient))


EMU = PkEmulator()


def by_name(build, name, replaces=None, **more):
    kept = {key: value for key, value in SIX.items() if key != replaces}
    return lambda x: EMU.pk(0.1, 0.0, build(**kept | more | {name: x}))


def running(name):
    usual = {"ln10A_s": 3.0, "n_s": 1.0, "alpha_s": 0.0}
    return lambda x: EMU.pk(0.1, 0.0, NORMAL, primordial=RunningSpectrum(**usual | {name: x}))


# Each way of building parameters, as a function of one number, and the size of a usual one.
WAYS = {
    "normal": (by_name(Cosmology, "sum_mnu", neutrinos="normal"), 0.06),
    "inverted mapping": (by_name(dict, "sum_mnu", neutrinos="inverted"), 0.1),
    "replace": (lambda x: EMU.pk(0.1, 0.0, NORMAL.replace(sum_mnu=x)), 0.06),
    "to_vector": (lambda x: EMU.pk(0.1, 0.0, NORMAL.replace(sum_mnu=x).to_vector()), 0.06),
    "list": (lambda x: EMU.pk(0.1, 0.0, [0.022, 0.12, 0.7, x, 3.0, 0.06, -1, 0]), 3),
    "fraction": (by_name(Cosmology, "nu_r1"), 0.5),
    "ln10A_s": (by_name(Cosmology, "ln10A_s"), 3),
    "A_s": (by_name(make_cosmology, "A_s", "ln10A_s"), 2e-9),
    "H0": (by_name(make_cosmology, "H0", "h"), 70),
    "Omega_b": (by_name(make_cosmology, "Omega_b", "omega_b"), 0.05),
    "Omega_m": (by_name(make_cosmology, "Omega_m", "omega_cdm", neutrinos="normal"), 0.3),
    "sigma8": (by_name(make_cosmology, "sigma8", "ln10A_s"), 0.8),
    "with_sigma8": (lambda x: EMU.pk(0.1, 0.0, EMU.with_sigma8(0.8, NORMAL.replace(n_s=x))), 2),
    "running amplitude": (running("ln10A_s"), 3),
    "running tilt": (running("n_s"), 3),
    "primordial": (lambda x: EMU.pk(0.1, 0.0, NORMAL, primordial=lambda k: x + 0 * k), 2e-9),
}


@cache
def traced(way):
    return jax.jit(jax.value_and_grad(lambda x: jnp.log(WAYS[way][0](x))))


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(factor=st.integers(-50, 200).map(lambda n: (n + 0.37) / 100))
@example(factor=0.83)
@example(factor=1e9)
@example(factor=1e-9)
@example(factor=np.nan)
@example(factor=np.inf)
def test_what_raises_when_concrete_is_nan_when_traced(way, factor):
    function, usual = WAYS[way]
    value, slope = traced(way)(usual * factor)
    try:
        expected = np.log(function(usual * factor))
    except ValueError:
        assert np.isnan(value) and np.isnan(slope)
    else:
        assert value == pytest.approx(expected, abs=1e-4) and np.isfinite(slope)
