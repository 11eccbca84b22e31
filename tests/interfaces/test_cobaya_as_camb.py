"""Beside Cobaya's own `camb` theory, on the same input but for the theory's name."""

from pathlib import Path

import numpy as np
import pytest
from cobaya import LoggedError, get_model, run
from cobaya.cosmo_input import create_input
from cobaya.likelihoods.bao.generic import generic
from cobaya.likelihoods.des_y1.shear import shear as shear_only
from cobaya.likelihoods.sn.pantheon import Pantheon
from cobaya.yaml import yaml_load_file

THEORY = "emu_pk.interfaces.cobaya.EmuPk"
PRECISE = {"AccuracyBoost": 1.5, "lAccuracyBoost": 2, "k_per_logint": 30}
DENSITIES = {"ombh2": 0.0224, "omch2": 0.12}
SAMPLED_H0 = {"H0": {"prior": {"min": 60, "max": 80}}}
SUPERNOVA_COLUMNS = (
    "#name zcmb zhel dz mb dmb x1 dx1 color dcolor 3rdvar d3rdvar cov_m_s cov_m_c cov_s_c"
)
Z = [0.0, 0.3, 0.6, 1.0, 1.5]


def flat(needs):
    return {"flat": {"external": lambda _self: 0.0, "requires": needs}}


def both(info, settings, backend="numpy"):
    """Ours, then CAMB."""
    theories = {THEORY: {"backend": backend}, "camb": {}}
    return [
        get_model(info | {"theory": {name: options | {"extra_args": dict(settings)}}, "debug": 40})
        for name, options in theories.items()
    ]


def assert_same_derived(models, point, rtol, **looser):
    ours, theirs = (model.logposterior(point, as_dict=True)["derived"] for model in models)
    for name, value in theirs.items():
        assert ours[name] == pytest.approx(value, rel=looser.get(name, rtol)), name


def test_a_users_file_needs_only_the_theorys_name_changed():
    info = yaml_load_file(str(Path(__file__).parents[1] / "data" / "inputs" / "camb_names.yaml"))
    models = both(info, info["theory"]["camb"]["extra_args"], "jax")
    assert_same_derived(models, [68, 0.0224, 0.13], 1e-4, sigma8=5e-4, zdrag=2e-4)


@pytest.mark.parametrize(
    ("params", "settings"),
    [
        ({}, {}),
        ({"mnu": 0.3, "nnu": 2.5, "TCMB": 2.72}, {"num_massive_neutrinos": 3}),
        ({"mnu": 0.2, "omk": -0.03}, {"num_massive_neutrinos": 2, "standard_neutrino_neff": 3.046}),
        ({"mnu": 0.06}, {"neutrino_hierarchy": "normal"}),
        ({"mnu": 0.08, "tau": 0.07}, {"neutrino_hierarchy": "normal"}),
        ({"mnu": 0.05}, {"neutrino_hierarchy": "inverted"}),
        (
            {"mnu": 0.15, "w": -0.8, "wa": -0.6},
            {"neutrino_hierarchy": 2, "dark_energy_model": "ppf"},
        ),
        ({"mnu": 0, "nnu": 4}, {"bbn_predictor": "PArthENoPE_880.2_standard.dat"}),
    ],
)
def test_the_background_has_cambs_meanings_and_defaults(params, settings):
    names = "omegam omegal omeganu omnuh2 YHe YpBBN DH zrei age rdrag zdrag zstar rstar thetastar"
    derived = dict.fromkeys(f"{names} DAstar zeq keq thetaeq thetarseq N_eff".split())
    by_redshift = [
        "Hubble",
        "angular_diameter_distance",
        "Omega_b",
        "Omega_cdm",
        "Omega_nu_massive",
    ]
    z, pairs = [0.0, 2.0, 30.0, 900.0], [(0.3, 1.0), (0.5, 2.0), (2.0, 0.5)]
    needs = {name: {"z": z} for name in by_redshift}
    needs["angular_diameter_distance_2"] = {"z_pairs": pairs}
    info = {"likelihood": flat(needs), "params": DENSITIES | SAMPLED_H0 | params | derived}
    models = both(info, settings)
    assert_same_derived(models, [68.0], 1.5e-4, DH=5e-4, zdrag=3e-4)
    for name, at in (
        dict.fromkeys(by_redshift, z) | {"angular_diameter_distance_2": pairs}
    ).items():
        ours, theirs = (getattr(model.provider, f"get_{name}")(at) for model in models)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-12, err_msg=name)


