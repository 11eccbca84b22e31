from pathlib import Path

import numpy as np
import pytest
from classy import Class
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from emu_pk.interfaces.class_names import from_class, to_class
from emu_pk.interfaces.cli import main
from emu_pk.reference.inputs import LEVELS

FIDUCIAL = Path(__file__).parents[1] / "data" / "inputs" / "fiducial.ini"
TYPED = {
    "output": "mPk",
    "H0": 67.36,
    "omega_b": 0.02237,
    "omega_cdm": 0.12,
    "A_s": 2.1e-9,
    "n_s": 0.9649,
    "N_ur": 2.0308,
    "N_ncdm": 1,
    "m_ncdm": 0.06,
}


def test_a_dictionary_as_people_type_it():
    expected = [0.02237, 0.12, 0.6736, 0.9649, np.log(21), 0.06, -1, 0, 0, 0, 0]
    np.testing.assert_allclose(from_class(TYPED).to_vector(), expected)


@pytest.mark.parametrize(
    "changes", [{}, {"sum_mnu": 0}, {"neutrinos": "normal", "w0": -0.4, "wa": -1.7, "Omega_k": 0.1}]
)
def test_round_trip(cosmo, changes):
    cosmo = cosmo.replace(**changes)
    np.testing.assert_allclose(
        from_class(to_class(cosmo)).to_vector(), cosmo.to_vector(), atol=1e-8
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k_pivot": 0.002}, "k_pivot = 0.002 is not supported"),
        ({"N_ncdm": 2, "m_ncdm": "0.03,0.03", "T_ncdm": "0.7,0.6"}, "share one temperature"),
        ({"tau_reio": 0.9}, "tau_reio = 0.9 means z_reio = 5"),
        ({"recombination": "RECFAST"}, "recombination = RECFAST is not supported"),
        ({"omega_dcdmdr": 0.01, "ic": "ad,cdi"}, "(?s)omega_dcdmdr = 0.01 is not .*ic = ad,cdi"),
        ({"w0_fld": -0.9, "Omega_Lambda": 0.3}, "Omega_Lambda = 0"),
        ({"w0_fld": -0.9, "Omega_Lambda": 0, "use_ppf": "no"}, "use_ppf = no"),
        ({"omega_b": "0,022"}, "omega_b = 0,022 is not a number"),
        ({"m_ncdm": 0, "omega_ncdm": 1e-6}, "below that of a massless"),
        ({"omega_cmd": 0.1}, "'omega_cmd'; the nearest is 'omega_cdm'"),
        ({"w0_fld": -0.9}, "Omega_Lambda = 0"),
        ({"H_0": 70}, "Unknown key 'H_0'"),
        ({"N_ncdm": 2}, "as many values"),
        ({"sum_mnu": 0.1}, "not both"),
        ({"N_eff": 3.044}, "not both"),
        ({"Neff": 3.044}, "not both"),
        ({"N_ncdm": 1.5}, "as many values"),
    ],
)
def test_nothing_is_ignored(changes, message):
    with pytest.raises(ValueError, match=message):
        from_class(TYPED | changes)


def test_neff_is_the_total_as_in_class():
    typed = {key: value for key, value in TYPED.items() if key not in ("N_ur", "output")}
    cosmo = Class()
    cosmo.set(typed | {"Neff": 3.044})
    cosmo.compute(["background"])
    assert cosmo.Neff == pytest.approx(3.044)
    assert from_class(typed | {"Neff": 3.044}) == from_class(TYPED)


@pytest.mark.parametrize(
    "changes",
    [{"N_ur": 2.0328, "tau_reio": 0.0544, "T_cmb": 2.725}, {"N_ur": 0.5}, {"N_ur": None},
     {"N_ur": None, "Neff": 2.6}, {"T_ncdm": 0.6, "YHe": 0.28, "z_reio": 20, "alpha_s": 0.01}],
)  # fmt: skip
def test_optional_parameters_mean_what_they_do_to_class(on_numpy, changes):
    typed = {key: x for key, x in (TYPED | changes).items() if x is not None and key != "output"}
    theirs, ours = Class(), from_class(typed)
    theirs.set(typed)
    theirs.compute(["thermodynamics"])
    z_reio = theirs.get_current_derived_parameters(["z_reio"])["z_reio"]
    assert ours.N_eff == pytest.approx(theirs.Neff, abs=1e-5)
    assert (ours.z_reio or 7.6711) == pytest.approx(z_reio, abs=0.01)
    assert on_numpy.Omega_m(0, ours) == pytest.approx(theirs.Om_m(0), rel=1e-5)
    assert on_numpy.r_drag(ours) == pytest.approx(theirs.rs_drag, rel=1e-4)
    again = from_class(to_class(ours))
    np.testing.assert_allclose(on_numpy.pk(1, 0, again), on_numpy.pk(1, 0, ours), rtol=1e-8)


K = np.array([0.002, 0.02, 0.06])  # 1/Mpc; few and low, since CLASS solves them live
PRECISE = LEVELS["converged"]["acoustic"] | {"k_per_decade_for_pk": 3, "k_per_decade_for_bao": 3}


def class_power(inputs):
    """At `K`, which CLASS is made to solve for, so that no spline stands between."""
    cosmo, listed = Class(), ",".join(map(str, K))
    cosmo.set(
        inputs | PRECISE | {"output": "mPk", "P_k_max_1/Mpc": 0.07, "k_output_values": listed}
    )
    cosmo.compute()
    return np.ravel(cosmo.get_pk_all(K, 0.0, pk_output="linear"))


def one_of(*choices):
    return st.sampled_from(choices)


