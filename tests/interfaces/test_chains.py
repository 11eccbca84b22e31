import re
import shutil
from pathlib import Path

import camb
import numpy as np
import pytest
from cobaya import run

from emu_pk import make_cosmology
from emu_pk.cosmology.parameters import Parameters
from emu_pk.interfaces.class_names import from_class
from emu_pk.interfaces.cli import main

K = np.geomspace(1e-4, 10, 5)
LOG_PARAM = """#-----CLASS v3.2.0 (branch: master, hash: 0)-----
data.experiments=['bao']
data.parameters['omega_b']   = [2.2377, None, None, 0.015, 0.01, 'cosmo']
data.parameters['omega_cdm'] = [0.1201, None, None, 0.0013,   1, 'cosmo']  # a remark
data.parameters['n_s']       = [0.96,   None, None, 0,        1, 'cosmo']
#data.parameters['h']        = [0.7,    None, None, 0.01,     1, 'cosmo']
data.parameters['100*theta_s'] = [1.04, None, None, 0.0003,   1, 'cosmo']
data.parameters['A_s']       = [2.1,    None, None, 0.05,  1e-9, 'cosmo']
data.parameters['M_tot']     = [0.1,    0,    None, 0.05,     1, 'cosmo']
data.parameters['b1']        = [1./2,   None, None, 0.1,      1, 'nuisance']
data.parameters['sigma8']    = [0,      None, None, 0,        1, 'derived']
data.cosmo_arguments['N_ncdm'] = 1
data.cosmo_arguments['sBBN file'] = data.path['cosmo']+'/bbn/sBBN_2025.dat'
data.cosmo_arguments.update({'deg_ncdm': 3, 'N_ur': 0.00641, 'output': 'mPk', 'k_pivot': 0.05})
"""


@pytest.fixture
def inputs(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "data" / "inputs", tmp_path / "inputs")


@pytest.fixture
def read(tmp_path):
    def saved(path, *more):
        main(["--cosmologies", str(path), *more, "--k-count", "5", "-o", str(tmp_path / "o.npz")])
        with np.load(tmp_path / "o.npz") as arrays:
            return dict(arrays) | {"p": Parameters.of(arrays["params"])}

    return saved


@pytest.fixture
def refusal(read, capsys):
    def message(path, *more):
        with pytest.raises(SystemExit):
            read(path, *more)
        return capsys.readouterr().err

    return message