@pytest.mark.parametrize(("angle", "backend"), [("cosmomc_theta", "jax"), ("thetastar", "numpy")])
def test_an_angle_stands_for_h0_and_bao_need_no_amplitude(angle, backend):
    params = DENSITIES | {angle: {"prior": {"min": 0.005, "max": 0.1}}, "H0": None}
    info = {"likelihood": flat({"rdrag": None}), "params": params}
    models = both(info, {"theta_H0_range": [55, 100]}, backend)
    assert_same_derived(models, [0.0105], 1.5e-4)
    assert [model.logpost([x]) for model in models for x in (0.0098, 0.02)] == [-np.inf] * 4


def test_a_fluid_cannot_cross_minus_one():
    params = DENSITIES | {"H0": 68, "w": -0.9, "wa": {"prior": {"min": -1, "max": 0.5}}}
    for model in both({"likelihood": flat({"rdrag": None}), "params": params}, {}):
        assert [np.isfinite(model.logpost([wa])) for wa in (-0.05, -0.5)] == [True, False]


@pytest.mark.parametrize("version", ["mead2020_feedback", "takahashi"])
def test_spectra_from_sigma8(version):
    pairs = [("delta_tot", "delta_tot"), ("delta_nonu", "delta_nonu")]
    needs = {"Pk_grid": {"z": Z, "k_max": 30, "nonlinear": [True, False], "vars_pairs": pairs}}
    needs |= {"fsigma8": {"z": [0.45]}, "sigma8_z": {"z": [0.45]}}
    params = DENSITIES | SAMPLED_H0 | {"sigma8": 0.78, "mnu": 0.4, "As": None, "HMCode_logT_AGN": 8}
    settings = PRECISE | {"halofit_version": version, "num_massive_neutrinos": 3}
    ours, theirs = models = both({"likelihood": flat(needs), "params": params}, settings)
    assert_same_derived(models, [68.0], 5e-4)
    np.testing.assert_allclose(*(model.provider.get_Pk_grid()[1] for model in models))
    np.testing.assert_allclose(*(model.provider.get_fsigma8(0.45) for model in models), rtol=3e-4)
    for pair in pairs:
        for nonlinear, rtol in ((False, 1e-3), (True, 3e-3)):
            k, z, power = theirs.provider.get_Pk_grid(pair, nonlinear)
            kept = (k > 1e-3) & (k < 5)
            found = ours.theory[THEORY].get_Pk_interpolator(pair, nonlinear).P(z, k[kept])
            np.testing.assert_allclose(found, power[:, kept], rtol=rtol)


@pytest.fixture
def likelihoods(tmp_path, monkeypatch):
    """Cobaya's BAO, supernova, H0 and DES classes, on made-up data."""

    def write(name, text):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    def table(name, rows):
        np.savetxt(tmp_path / name, rows)
        return name

    bao = "0.5 13.3 DM_over_rs\n0.5 22.5 DH_over_rs\n0.5 0.46 f_sigma8\n1.5 26 DV_over_rs\n"
    stars = [
        f"s{i} {z} {z} 0 {m} 0.05{' 0' * 9}"
        for i, (z, m) in enumerate([(0.05, 17.4), (0.3, 21.6), (0.9, 24.5)])
    ]
    write("stars.txt", "\n".join([SUPERNOVA_COLUMNS, *stars]))
    z, angles = np.linspace(0.01, 2.2, 60), np.array([10.0, 30.0, 90.0])
    sources = np.column_stack([z, z, z, np.exp(-(((z - 0.8) / 0.25) ** 2)) / 0.443])
    shear = np.column_stack([[1] * 3, [1] * 3, [1, 2, 3], [1.3e-5, 5e-6, 1.6e-6]])
    write("cuts.txt", "#  type bin1 bin2 theta_min theta_max\nxip 1 1 1 200\n")
    des = f"""num_theta_bins = 3\nnum_z_bins = 1\nnum_gal_bins = 1\ndata_selection = cuts.txt
        intrinsic_alignment_model = DES1YR\ndata_types = xip xim gammat wtheta
        cov_file = {table("cov.txt", np.diag(np.tile((0.05 * shear[:, 3]) ** 2, 4)))}
        theta_bins_file = {table("angles.txt", angles)}
        nz_file = {table("nz.txt", sources)}\nnz_gal_file = nz.txt
    """ + "".join(
        f"measurements[{kind}] = {table('xi.txt', shear)}\n"
        for kind in ("xip", "xim", "gammat", "wtheta")
    )
    covariance = tmp_path / table("bao_cov.txt", np.diag([0.04, 0.2, 0.001, 0.3]))
    systematics = write("stars_cov.txt", "3\n" + "0.001\n" * 9)
    supernovae = "name = made_up\ndata_file = stars.txt\npecz = 0\nhas_mag_covmat = T\n"
    supernovae = write("sn.dataset", f"{supernovae}mag_covmat_file = {systematics}\n")
    options = {
        generic: {"measurements_file": write("bao.txt", bao), "cov_file": str(covariance)},
        Pantheon: {"dataset_file": supernovae},
        shear_only: {"dataset_file": write("des.dataset", des.replace("    ", "")), "l_max": 8000},
    }
    for each in options:
        monkeypatch.setattr(each, "install_options", {})  # or it asks for the real data
    named = {
        each.get_qualified_class_name(): given | {"path": str(tmp_path)}
        for each, given in options.items()
    }
    return named | {"H0.riess2020": None}


