import logging

import numpy as np
import pytest
from cobaya import LoggedError, get_model, run

from emu_pk.reference.inputs import LEVELS

THEORY = "emu_pk.interfaces.cobaya.EmuPk"
PHYSICS = {"N_ur": 2.0328, "N_ncdm": 1, "m_ncdm": 0.1, "tau_reio": 0.06, "T_cmb": 2.725}
PARAMS = {
    "omega_b": 0.0224,
    "omega_cdm": 0.12,
    "n_s": 0.96,
    "A_s": 2.1e-9,
    "H0": {"prior": {"min": 55, "max": 85}},
}
Z, RADII = [0.0, 0.5, 1.2], np.array([10.0, 20.0])
PAIRS = [("delta_tot", "delta_tot"), ("delta_nonu", "delta_nonu")]
BY_REDSHIFT = [
    "Hubble",
    "angular_diameter_distance",
    "comoving_radial_distance",
    "sigma8_z",
    "fsigma8",
    "Omega_nu_massive",
]
DERIVED = ["rdrag", "sigma8", "Omega_m", "age", "YHe", "z_reio", "z_rec", "Neff", "m_ncdm_tot"]
DERIVED += ["Omega_Lambda", "theta_s_100"]


def model_of(theory, needs, params=PARAMS):
    likelihood = {"flat": {"external": lambda _self: 0.0, "requires": needs}}
    return get_model({"theory": theory, "likelihood": likelihood, "params": params, "debug": 40})


def products(theory):
    needs = {name: {"z": Z} for name in BY_REDSHIFT} | {
        "Pk_interpolator": {"z": Z, "k_max": 1, "nonlinear": False, "vars_pairs": PAIRS},
        **dict.fromkeys(DERIVED),
        # Last, since Cobaya's classy fails on any requirement that follows this one.
        "sigma_R": {"z": Z, "R": RADII, "vars_pairs": PAIRS},
    }
    model = model_of(theory, needs)
    model.logposterior([68.0])
    provider = model.provider
    found = {name: getattr(provider, f"get_{name}")(Z[1:]) for name in BY_REDSHIFT}
    for pair in PAIRS:
        found[f"P {pair}"] = provider.get_Pk_interpolator(pair, nonlinear=False).P(
            [0.0, 0.8], np.geomspace(1e-3, 1, 50)
        )
        found[f"sigma {pair}"] = provider.get_sigma_R(pair)[2]
    return found | {name: provider.get_param(name) for name in DERIVED}


def test_it_stands_in_for_classy():
    ours = products({THEORY: {"extra_args": PHYSICS}})
    precise = LEVELS["converged"]["acoustic"] | {
        "k_per_decade_for_pk": 15,
        "k_per_decade_for_bao": 100,
        "sigma_k_per_decade": 400,
    }
    theirs = products({"classy": {"extra_args": PHYSICS | precise, "path": "global"}})
    for name, values in theirs.items():
        # classy's f sigma8 is a difference over 0.2 in z.
        np.testing.assert_allclose(
            ours[name], values, rtol=3e-3 if name == "fsigma8" else 4e-4, err_msg=name
        )


@pytest.mark.parametrize(
    ("needs", "message"),
    [
        ({"Pk_grid": {"z": Z, "k_max": 1, "vars_pairs": ["Weyl"] * 2}}, "not Weyl with Weyl"),
        ({"sigma8_z": {"z": [201]}}, "z = 201 is outside"),
        ({"Cl": {"tt": 100}}, "no CMB spectra"),
    ],
)
def test_what_it_cannot_give_is_an_error(needs, message):
    with pytest.raises(LoggedError, match=message):
        model_of({THEORY: None}, needs)


def test_other_physics_is_an_error_and_no_rejection():
    with pytest.raises(LoggedError, match="k_pivot"):
        model_of({THEORY: {"extra_args": PHYSICS | {"k_pivot": 0.002}}}, {"rdrag": None}).logpost(
            [70.0]
        )


def test_a_short_chain(emu):
    truth = float(emu.sigma8(0, [0.0224, 0.12, 0.7, 0.96, np.log(21), 0.06, -1, 0]))

    def likelihood(_self):
        return -(((_self.provider.get_sigma8_z(0)[0] - truth) / 0.002) ** 2) / 2

    _, sampler = run(
        {
            "theory": {THEORY: None},
            "likelihood": {
                "clustering": {"external": likelihood, "requires": {"sigma8_z": {"z": [0]}}}
            },
            "params": PARAMS | {"sum_mnu": 0.06, "H0": PARAMS["H0"] | {"ref": 68, "proposal": 1}},
            "sampler": {"mcmc": {"max_samples": 400, "seed": 1}},
            "debug": 40,
        }
    )
    assert sampler.products()["sample"].mean()[0] == pytest.approx(70, abs=0.3)


