import numpy as np
import pyccl
import pytest

from emu_pk.interfaces.ccl import to_ccl

# CCL runs CLASS at its defaults, where massive neutrinos cost 0.4 %, and massless ones less.
CASES = {
    "massless": ({"sum_mnu": 0.0, "w0": -0.9, "Omega_k": 0.02}, 2e-3),
    "massive": ({"neutrinos": "single"}, 6e-3),
}


def observables(cosmology):
    z = np.linspace(0, 3, 200)
    lensing = pyccl.WeakLensingTracer(cosmology, dndz=(z, z**2 * np.exp(-((z / 0.6) ** 1.5))))
    spectrum = pyccl.angular_cl(
        cosmology,
        lensing,
        lensing,
        np.geomspace(10, 3000, 8),
        p_of_k_a=cosmology.get_linear_power(),
    )
    return spectrum, pyccl.halos.MassFuncTinker08()(cosmology, np.geomspace(1e11, 2e14, 8), 1.0)


@pytest.mark.parametrize(("changes", "tolerance"), CASES.values(), ids=CASES)
def test_lensing_and_mass_function_match_ccl_on_class(cosmo, changes, tolerance):
    cosmo = cosmo.replace(**changes)
    on_class = pyccl.Cosmology(
        Omega_c=cosmo.omega_cdm / cosmo.h**2,
        Omega_b=cosmo.omega_b / cosmo.h**2,
        h=cosmo.h,
        n_s=cosmo.n_s,
        A_s=1e-10 * np.exp(cosmo.ln10A_s),
        w0=cosmo.w0,
        Omega_k=cosmo.Omega_k,
        m_nu=cosmo.sum_mnu,
        mass_split="single",
        Neff=3.044,
        transfer_function="boltzmann_class",
        matter_power_spectrum="linear",
    )
    on_class.compute_linear_power()
    np.testing.assert_allclose(observables(to_ccl(cosmo)), observables(on_class), rtol=tolerance)


def test_its_background_has_the_optional_parameters(on_numpy, cosmo):
    cosmo = cosmo.replace(N_eff=2.0, T_cmb=2.71, sum_mnu=0.3)
    rate = 100 * cosmo.h * to_ccl(cosmo).h_over_h0(1 / 1001)
    assert rate == pytest.approx(on_numpy.hubble(1000, cosmo), rel=1e-4)


def test_options_reach_the_calculator(cosmo):
    calculator = to_ccl(cosmo, nonlinear_model="halofit")
    assert calculator.nonlin_matter_power(1.0, 1.0) > 3 * calculator.linear_matter_power(1.0, 1.0)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"w0": -0.42, "wa": -1.75},
        {"omega_cdm": 0.05, "Omega_k": -0.15, "sum_mnu": 0.6},
        {"N_eff": 2.0, "T_cmb": 2.71, "alpha_s": 0.01, "omega_cdm": 0.3, "h": 0.95},
    ],
)
def test_between_its_nodes_it_is_the_emulators_spectrum(emu, cosmo, changes):
    cosmo, k, z = (
        cosmo.replace(**changes),
        np.geomspace(1e-4, 300, 999),
        np.geomspace(1, 201, 377) - 1,
    )
    theirs = to_ccl(cosmo).linear_matter_power(k * cosmo.h, 1 / (1 + z)) * cosmo.h**3
    np.testing.assert_allclose(theirs, emu.pk(k, z, cosmo), rtol=5e-5)


@pytest.mark.parametrize(
    ("model", "heat"), [("hmcode2020", None), ("hmcode2020", 8.0), ("halofit", None)]
)
def test_it_has_the_nonlinear_spectrum(on_numpy, cosmo, model, heat):
    """Also at halofit's steps in z, and the kink where feedback has turned all gas into stars."""
    k, z = np.geomspace(1e-3, 10, 333), np.linspace(0, 10, 301)
    calculator = to_ccl(cosmo, nonlinear=model, log10T_AGN=heat)
    theirs = calculator.nonlin_matter_power(k * cosmo.h, 1 / (1 + z)) * cosmo.h**3
    ours = on_numpy.pk_nonlinear(k, z, cosmo, model=model, log10T_AGN=heat)
    np.testing.assert_allclose(theirs, ours, rtol=3e-4)


@pytest.mark.parametrize(
    "options", [{"log10T_AGN": 7.8}, {"nonlinear": "halofit", "nonlinear_model": "halofit"}]
)
def test_a_nonlinear_option_is_never_dropped(cosmo, options):
    with pytest.raises(ValueError, match="nonlinear"):
        to_ccl(cosmo, **options)
