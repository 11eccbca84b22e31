"""Opt-in checks against others' work, so that a convention wrong throughout cannot hide."""

import csv

import numpy as np
import pytest

from emu_pk import PLANCK_2018, Cosmology
from emu_pk.cosmology.constants import N_EFF_PER_STATE
from emu_pk.cosmology.vectors import as_floats
from emu_pk.reference.camb_solver import camb_power

# The other codes differ from our reference by up to 0.07 %.
AGREEMENT = 1e-3


@pytest.mark.opt_in("abacus")
def test_abacus_summit(scorer, pytestconfig):
    """Maksimova et al. 2021: P_cb at z = 1, from CLASS 2.9."""
    folder, errors = pytestconfig.option.abacus, {}
    for row in csv.DictReader((folder / "abacus_cosmologies.csv").read_text().splitlines()):
        masses = [93.14 * float(density) for density in row["omega_ncdm"].split(",")]
        tilt = {"n_s": float(row["n_s"]), "ln10A_s": np.log(1e10 * float(row["A_s"]))}
        cosmo = Cosmology(
            **{name: float(row[name]) for name in ("omega_b", "omega_cdm", "h")}, **tilt,
            w0=float(row["w0_fld"]), wa=float(row["wa_fld"]),
            sum_mnu=sum(masses), nu_r1=0, nu_r2=masses[0] / sum(masses) if masses[1:] else 0,
            N_eff=float(row["N_ur"]) + len(masses) * N_EFF_PER_STATE, alpha_s=float(row["alpha_s"]),
        )  # fmt: skip
        k, power = np.loadtxt(folder / f"{row['root']}_pk_cb_z1.txt").T
        band = (k >= 1e-3) & (k <= 10)
        ours = scorer.subject.emulator.pk_cb(k[band], 1.0, cosmo)
        errors[row["root"]] = float(np.abs(ours / power[band] - 1).max())
    print(*(f"{name}: {error:.3%}" for name, error in errors.items()), sep="\n")
    assert np.max(list(errors.values())) <= AGREEMENT, errors


CAMB_CASES = {
    "planck": {},
    "massless_open": {"sum_mnu": 0.0, "Omega_k": 0.08},
    "massless_closed_phantom": {"sum_mnu": 0.0, "Omega_k": -0.08, "w0": -1.3, "h": 0.8},
    "desi": {"w0": -0.42, "wa": -1.75},
    "heavy_degenerate": {"sum_mnu": 0.4, "neutrinos": "degenerate", "omega_cdm": 0.16},
    "with_options": {"N_eff": 4.2, "YHe": 0.27, "T_cmb": 2.71, "z_reio": 12.0, "alpha_s": 0.02},
    "much_matter": {"omega_cdm": 0.5, "omega_b": 0.04, "h": 0.85},
}


@pytest.mark.opt_in("camb")
@pytest.mark.parametrize("changes", CAMB_CASES.values(), ids=CAMB_CASES)
def test_high_accuracy_camb(scorer, changes):
    p, k, z = as_floats(PLANCK_2018.replace(**changes)), np.geomspace(1e-3, 1.5, 150), [0.0, 3.0]
    errors = {
        field: float(np.abs(scorer.subject.emulator.pk(k, z, p, field=field) / power - 1).max())
        for field, power in zip(("m", "cb"), camb_power(p, k, np.array(z)), strict=True)
    }
    print(*(f"{name}: {error:.3%}" for name, error in errors.items()))
    assert np.max(list(errors.values())) <= AGREEMENT, errors
