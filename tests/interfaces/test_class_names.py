import numpy as np
import pytest
from classy import Class

from emu_pk.interfaces.class_names import from_class, to_class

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
        ({"non_linear": "halofit"}, "non_linear"),
        ({"omega_cmd": 0.1}, "'omega_cmd'; the nearest is 'omega_cdm'"),
        ({"w0_fld": -0.9}, "Omega_Lambda = 0"),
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
