"""Whole steps through the solvers, samplers and command line. Each entry prepares one."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from workloads import HEATED, VECTOR, K, Z, named, rows

ROOT = Path(__file__).parents[1]
THEORY = "emu_pk.interfaces.cobaya.EmuPk"
CAMB_SCRIPT = """
import sys, camb, numpy
settings = camb.set_params(H0=67, ombh2=0.0224, omch2=0.12, mnu=0.1, w=-0.95, wa=0.1, omk=0.01,
    dark_energy_model="ppf", WantCls=False, redshifts=[0], kmax=6.7)
k, _, power = camb.get_results(settings).get_matter_power_spectrum(1e-3, 10, 200)
numpy.savetxt(sys.stdout, numpy.column_stack([k, power[0]]))
"""


def default_camb():
    """Its linear and non-linear steps, for the same redshifts and range of k."""
    import camb

    def solve():
        omega_b, omega_cdm, h, n_s, ln10A_s, mass, w0, wa, Omega_k, *_ = VECTOR
        settings = camb.set_params(
            ombh2=omega_b, omch2=omega_cdm, H0=100 * h, ns=n_s, As=1e-10 * np.exp(ln10A_s),
            mnu=mass, w=w0, wa=wa, dark_energy_model="ppf", omk=Omega_k, WantCls=False,
            halofit_version="mead2020_feedback", HMCode_logT_AGN=HEATED[-1],
        )  # fmt: skip
        settings.set_matter_power(Z[::-1].tolist(), kmax=K[-1] * h, nonlinear=True, silent=True)
        return camb.get_results(settings).get_nonlinear_matter_power_spectrum()

    return solve


def converged_class():
    from emu_pk.cosmology.parameters import Parameters
    from emu_pk.reference.designs import spectrum_request
    from emu_pk.reference.solver import solve

    return partial(
        solve, spectrum_request(Parameters(**named())._replace(nu_r1=1 / 3, nu_r2=1 / 3))
    )


def cobaya_point():
    from cobaya import get_model

    needs = {"Pk_grid": {"z": [0.5], "k_max": 5, "nonlinear": False}, "fsigma8": {"z": [0.5]}}
    model = get_model(
        {
            "theory": {THEORY: None},
            "likelihood": {"flat": {"external": lambda _self: 0.0, "requires": needs}},
            "params": named() | {"h": {"prior": {"min": 0.6, "max": 0.8}}},
            "debug": 40,
        }
    )
    return lambda: model.logposterior([0.67], cached=False).logpost


def cobaya_step(theory, has_spectrum):
    """With CAMB's names, and the spline through P that a likelihood would ask for."""
    from cobaya import get_model

    z = Z.tolist()
    needs = {"Hubble": {"z": z}, "angular_diameter_distance": {"z": z}, "rdrag": None}
    needs |= {"Pk_interpolator": {"z": z, "k_max": 7}} if has_spectrum else {}
    params = {"H0": 67, "omch2": {"prior": {"min": 0.1, "max": 0.14}}, "ombh2": 0.0224}
    settings = {"halofit_version": "mead2020_feedback"}

    def likelihood(_self):
        return _self.provider.get_Pk_interpolator().P(0.5, 0.1) if has_spectrum else 0.0

    model = get_model(
        {
            "theory": {theory: {"extra_args": settings}},
            "likelihood": {"flat": {"external": likelihood, "requires": needs}},
            "params": params | {"As": 2.1e-9, "tau": 0.055},
            "debug": 40,
        }
    )
    return lambda: float(model.logposterior([0.12], cached=False).logpost)


def cosmosis_step():
    """The module itself, with the lensing step's redshifts and wavenumbers."""
    from cosmosis import DataBlock

    from emu_pk.interfaces import cosmosis

    options = {"zmax": 3.0, "nz": len(Z), "nk": len(K), "use_ppf_w": True}
    options |= {"halofit_version": "mead2020_feedback"}
    module = cosmosis.setup(DataBlock.from_dict({"module_options": options}))
    values = {"ombh2": 0.0224, "omch2": 0.12, "h0": 0.67, "n_s": 0.96, "a_s": 2.1e-9, "tau": 0.055}
    values |= {"mnu": 0.1, "w": -0.95, "wa": 0.1, "omega_k": 0.01}
    sections = {"cosmological_parameters": values, "halo_model_parameters": {"logT_AGN": 7.8}}

    def step():
        assert cosmosis.execute(DataBlock.from_dict(sections), module) == 0

    return step


def chain_of_a_million(amplitude, value):
    """`emu-pk` on a GetDist chain, with few wavenumbers, so that they hide nothing."""
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name, "chain")
    root.with_suffix(".paramnames").write_text(f"ombh2\nomch2\nh\nns\n{amplitude}\n")
    columns = np.ones(10**6), np.ones(10**6), *rows(10**6).T[:4], np.full(10**6, value)
    np.savetxt(root.with_suffix(".txt"), np.column_stack(columns), "%.6g")
    command = [sys.executable, "-m", "emu_pk", "--cosmologies", f"{root}.txt", "sum_mnu=0.06"]
    command += ["--k-count", "20", "-o", f"{root}.npz"]
    return lambda: folder and run(command)


def run(command):
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True).returncode


def ccl_calculator(**options):
    from emu_pk.interfaces.ccl import to_ccl

    return partial(to_ccl, VECTOR, **options)


def ccl_on_camb():
    import pyccl

    omega_b, omega_cdm, h, n_s, ln10A_s, mass, w0, wa, Omega_k, first, second = VECTOR
    settings = {"halofit_version": "mead2020_feedback", "HMCode_logT_AGN": HEATED[-1]}
    return lambda: pyccl.Cosmology(
        Omega_c=omega_cdm / h**2, Omega_b=omega_b / h**2, h=h, n_s=n_s, w0=w0, wa=wa,
        A_s=1e-10 * np.exp(ln10A_s), Omega_k=Omega_k, mass_split="list",
        m_nu=[mass * first, mass * second, mass * (1 - first - second)],
        matter_power_spectrum="camb",
        extra_parameters={"camb": settings | {"dark_energy_model": "ppf"}},
    ).compute_nonlin_power()  # fmt: skip


def command_line():
    pairs = [f"{name}={value}" for name, value in named().items()]
    command = [sys.executable, "-m", "emu_pk", *pairs]
    return partial(run, command)


PIPELINES = {
    "emu-pk, one spectrum": command_line,
    "Cobaya point": cobaya_point,
    "CCL calculator": ccl_calculator,
    "CCL, feedback": partial(ccl_calculator, nonlinear="hmcode2020", log10T_AGN=HEATED[-1]),
    "CCL, feedback, with camb": ccl_on_camb,
    "CAMB, one spectrum": lambda: partial(run, [sys.executable, "-c", CAMB_SCRIPT]),
    "converged CLASS": converged_class,
    "default CAMB": default_camb,
    "Cobaya, lensing": partial(cobaya_step, THEORY, True),
    "Cobaya, lensing, with camb": partial(cobaya_step, "camb", True),
    "Cobaya, BAO": partial(cobaya_step, THEORY, False),
    "Cobaya, BAO, with camb": partial(cobaya_step, "camb", False),
    "CosmoSIS": cosmosis_step,
    "a chain with sigma8": partial(chain_of_a_million, "sigma8", 0.8),
    "a chain with A_s": partial(chain_of_a_million, "A_s", 2e-9),
}