def change(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    return path


def test_cosmosis(inputs, read, on_numpy, capsys):
    p = (found := read(inputs / "cosmosis_chain.txt"))["p"]
    assert p.omega_b[0] == pytest.approx(0.023693, abs=1e-6)
    np.testing.assert_allclose(
        on_numpy.Omega_m(0, Parameters(*found["params"][1])), 0.41, rtol=2e-5
    )
    np.testing.assert_allclose(
        [p.sum_mnu, p.nu_r1, p.N_eff, p.w0, p.h],
        [[0.1] * 2, [1 / 3] * 2, [3.046] * 2, [-0.9] * 2, [0.71, 0.62]],
    )
    assert "h=0.62..0.71" in capsys.readouterr().err


@pytest.mark.parametrize(
    "saved",
    [str.upper, lambda text: f"Run 3, thinned\n\n{text}", lambda text: text.replace("\t", " ; ")],
)
def test_a_chain_as_people_save_it(inputs, read, saved):
    clean = read(path := inputs / "cosmosis_chain.txt")["params"]
    path.write_text(saved(path.read_text()), newline="\r\n")
    np.testing.assert_array_equal(read(path)["params"], clean)


def test_cosmosis_with_the_parameters_of_a_lensing_survey(inputs, read, on_numpy):
    path = change(inputs / "cosmosis_chain.txt", "--a_s", "--s_8_input")
    for old, new in [
        ("## a_s = 0.5e-9 2.1e-9 5.0e-9", "## s_8_input = 0.1 0.7 1.3 ; a remark"),
        ("2.2e-09", "0.75"), ("1.4e-09", "0.8"), ("mnu = 0.1", "omnuh2 = 0.00083"),
        ("nnu = 3.046", "massless_nu = 0.046"), ("num_massive_neutrinos", "massive_nu"),
    ]:  # fmt: skip
        change(path, old, new)
    p = Parameters(*read(path)["params"][0])
    assert (on_numpy.S8(p), p.sum_mnu, p.N_eff) == pytest.approx((0.75, 0.0772, 3.046), rel=2e-4)


def test_getdist(inputs, read, refusal):
    path = inputs / "getdist_chain_1.txt"
    assert "neutrinos=single" in refusal(path)
    expected = make_cosmology(
        omega_b=0.0225, omega_cdm=0.118, ln10A_s=3.03, n_s=0.97, H0=68.2, sum_mnu=0.06,
        neutrinos="single", N_eff=3.046, w0=-0.95,
    )  # fmt: skip
    found = Parameters(*read(path, "neutrinos=single")["params"][1])
    for name, value in vars(expected).items():
        assert value is None or getattr(found, name) == pytest.approx(value), name
    assert "sets it" in refusal(path, "neutrinos=single", "w0=-1")
    change(inputs / "getdist_chain.ranges", "nrun 0 0", "meffsterile 0 0\nnrunrun 0.1 0.1")
    assert "nrunrun = 0.1 is not supported" in refusal(path, "neutrinos=single")


def test_a_best_fit_of_montepython(inputs, read, refusal):
    assert "sum_mnu is missing" in refusal(inputs / "montepython.bestfit")
    p = read(inputs / "montepython.bestfit", "sum_mnu=0.06")["p"]
    np.testing.assert_allclose([p.omega_b, p.ln10A_s, p.h], [[0.02241], [3.041], [0.677]])


def test_a_chain_of_montepython(tmp_path, read, refusal, on_numpy):
    path = tmp_path / "2026-01-01_1000__1.txt"
    path.write_text(
        "3  50.1\t2.25\t0.12\t1.042\t2.0\t0.15\t0.6\t0.8\n# After 1 accepted steps: update\n"
        "1  50.3\t2.21\t0.13\t1.03\t2.2\t0.3\t0.4\t0.8\n"
    )
    assert "needs its log.param" in refusal(path)
    (tmp_path / "log.param").write_text(LOG_PARAM)
    typed = {"omega_b": 0.0221, "omega_cdm": 0.13, "theta_s_100": 1.03, "A_s": 2.2e-9, "n_s": 0.96}
    cosmo = from_class(typed | {"N_ncdm": 1, "deg_ncdm": 3, "m_ncdm": 0.1, "N_ur": 0.00641})
    np.testing.assert_allclose(read(path)["pk"][1, 0], on_numpy.pk(K, 0, cosmo), rtol=1e-8)
    change(tmp_path / "log.param", "= 1\n", "= __import__('os').getpid()\n")
    assert "not a plain value" in refusal(path)


@pytest.mark.parametrize("theory", ["camb", "emu_pk.interfaces.cobaya.EmuPk"])
def test_a_chain_that_cobaya_wrote(tmp_path, read, theory):
    def sampled(low, high, **more):
        return {"prior": {"min": low, "max": high}, "proposal": (high - low) / 5, **more}

    params = {"ombh2": 0.0223, "omch2": sampled(0.1, 0.14), "ns": {"value": 0.95}, "mnu": 0.2}
    params |= {"theta": sampled(1.03, 1.05, drop=True), "logA": sampled(2.9, 3.1), "w": -0.9}
    params |= {"cosmomc_theta": {"value": "lambda theta: theta / 100", "derived": False}}
    params |= {"As": "lambda logA: 1e-10 * np.exp(logA)", "H0": None, "omegam": None, "YHe": None}
    options = {"extra_args": {"num_massive_neutrinos": 2, "lmax": 100}}
    _, sampler = run(
        {
            "theory": {theory: options | ({} if theory == "camb" else {"backend": "numpy"})},
            "likelihood": {"H0.riess2020": None},
            "params": params,
            "sampler": {"mcmc": {"max_samples": 4, "seed": 1, "measure_speeds": False}},
            "output": str(tmp_path / "run"),
            "debug": 40,
        }
    )
    rows, p = sampler.products()["sample"], read(tmp_path / "run.1.txt")["p"]
    np.testing.assert_allclose(
        [100 * p.h, p.ln10A_s, p.YHe], rows[["H0", "logA", "YHe"]].to_numpy().T, 1e-4
    )
    assert (p.n_s[0], p.w0[0], p.sum_mnu[0], p.nu_r1[0], p.nu_r2[0]) == (0.95, -0.9, 0.2, 0, 0.5)
    assert p.z_reio[0] == camb.set_params(H0=70).Reion.redshift


def test_rows_outside_stop_it_unless_they_are_skipped(inputs, read, refusal):
    path = inputs / "getdist_chain_1.txt"
    change(inputs / "getdist_chain.paramnames", "logA", "sigma8")
    good, bad = "1 50 0.0225 0.118 0.8 0.97 68 0.3\n", "1 50 0.0225 0.118 0.8 0.97 30 0.3\n"
    path.write_text(good + bad + "\n" + good + good.replace("0.8", "-1"))
    message = refusal(path, "neutrinos=single")
    assert "2 of 4 rows" in message and "line 2" in message and "h = 0.3 is outside" in message
    assert read(path, "neutrinos=single", "--skip-outside")["rows"].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("old", "new", "more", "message"),
    [
        ("\t-122.9\t1.0", "", [], "line 18 has 8 cells, but 10"),
        ("0.62\t", "nan\t", [], "line 18: cosmological_parameters--h0 is nan"),
        ("0.62\t", "n/a\t", [], "line 18: .*n/a"),
        ("0.29\t", "#N/A\t", [], "line 17: .*#N/A"),
        ("## w =", "## omega_dcdm =", [], "omega_dcdm is not understood"),
        ("## mnu = 0.1", "##", [], "sum_mnu is missing"),
        ("## mnu", "## mnu", ["neutrinos=single"], "the chain sets it, as num_massive_neutrinos"),
    ],
)
def test_a_bad_chain_is_refused_with_the_cause(inputs, refusal, old, new, more, message):
    assert re.search(message, refusal(change(inputs / "cosmosis_chain.txt", old, new), *more))