FIXED = PARAMS | {"H0": 70.0}
VECTOR = np.array([0.0224, 0.12, 0.7, 0.96, np.log(21), 0, -1, 0, 0, 1 / 3, 1 / 3])


def uniform(low, high, **more):
    return {"prior": {"min": low, "max": high}, **more}


@pytest.mark.parametrize("backend", ["jax", "numpy"])
@pytest.mark.parametrize(
    "asked", [([1 / 3], [0.333333]), (np.linspace(0, 1, 11), [0.3])], ids=["close", "rounding"]
)
def test_likelihoods_that_ask_for_nearly_the_same_redshift(on_numpy, asked, backend):
    def likelihood(z):
        needs = {"Pk_interpolator": {"z": z, "k_max": 1, "nonlinear": False}, "sigma8_z": {"z": z}}
        return {
            "external": lambda _self: (
                _self.provider.get_Pk_interpolator(nonlinear=False).P(0.3, 0.1)
                + _self.provider.get_sigma8_z(z).sum()
            ),
            "requires": needs,
        }

    likelihoods = dict(zip("ab", map(likelihood, asked), strict=True))
    model = get_model(
        {"theory": {THEORY: {"backend": backend}}, "likelihood": likelihoods, "params": FIXED}
    )
    assert np.isfinite(model.logpost({}))
    k, z = np.geomspace(1e-3, 1, 40), np.linspace(0, 1, 41)
    found = model.provider.get_Pk_interpolator(nonlinear=False).P(z, k)
    np.testing.assert_allclose(found, on_numpy.pk(k, z, VECTOR, h_units=False), rtol=2e-5)


def test_a_parameter_that_a_likelihood_requires_still_reaches_the_theory(on_numpy):
    needs = {"Omega_k": None, "angular_diameter_distance": {"z": [1.0]}}
    model = model_of({THEORY: None}, needs, FIXED | {"Omega_k": uniform(-0.1, 0.1)})
    model.logpost([0.08])
    curved = on_numpy.angular_diameter_distance(1.0, np.where(np.arange(11) == 8, 0.08, VECTOR))
    assert model.provider.get_angular_diameter_distance(1.0) == pytest.approx([curved])
    model = model_of({THEORY: None}, {"N_eff": None, "rdrag": None}, FIXED | {"N_eff": 4})
    model.logpost({})
    assert model.provider.get_param("rdrag") < 0.98 * on_numpy.r_drag(VECTOR)


def test_a_parameter_that_only_feeds_another_is_not_given_twice():
    params = {name: value for name, value in FIXED.items() if name != "A_s"}
    params |= {"logA": uniform(2, 4), "A_s": {"value": lambda logA: 1e-10 * np.exp(logA)}}
    model = model_of({THEORY: None}, {"logA": None, "sigma8": None}, params)
    assert np.isfinite(model.logpost([3.0]))


@pytest.mark.parametrize("more", [{}, {"rdrag": None}], ids=["nothing requested", "with a product"])
def test_the_bundled_hubble_likelihood(more):
    model = get_model(
        {"theory": {THEORY: None}, "likelihood": {"H0.riess2020": None}, "params": PARAMS | more}
    )
    assert model.loglike([70.6], return_derived=False) == pytest.approx(-2)


HEAVY = FIXED | {"sum_mnu": uniform(0, 5)}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (HEAVY, r"(?s)(79|80)\.\d% of the prior on sum_mnu .* by sum_mnu \(covered from 0 to 1\)"),
        (PARAMS | {"H0": uniform(20, 100)}, r"(?s)on H0 .* by h \(covered from 0\.4 to 1\)"),
        (FIXED | {"m": uniform(0, 1, drop=True), "sum_mnu": "lambda m: 3 * m"}, "prior on m is"),
        (FIXED | {"w0": uniform(0, 0.1), "wa": -0.11}, "conditions that join dark energy"),
        (FIXED | {"tau_reio": uniform(0.01, 0.8)}, "by tau_reio"),
    ],
)
def test_a_prior_that_the_domain_would_cut_is_an_error(params, message):
    with pytest.raises(LoggedError, match=message):
        model_of({THEORY: None}, {"sigma8": None}, params)


