"""In the real CosmoSIS, beside what its `camb` module would take from CAMB."""

import subprocess
import sys

import camb
import numpy as np
import pytest
from cosmosis import Inifile, LikelihoodPipeline, run_cosmosis

from emu_pk.interfaces.cli import main

COSMOLOGY, GROWTH = "cosmological_parameters", "growth_parameters"
VALUES = """
[cosmological_parameters]
omega_m = 0.2 0.31 0.45
h0 = 0.3 0.68 0.8
omega_b = 0.048
n_s = 0.96
sigma_8 = 0.8
mnu = 0.2
num_massive_neutrinos = 3
nnu = 3.046
omega_k = 0.01
w = -0.9
tau = 0.06
[halo_model_parameters]
logT_AGN = 7.9
"""
LIKELIHOOD = """
def setup(options):
    return {}

def execute(block, _):
    found = block["cosmological_parameters", "S_8"], block["cosmological_parameters", "hubble"]
    block["likelihoods", "made_up_like"] = -((found[0] - 0.8) / 0.01) ** 2 - (found[1] - 70) ** 2
    return 0
"""


@pytest.fixture(scope="module")
def module_file():
    command = [sys.executable, "-m", "emu_pk", "--cosmosis-file"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture
def ini(tmp_path, module_file):
    def with_options(values=VALUES, **options):
        (tmp_path / "values.ini").write_text(values)
        (tmp_path / "made_up.py").write_text(LIKELIHOOD)
        modules = "camb" if options.get("mode") == "background" else "camb made_up"
        sections = {
            "runtime": {"sampler": "emcee", "verbosity": "quiet"},
            "emcee": {"walkers": 8, "samples": 150, "nsteps": 75},
            "output": {"filename": tmp_path / "chain.txt"},
            "pipeline": {"modules": modules, "values": tmp_path / "values.ini"},
            "camb": {"file": module_file, "use_ppf_w": "T", "lmax": 2500} | options,
            "made_up": {"file": tmp_path / "made_up.py"},
        }
        return Inifile(
            None, override={(s, n): str(x) for s in sections for n, x in sections[s].items()}
        )

    return with_options


def test_it_writes_what_the_camb_module_does(ini):
    options = {"zmax": 2.0, "nz": 6, "kmax": 20.0, "kmax_extrapolate": 500.0, "nk": 90, "n_logz": 4}
    options |= {"halofit_version": "mead2020_feedback", "power_spectra": "delta_tot delta_nonu"}
    block = LikelihoodPipeline(ini(**options, backend="numpy")).run_parameters([0.31, 0.68])
    z, k, _ = block.get_grid("matter_power_lin", "z", "k_h", "p_k")
    np.testing.assert_allclose([*z, k[-1], len(k)], [*np.linspace(0, 2, 6), 500, 90])
    neutrinos = 0.2 * (3.046 / 3) ** 0.75 / 94.0641
    settings = camb.set_params(
        H0=68, ombh2=0.048 * 0.68**2, omch2=0.262 * 0.68**2 - neutrinos, omk=0.01, ns=0.96,
        As=block[COSMOLOGY, "A_s"], mnu=0.2, num_massive_neutrinos=3, nnu=3.046, w=-0.9, tau=0.06,
        dark_energy_model="ppf", halofit_version="mead2020_feedback", HMCode_logT_AGN=7.9,
        redshifts=z[::-1], kmax=30, k_per_logint=30, WantCls=False, nonlinear=True,
        AccuracyBoost=1.5, lAccuracyBoost=2,
    )  # fmt: skip
    theirs, kept = camb.get_results(settings), (k > 1e-3) & (k < 8)
    for section, variable in (("matter_power", "delta_tot"), ("cdm_baryon_power", "delta_nonu")):
        for kind, rtol in (("lin", 1e-3), ("nl", 3e-3)):
            power = theirs.get_matter_power_interpolator(kind == "nl", variable, variable)
            found = block.get_grid(f"{section}_{kind}", "z", "k_h", "p_k")[2]
            np.testing.assert_allclose(found[:, kept], power.P(z, k[kept]), rtol=rtol)

    far, transfer = block["distances", "z"], theirs.get_matter_transfer_data()
    rs_dv, rate, angular, warping = theirs.get_BAO(z[1:], settings).T
    sigma8, fsigma8 = theirs.get_sigma8()[::-1], theirs.get_fsigma8()[::-1]
    ln_transfer = [np.log(transfer.transfer_z(name, -1)) for name in ("k/h", "delta_tot")]
    derived = theirs.get_derived_params()
    expected = {("distances", n): x for n, x in derived.items() if n not in ("kd", "thetad")} | {
        ("distances", "D_C"): theirs.comoving_radial_distance(far),
        ("distances", "D_L"): theirs.luminosity_distance(far),
        ("distances", "D_A"): theirs.angular_diameter_distance(far),
        ("distances", "H"): theirs.h_of_z(far),
        ("distances", "rs_zdrag"): derived["rdrag"],
        ("distances", "chistar"): theirs.conformal_time(0) - theirs.tau_maxvis,
        (GROWTH, "sigma_8"): sigma8,
        (GROWTH, "fsigma_8"): fsigma8,
        (GROWTH, "f_z"): fsigma8 / sigma8,
        (COSMOLOGY, "sigma_8"): 0.8,
        (COSMOLOGY, "S_8"): sigma8[0] * np.sqrt(settings.omegam / 0.3),
        (COSMOLOGY, "sigma_12"): theirs.get_sigmaR(12.0, -1, hubble_units=False),
        (COSMOLOGY, "omega_nu"): settings.omeganu,
        (COSMOLOGY, "massive_nu"): 3,
        (COSMOLOGY, "massless_nu"): settings.num_nu_massless,
    }
    for key, value in expected.items():
        np.testing.assert_allclose(block[key], value, rtol=4e-4, err_msg=str(key))
    for name, value in {"rs_DV": rs_dv, "H": rate, "DA": angular, "F_AP": warping}.items():
        np.testing.assert_allclose(block[GROWTH, name][1:], value, rtol=1e-4, err_msg=name)
    horizon = theirs.get_linear_matter_power_spectrum()[2][:, 0]
    np.testing.assert_allclose(block[GROWTH, "d_z"], np.sqrt(horizon / horizon[0]), rtol=5e-3)
    np.testing.assert_allclose(
        block["matter_power_transfer_func", "t_k"][kept],
        np.exp(np.interp(np.log(k[kept]), *ln_transfer)),
        rtol=3e-3,
    )


def test_the_background_alone_has_its_larger_domain(ini, capsys):
    options = {"values": VALUES.replace("0.048", "0.07"), "backend": "numpy"}
    assert LikelihoodPipeline(ini(**options)).run_parameters([0.45, 0.35]) is None
    assert "h = 0.35 is outside" in capsys.readouterr().out
    block = LikelihoodPipeline(ini(**options, mode="background")).run_parameters([0.45, 0.35])
    assert block["distances", "nz"] == 150 and not block.has_section("matter_power_lin")


def test_one_message_lists_every_edit(ini):
    with pytest.raises(ValueError, match=r"(?s)weyl.*z = .*pivot_scalar.*mead2016"):
        LikelihoodPipeline(
            ini(power_spectra="weyl", zmax=500.0, pivot_scalar=0.002, halofit_version="mead2016")
        )


def test_a_short_chain_finds_its_peak_and_can_be_read_back(ini, tmp_path):
    np.random.seed(0)  # noqa: NPY002, since CosmoSIS draws from it
    assert run_cosmosis(ini(mode="power", nonlinear="none", nz=3, nk=10)) == 0
    chain = np.loadtxt(tmp_path / "chain.txt")
    np.testing.assert_allclose(chain[chain[:, -1].argmax(), :2], [0.3, 0.7], atol=0.01)
    main(["--cosmologies", str(tmp_path / "chain.txt"), "-o", str(tmp_path / "pk.npz")])
    with np.load(tmp_path / "pk.npz") as saved:
        np.testing.assert_allclose(saved["params"][:, 2], chain[:, 1])