def test_cobayas_own_likelihoods(likelihoods):
    params = DENSITIES | SAMPLED_H0 | {"As": 2.1e-9, "ns": 0.965}
    models = both({"likelihood": likelihoods, "params": params}, {}, "jax")
    point = dict.fromkeys(models[0].parameterization.sampled_params(), 0.0) | {"H0": 69}
    ours, theirs = (model.loglikes(point, return_derived=False) for model in models)
    assert np.all(theirs < -0.05)
    np.testing.assert_allclose(ours, theirs, rtol=0.01, atol=0.01)


def test_scipys_minimiser_moves():
    def likelihood(_self):
        return -(((_self.provider.get_param("rdrag") - 150) / 0.1) ** 2)

    sampled = {"omch2": {"prior": {"min": 0.08, "max": 0.2}, "ref": 0.13, "proposal": 0.01}}
    _, sampler = run(
        {
            "theory": {THEORY: None},
            "likelihood": {"horizon": {"external": likelihood, "requires": "rdrag"}},
            "params": {"ombh2": 0.0224, "H0": 68, "rdrag": None} | sampled,
            "sampler": {"minimize": {"method": "scipy", "best_of": 1}},
            "debug": 40,
        }
    )
    assert sampler.products()["minimum"]["rdrag"] == pytest.approx(150, abs=0.01)


@pytest.mark.parametrize("code", ["camb", "classy"])
def test_the_input_that_cobayas_generator_writes(code):
    info = create_input(
        theory=code, primordial="SFSR_DESpriors", geometry="flat", hubble="H_DESpriors",
        matter="Omegab, Omegam", neutrinos="one_heavy_planck", dark_energy="de_w_wa",
        bbn="consistency", reionization="irrelevant",
    ) if code == "camb" else create_input(
        theory=code, primordial="SFSR", geometry="omegak", hubble="sound_horizon_last_scattering",
        matter="omegab_h2, omegac_h2", neutrinos="varying_mnu", dark_energy="de_w",
        bbn="consistency", reionization="std",
    )  # fmt: skip
    options = info["theory"].pop(code) | {"outside_domain": "reject", "backend": "numpy"}
    model = get_model(info | {"theory": {THEORY: options}, "likelihood": flat({"sigma8": None})})
    assert np.isfinite(model.logpost(model.prior.reference(random_state=np.random.default_rng(0))))


def test_one_message_lists_every_edit():
    settings = {"halofit_version": "mead2016", "nrunrun": 0.1, "lens_potential_accuracy": 1}
    needs = {"Cl": {"tt": 2000}, "Pk_grid": {"z": Z, "k_max": 1}}
    params = DENSITIES | SAMPLED_H0 | {"meffsterile": {"prior": {"min": 0, "max": 1}}, "kd": None}
    with pytest.raises(LoggedError) as refusal:
        get_model(
            {
                "theory": {THEORY: {"extra_args": settings}},
                "likelihood": flat(needs),
                "params": params,
            }
        )
    for edit in ("no CMB", "mead2016", "nrunrun = 0.1", "varying meffsterile", "kd", "amplitude"):
        assert edit in str(refusal.value)
    assert "lens_potential" not in str(refusal.value)


def test_a_prior_on_feedback_that_would_be_cut_is_an_error():
    theory = {THEORY: {"extra_args": {"halofit_version": "mead2020_feedback"}}}
    params = DENSITIES | {"H0": 68, "As": 2e-9, "HMCode_logT_AGN": {"prior": {"min": 7, "max": 8}}}
    likelihood = flat({"Pk_grid": {"z": Z, "k_max": 1}})
    with pytest.raises(LoggedError, match=r"(29|30)\.\d% by log10T_AGN"):
        get_model({"theory": theory, "likelihood": likelihood, "params": params})


def test_names_that_suit_both_codes_are_no_guess():
    params = {"omegabh2": 0.0224, "omegach2": 0.12, "omeganu": None} | SAMPLED_H0
    info = {"likelihood": flat({"rdrag": None}), "params": params}
    with pytest.raises(LoggedError, match="stands_in_for"):
        get_model(info | {"theory": {THEORY: None}})
    for code, has_mass in (("camb", True), ("classy", False)):
        model = get_model(info | {"theory": {THEORY: {"stands_in_for": code, "backend": "numpy"}}})
        assert (model.logposterior([68.0]).derived[0] > 0) == has_mass
