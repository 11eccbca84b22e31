"""Opt-in checks against others' work, so that a convention wrong throughout cannot hide."""

import csv

import numpy as np
import pytest

from emu_pk import PLANCK_2018, Cosmology, RunningSpectrum
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import neutrino_density
from emu_pk.cosmology.vectors import as_floats

# The codes, and N_eff = 3.046 in AbacusSummit, differ from our reference by up to 0.07 %.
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
        )  # fmt: skip
        k, power = np.loadtxt(folder / f"{row['root']}_pk_cb_z1.txt").T
        band = (k >= 1e-3) & (k <= 10)
        primordial = RunningSpectrum(**tilt, alpha_s=float(row["alpha_s"]))
        ours = scorer.subject.emulator.pk_cb(k[band], 1.0, cosmo, primordial=primordial)
        errors[row["root"]] = float(np.abs(ours / power[band] - 1).max())
    print(*(f"{name}: {error:.3%}" for name, error in errors.items()), sep="\n")
    assert np.max(list(errors.values())) <= AGREEMENT, errors


CAMB_CASES = {
    "planck": {},
    "massless_open": {"sum_mnu": 0.0, "Omega_k": 0.08},
    "massless_closed_phantom": {"sum_mnu": 0.0, "Omega_k": -0.08, "w0": -1.3, "h": 0.8},
    "desi": {"w0": -0.42, "wa": -1.75},
    "heavy_degenerate": {"sum_mnu": 0.4, "neutrinos": "degenerate", "omega_cdm": 0.16},
}


@pytest.mark.opt_in("camb")
@pytest.mark.parametrize("changes", CAMB_CASES.values(), ids=CAMB_CASES)
def test_high_accuracy_camb(scorer, changes):
    import camb

    p = as_floats(PLANCK_2018.replace(**changes))
    masses = [mass for mass in p.masses if mass > 0]
    settings = camb.set_params(
        H0=100 * p.h, ombh2=p.omega_b, omch2=p.omega_cdm, omk=p.Omega_k, mnu=0, nnu=c.N_EFF,
        As=1e-10 * np.exp(p.ln10A_s), ns=p.n_s, zrei=c.Z_REIO, TCMB=c.T_CMB,
        dark_energy_model="ppf", w=p.w0, wa=p.wa,
        AccuracyBoost=2, lAccuracyBoost=3, DoLateRadTruncation=False, WantCls=False,
    )  # fmt: skip
    if masses:
        settings.share_delta_neff, settings.nu_mass_eigenstates = False, 1
        settings.num_nu_massive, settings.nu_mass_numbers = len(masses), [len(masses)]
        settings.nu_mass_degeneracies = [len(masses) * c.N_EFF_PER_STATE]
        settings.num_nu_massless = c.N_EFF - len(masses) * c.N_EFF_PER_STATE
        settings.nu_mass_fractions = [1.0]
        settings.omnuh2 = len(masses) * neutrino_density(masses[0], 1.0)
    settings.set_matter_power(
        [3.0, 0.0], kmax=1.0, silent=True, accurate_massive_neutrino_transfers=True
    )
    results, errors = camb.get_results(settings), {}
    for field, variable in (("m", "delta_tot"), ("cb", "delta_nonu")):
        k, z, power = results.get_linear_matter_power_spectrum(variable, variable)
        ours = scorer.subject.emulator.pk(k[k >= 1e-3], z, p, field=field)
        errors[field] = float(np.abs(ours / power[:, k >= 1e-3] - 1).max())
    print(*(f"{name}: {error:.3%}" for name, error in errors.items()))
    assert np.max(list(errors.values())) <= AGREEMENT, errors