def test_bao_alone_has_the_backgrounds_domain():
    params = HEAVY | {"H0": uniform(20, 100), "omega_cdm": uniform(0.001, 0.99)}
    model = model_of({THEORY: None}, {"rdrag": None, "Hubble": {"z": [0.5]}}, params)
    assert np.isfinite(model.logpost({"omega_cdm": 0.95, "H0": 25, "sum_mnu": 4}))


def test_a_range_in_mpc_that_this_h_cannot_reach_is_rejected():
    params = FIXED | {"H0": uniform(40, 100), "omega_cdm": 0.1}
    needs = {
        "sigma_R": {"z": [0], "R": [110.0]},
        "Pk_grid": {"z": [0], "k_max": 140, "nonlinear": False},
    }
    model = model_of({THEORY: None}, needs, params)
    assert [np.isfinite(model.logpost([x])) for x in (45, 70, 95)] == [False, True, False]


@pytest.mark.parametrize(
    ("params", "extra_args", "prior"),
    [
        (FIXED | {"w0": uniform(-3, 1), "wa": uniform(-3, 2)}, {}, {}),  # DESI's
        (FIXED | {"sum_mnu": uniform(0, 0.3)}, {"neutrinos": "inverted"}, {}),
        (FIXED | {"sum_mnu": uniform(-0.3, 0.3)}, {}, {}),
        (HEAVY, {}, {"light": "lambda sum_mnu: 0 if sum_mnu < 0.5 else -np.inf"}),
    ],
)
def test_what_is_unphysical_or_excluded_does_not_count(params, extra_args, prior):
    info = {"theory": {THEORY: {"extra_args": extra_args}}, "likelihood": {"one": None}}
    model = get_model(info | {"params": params | {"sigma8": None}, "prior": prior})
    assert model.theory[THEORY].outside_domain == "error"


def test_on_request_points_outside_are_rejected_and_counted(caplog):
    with model_of({THEORY: {"outside_domain": "reject"}}, {"sigma8": None}, HEAVY) as model:
        caplog.set_level(logging.INFO)
        kept = [np.isfinite(model.logpost([mass])) for mass in (0.1, 1.5, 2.0, 0.5, 3.0)]
    assert kept == [True, False, False, True, False]
    assert "Rejected 1 of 2 points" in caplog.text and "sum_mnu = 1.5 is outside" in caplog.text
    assert "Rejected 3 of 5 points" in caplog.text


def test_a_tilt_at_which_sigma8_diverges_is_rejected():
    model = model_of({THEORY: None}, {"sigma8": None}, FIXED | {"n_s": uniform(0, 5)})
    assert np.isfinite(model.logpost([1.0])) and model.logpost([4.9]) == -np.inf


def test_classys_angle_stands_for_h0():
    params = {name: value for name, value in PARAMS.items() if name != "H0"}
    params |= {"theta_s_100": uniform(1.0, 1.08), "H0": None, "tau_reio": None}
    physics = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0308, "z_reio": 9}
    ours, theirs = (
        model_of(theory, {"rdrag": None}, params).logposterior([1.05]).derived
        for theory in ({THEORY: {"extra_args": physics}}, {"classy": {"extra_args": physics}})
    )
    assert ours[0] == pytest.approx(theirs[0], rel=1e-4)
    assert ours[1] == pytest.approx(theirs[1], rel=2e-3)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {}),
        ({"non linear": "halofit"}, {"model": "halofit"}),
        ({"hmcode_version": "2020_baryonic_feedback", "log10T_heat_hmcode": 8}, {"log10T_AGN": 8}),
    ],
)
def test_a_user_of_classy_is_told_whose_nonlinear_model_it_is(on_numpy, caplog, settings, options):
    theory = {THEORY: {"extra_args": settings | {"l_max_ur": 50}, "backend": "numpy"}}
    likelihood = {"external": lambda _self: 0.0, "requires": {"Pk_grid": {"z": Z, "k_max": 5}}}
    caplog.set_level(logging.INFO)
    model = get_model({"theory": theory, "likelihood": {"flat": likelihood}, "params": PARAMS})
    model.add_requirements({"rdrag": None})
    model.logpost([70.0])
    k, z, power = model.provider.get_Pk_grid()
    expected = on_numpy.pk_nonlinear(k, z, VECTOR, h_units=False, **options)
    np.testing.assert_allclose(power, expected, rtol=1e-9)
    assert caplog.text.count("This is CAMB's") == caplog.text.count("l_max_ur") == 1
