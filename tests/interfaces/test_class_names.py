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
        ({"N_ur": 2.0328}, r"N_eff 3.0460.*Set N_ur = 2.03080"),
        ({"T_cmb": 2.7}, "T_cmb = 2.7 is not supported"),
        ({"T_ncdm": 0.7}, "T_ncdm"),
        ({"tau_reio": 0.05}, "'tau_reio': reionization is fixed"),
        ({"non_linear": "halofit"}, "non_linear"),
        ({"omega_cmd": 0.1}, "'omega_cmd'; the nearest is 'omega_cdm'"),
        ({"w0_fld": -0.9}, "Omega_Lambda = 0"),
        ({"N_ncdm": 2}, "as many values"),
        ({"sum_mnu": 0.1}, "not both"),
        ({"N_eff": 4.0}, "N_eff = 4.0 is not supported"),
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
    with pytest.raises(ValueError, match=r"Neff = 3\.5 is not supported"):
        from_class(typed | {"Neff": 3.5})
