import numpy as np
import pytest
from cobaya import LoggedError, get_model, run

from emu_pk.reference.inputs import LEVELS

THEORY = "emu_pk.interfaces.cobaya.EmuPk"
PHYSICS = {"N_ur": 2.0308, "N_ncdm": 1, "m_ncdm": 0.1, "z_reio": 7.6711}
PARAMS = {
    "omega_b": 0.0224,
    "omega_cdm": 0.12,
    "n_s": 0.96,
    "A_s": 2.1e-9,
    "H0": {"prior": {"min": 40, "max": 100}},
}
Z, RADII = [0.0, 0.5, 1.2], np.array([10.0, 20.0])
PAIRS = [("delta_tot", "delta_tot"), ("delta_nonu", "delta_nonu")]
BY_REDSHIFT = [
    "Hubble",
    "angular_diameter_distance",
    "comoving_radial_distance",
    "sigma8_z",
    "fsigma8",
]
DERIVED = ["rdrag", "sigma8", "Omega_m"]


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


def test_a_point_outside_the_domain_is_rejected():
    model = model_of({THEORY: {"extra_args": PHYSICS}}, {"rdrag": None})
    assert np.isfinite(model.logpost([70.0])) and model.logpost([95.0]) == -np.inf


@pytest.mark.parametrize(
    ("needs", "message"),
    [
        ({"Pk_grid": {"z": Z, "k_max": 1}}, "only the linear spectrum"),
        ({"sigma8_z": {"z": [6]}}, "z = 6 is outside"),
        ({"Cl": {"tt": 100}}, "Cl of flat is not provided"),
    ],
)
def test_what_it_cannot_give_is_an_error(needs, message):
    with pytest.raises(LoggedError, match=message):
        model_of({THEORY: None}, needs)


def test_other_physics_is_an_error_and_no_rejection():
    with pytest.raises(LoggedError, match="T_cmb"):
        model_of({THEORY: {"extra_args": PHYSICS | {"T_cmb": 2.8}}}, {"rdrag": None}).logpost(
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
