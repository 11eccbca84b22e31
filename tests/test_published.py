"""Figures that others published, from CAMB and with N_eff = 3.046."""

import numpy as np
import pytest

from emu_pk import Cosmology, make_cosmology

# github.com/cmbant/CosmoMC, data/base_plikHM_TTTEEE_lowl_lowE.minimum
PLANCK_BEST_FIT = Cosmology(
    omega_b=0.02237737, omega_cdm=0.1201035, h=0.6732178, n_s=0.9658923, ln10A_s=3.044726,
    sum_mnu=0.06, neutrinos="single",
)  # fmt: skip


@pytest.mark.parametrize(
    ("method", "z", "published", "tolerance"),
    [
        ("sigma8", 0.0, 0.8119545, 5e-4),
        ("sigma8", 0.51, 0.6214160, 5e-4),
        ("fsigma8", 0.51, 0.4760216, 5e-3),  # CAMB's is from velocities
        ("Omega_m", 0.0, 0.3157967, 1e-4),
        ("hubble", 0.51, 89.61363, 1e-4),
        ("transverse_distance", 0.51, 1986.535, 1e-4),
    ],
)
def test_planck_best_fit(emu, method, z, published, tolerance):
    assert getattr(emu, method)(z, PLANCK_BEST_FIT) == pytest.approx(published, rel=tolerance)


def test_planck_drag_scale(emu):
    assert emu.r_drag(PLANCK_BEST_FIT) == pytest.approx(147.0552, rel=3e-4)


def test_cold_matter_matches_the_velocity_definition(emu):
    assert emu.fsigma8(0.51, PLANCK_BEST_FIT, field="cb") == pytest.approx(0.4760216, rel=1e-3)


def test_euclid_fiducial(emu):
    """Euclid Collaboration 2020, A&A 642, A191."""
    euclid = make_cosmology(
        Omega_m=0.32,
        Omega_b=0.05,
        h=0.67,
        n_s=0.96,
        sigma8=0.815583,
        sum_mnu=0.06,
        neutrinos="single",
    )
    assert emu.sigma8(0, euclid) == pytest.approx(0.815583, rel=2e-6)
    assert 2.0e-9 < 1e-10 * np.exp(euclid.ln10A_s) < 2.2e-9
