"""What the two domains hold."""

import jax
import numpy as np
import pytest
from scipy.integrate import quad

from emu_pk import make_cosmology
from emu_pk.cosmology.background import Background
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import as_floats, as_rows

Y3 = {"Omega_m": (0.1, 0.9), "Omega_b": (0.03, 0.07), "h": (0.55, 0.91), "w0": (-2, -1 / 3)}
PRIORS = {"Y3": Y3, "Y6": Y3 | {"Omega_m": (0.1, 0.6), "h": (0.58, 0.8)}}


@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_it_holds_the_prior_of_des(emu, prior):
    rng = np.random.default_rng(0)
    drawn = {
        n: rng.uniform(*ends, 50_000) for n, ends in (prior | {"sum_mnu": (0.06, 0.6)}).items()
    }
    rows = as_rows(make_cosmology(**drawn, n_s=0.97, A_s=2e-9))
    assert np.mean(emu.domain.contains(Parameters.of(rows))) >= 0.96


def test_no_stall_slips_between_the_guards_scale_factors(emu):
    """With little matter it comes early. The growth equation diverges there."""
    rng, count = np.random.default_rng(0), 100_000
    near, even = rng.random((4, count)) ** 3, rng.random((2, count))
    p = Parameters(
        0.008 + 0.02 * near[0], 0.02 + 0.05 * near[1], 1 - 0.3 * near[2], 1.0, 3.0, 0.0,
        w0=-3 + 4 * even[0], wa=-3 + 5 * even[1] ** 2, Omega_k=-0.15 + 0.08 * near[3],
    )  # fmt: skip
    inside, background = emu.domain.contains(p), Background(p)
    rates = [background.total(a) / (a * a * p.h) ** 2 for a in np.arange(0.1, 1, 0.005)]
    slowest = np.min(rates, axis=0)
    assert 0.17**2 < slowest[inside].min() < 0.21**2 and slowest.min() < 0


def test_the_background_has_a_larger_one(emu, cosmo):
    wild = cosmo.replace(omega_cdm=0.95, h=0.3, sum_mnu=4.0, Omega_k=0.25)
    assert emu.contains(wild, background=True) and not emu.contains(wild)
    for method in (emu.age, emu.r_drag, emu.z_star, emu.r_star, emu.theta_star):
        assert jax.jit(method)(wild) == pytest.approx(float(method(wild)), rel=1e-5)
    assert np.all(np.isfinite(jax.tree.leaves(jax.grad(emu.theta_star)(wild))))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"h": 0.19}, "h = 0.19 is outside 0.2 to 1"),
        ({"omega_b": 0.049}, "above both"),
        ({"omega_cdm": 0.001, "Omega_k": -0.3, "h": 1.0}, "no big bang"),
        ({"omega_cdm": 0.9, "h": 0.5, "w0": 0.9, "wa": -1.0}, "no big bang"),
    ],
)
def test_outside_that_one_is_refused_too(emu, cosmo, changes, message):
    with pytest.raises(ValueError, match=message):
        emu.hubble(1.0, cosmo.replace(**changes))
    assert np.isnan(jax.jit(emu.hubble)(1.0, cosmo.replace(**changes)))


def test_the_distance_is_right_up_to_the_edge_of_a_bounce(on_numpy, cosmo):
    inside, outside = 0.1, 0.001
    for _ in range(30):
        nearly = cosmo.replace(omega_cdm=(inside + outside) / 2, Omega_k=-0.3, h=0.9)
        if on_numpy.contains(nearly, background=True):
            inside, last = nearly.omega_cdm, nearly
        else:
            outside = nearly.omega_cdm
    total = Background(as_floats(last)).total
    expected = 2997.92458 * quad(lambda a: total(a) ** -0.5, 1 / 1101, 1, limit=200)[0]
    assert on_numpy.comoving_distance(1100, last) == pytest.approx(expected, rel=2e-5)