WAYS = st.tuples(
    one_of({}, {"h": 0.72}, {"H0": 61}),
    one_of({}, {"omega_b": 0.024}, {"Omega_b": 0.045}),
    one_of({}, {"omega_cdm": 0.11}, {"Omega_cdm": 0.27}, {"omega_m": 0.15}, {"Omega_m": 0.33}),
    one_of({}, {"A_s": 2e-9, "n_s": 0.9}, {"ln10^{10}A_s": 3.2, "alpha_s": 0.02}),
    one_of(
        {},
        {"N_ncdm": 1},
        {"N_ncdm": 1, "omega_ncdm": 0.002, "N_ur": 2.0328},
        {"N_ncdm": 1, "m_ncdm": 0.1, "deg_ncdm": 3, "Neff": 3.5},
        {"N_ncdm": 1, "m_ncdm": 0.2, "omega_ncdm": 0.0018, "N_ur": 2},
        {"N_ncdm": 1, "omega_ncdm": 1e-5, "T_ncdm": 0.7, "N_ur": 1.5},
    ),
    one_of(
        {},
        {"Omega_fld": 0},
        {"Omega_Lambda": 0, "w0_fld": -0.8, "wa_fld": -0.4},
        {"Omega_Lambda": 0.3},
    ),
    one_of(
        {},
        {"tau_reio": 0.08, "T_cmb": 2.72},
        {"YHe": 0.26},
        {"sBBN file": "/external/bbn/sBBN.dat"},
    ),
    one_of(
        {}, {"gauge": "newtonian"}, {"reionization_width": 0.5, "Omega_scf": 0, "Omega_k": 0.02}
    ),
).map(lambda parts: {key: value for part in parts for key, value in part.items()})


@given(inputs=WAYS.filter(lambda inputs: "omega_b" in inputs or "sBBN file" not in inputs))
@settings(max_examples=12, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
def test_whatever_is_accepted_gives_the_spectrum_of_class(on_numpy, inputs):
    ours = on_numpy.pk(K, 0, from_class(inputs), h_units=False)
    np.testing.assert_allclose(ours, class_power(inputs), rtol=4e-4)


@pytest.mark.parametrize("angle", [{"100*theta_s": 1.05}, {"theta_s_100": 1.03}])
def test_an_angle_and_omega_m_give_the_spectrum_of_class(on_numpy, angle):
    inputs = angle | {"omega_b": 0.022, "Omega_m": 0.3, "N_ncdm": 1, "m_ncdm": 0.2, "N_ur": 2}
    ours = on_numpy.pk(K, 0, from_class(inputs), h_units=False)
    np.testing.assert_allclose(ours, class_power(inputs), rtol=4e-4)


def test_a_mass_is_not_read_beside_an_empty_count_of_species(tmp_path):
    (tmp_path / "massless.ini").write_text("N_ncdm =\nm_ncdm = 0.06\nN_ur = 3.044\n")
    assert from_class(tmp_path / "massless.ini").sum_mnu == 0


def test_s8_is_that_of_total_matter(on_numpy):
    typed = {key: value for key, value in TYPED.items() if key != "A_s"}
    assert on_numpy.S8(from_class(typed | {"S8": 0.77})) == pytest.approx(0.77)


def test_an_ini_file_gives_the_spectrum_of_class(on_numpy, tmp_path, capsys):
    cosmo = from_class(FIDUCIAL)
    assert (cosmo.sum_mnu, cosmo.N_eff) == pytest.approx((0.06, 3.046), rel=1e-3)
    physics = {"h": 0.681, "omega_b": 0.0226, "omega_cdm": 0.1178, "A_s": 2.12e-9, "n_s": 0.968}
    physics |= {"N_ur": 2.0328, "N_ncdm": 1, "omega_ncdm": 0.0006442, "tau_reio": 0.058}
    theirs = class_power(physics | {"T_cmb": 2.725, "YHe": 0.2454})
    np.testing.assert_allclose(on_numpy.pk(K, 0, cosmo, h_units=False), theirs, rtol=1e-4)
    main(["--ini", str(FIDUCIAL), "--nonlinear", "hmcode2020", "-o", str(tmp_path / "pk.txt")])
    k, power = np.loadtxt(tmp_path / "pk.txt").T
    np.testing.assert_allclose(power, on_numpy.pk_nonlinear(k, 0, cosmo), rtol=1e-5)
    assert "N_eff=3.046" in capsys.readouterr().err


@pytest.mark.parametrize(
    "more",
    [
        "1) the density, 'omega_b' (default: omega_b = 0.02)\nrecfast_Nz0 = 1\nOmega_k =\n",
        "w0_fld = -0.9\ncs2_fld = 0.1\nuse_ppf = no\n",  # which CLASS does not read without a fluid
        "non linear = halofit\nH_0=1.e-13\nP_{RR}^1 = 2e-9\nscf_parameters = 10.0, 0.0\n",
        "\th\t=\t0.681\t# again\n#h = 0.5\n'ksi_ncdm' = 0, 0\n",
    ],
)
def test_what_class_passes_over_changes_nothing(tmp_path, more):
    (path := tmp_path / "more.ini").write_text(FIDUCIAL.read_text() + more, newline="\r\n")
    assert from_class(str(path)) == from_class(FIDUCIAL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("h = 0.7\nh = 0.6", "line 2: h is given a second"),
        ("h: 0.7", "sets no cosmological"),
        ("h = 0.7\nomega_B = 0.02", "Unknown key 'omega_B'"),
        ("h = 0.7\nm_ncdm = 0.06", "only with N_ncdm"),
        pytest.param("#" * 1_000_001, "over 1,000,000 bytes", id="huge"),
    ],
)
def test_a_bad_ini_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.ini").write_text(text)
    with pytest.raises(ValueError, match=message):
        from_class(tmp_path / "bad.ini")
