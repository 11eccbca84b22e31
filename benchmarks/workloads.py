"""The calls that are timed. It runs in each contestant's own environment, and times on request."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

CONTESTANT, MODE = [*sys.argv, ""][1:3]
if MODE == "one thread":  # before any library counts the cores
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

if CONTESTANT == "ours":
    sys.path.insert(0, str(Path(__file__).parents[1]))

K = np.geomspace(1e-3, 10, 200, dtype=np.float32)
Z = np.linspace(0, 3, 50, dtype=np.float32)
VECTOR = np.array([0.0224, 0.12, 0.67, 0.96, 3.04, 0.1, -0.95, 0.1, 0.01, 0.2, 0.3])
THEORY = "emu_pk.interfaces.cobaya.EmuPk"
HEATED = np.append(VECTOR, 7.8)
LOOP = 256  # the cosmologies of a `lax.map`
CAMB_SCRIPT = """
import sys, camb, numpy
settings = camb.set_params(H0=67, ombh2=0.0224, omch2=0.12, mnu=0.1, w=-0.95, wa=0.1, omk=0.01,
    dark_energy_model="ppf", WantCls=False, redshifts=[0], kmax=6.7)
k, _, power = camb.get_results(settings).get_matter_power_spectrum(1e-3, 10, 200)
numpy.savetxt(sys.stdout, numpy.column_stack([k, power[0]]))
"""


@cache
def emulator():
    from emu_pk import PkEmulator

    return PkEmulator()


@cache
def pk():
    if CONTESTANT != "cosmopower":
        return emulator().pk
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    model = CosmoPowerJAX(probe="mpk_lin")

    def one_redshift(k, p, z):
        table = model.predict(jnp.append(p[:5], z))
        return jnp.interp(jnp.log(k * p[2]), jnp.log(model.modes), table) * p[2] ** 3

    return lambda k, z, p: jax.vmap(partial(one_redshift, k, p))(jnp.atleast_1d(z))


@cache
def pk_nonlinear():
    """Of k, z, and the parameters followed by the feedback's strength."""
    if CONTESTANT != "cosmopower":
        return lambda k, z, p, **options: emulator().pk_nonlinear(
            k, z, p[:-1], log10T_AGN=p[-1], **options
        )
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    linear, boost = (CosmoPowerJAX(probe=name) for name in ("mpk_lin", "mpk_boost"))

    def power(k, z, p):
        def inputs(*others):
            return jnp.column_stack([jnp.tile(jnp.hstack([p[:5], *others]), (len(z), 1)), z])

        table = linear.predict(inputs()) * boost.predict(inputs(p[-1] / 2.5, 0.6))
        along = partial(jnp.interp, jnp.log(k * p[2]), jnp.log(linear.modes))
        return jax.vmap(along)(table) * p[2] ** 3

    return power


def with_feedback(p):
    return pk_nonlinear()(K, Z, p)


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


def rows(count):
    return VECTOR * np.random.default_rng(0).uniform(0.95, 1.05, (count, 11))


def jitted(function, *arguments):
    return partial(jax.jit(function), *map(jax.device_put, arguments or [VECTOR]))


def one(p):
    return pk()(K, 0.5, p)


value_and_gradient = jax.value_and_grad(lambda p: pk()(K, Z[::10], p).sum())
hessian = jax.hessian(lambda p: jnp.log(one(p)).sum())


def in_a_loop(function):
    """As a compiled sampler calls it."""
    return lambda: jitted(partial(jax.lax.map, function), rows(LOOP))


def compiling(function):
    def from_nothing():
        jax.clear_caches()  # or a function that is jitted inside would be traced only once
        return jax.jit(function).lower(VECTOR).compile()

    return lambda: from_nothing


def named():
    from emu_pk.cosmology.parameters import NAMES

    return dict(zip(NAMES, VECTOR.tolist(), strict=True))


def cosmology():
    from emu_pk import Cosmology

    return Cosmology(**named())


def with_options():
    return cosmology().replace(N_eff=3.2, T_ncdm=0.7, YHe=0.25, z_reio=8, T_cmb=2.725, alpha_s=0.01)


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
    return subprocess.run(command, cwd=sys.path[0], check=True, capture_output=True).returncode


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


def on_numpy(name, *arguments, **options):
    def prepare():
        from emu_pk import PkEmulator

        return partial(getattr(PkEmulator(backend="numpy"), name), *arguments, **options)

    return prepare


def with_a_feature(name, *arguments):
    def primordial(k):
        return 2.1e-9 * (1 + 0.05 * jnp.cos(200 * jnp.log(k / 0.05)))

    return lambda: jitted(lambda p: getattr(emulator(), name)(*arguments, p, primordial=primordial))


def command_line():
    pairs = [f"{name}={value}" for name, value in named().items()]
    command = [sys.executable, "-m", "emu_pk", *pairs]
    return partial(run, command)


def method(name, *arguments, **options):
    return lambda: jitted(lambda p: getattr(emulator(), name)(*arguments, p, **options))


WORKLOADS = {
    "one redshift": lambda: jitted(one),
    "50 redshifts": lambda: jitted(lambda p: pk()(K, Z, p)),
    "Jacobian": lambda: jitted(jax.jacfwd(one)),
    "value and gradient": lambda: jitted(value_and_gradient),
    "lax.map: one redshift": in_a_loop(one),
    "lax.map: gradient": in_a_loop(value_and_gradient),
    "lax.map: hessian": in_a_loop(hessian),
    "vmap over 1,024": lambda: jitted(jax.vmap(one), rows(1024)),
    "plain call": lambda: partial(pk(), K, 0.5, VECTOR),
    "pk_cb": method("pk_cb", K, 0.5),
    "k and z as arguments": lambda: jitted(pk(), K, 0.5, VECTOR),
    "float64": lambda: jitted(one),
    "1 wavenumber": lambda: jitted(pk(), K[:1], 0.5, VECTOR),
    "100,000 wavenumbers": lambda: jitted(pk(), np.geomspace(1e-3, 10, 100_000), 0.5, VECTOR),
    "hessian": lambda: jitted(hessian),
    "trace and compile: value": compiling(one),
    "trace and compile: gradient": compiling(value_and_gradient),
    "trace and compile: hessian": compiling(hessian),
    "trace and compile: feedback": compiling(lambda p: with_feedback(jnp.append(p, 7.8))),
    "plain call, Cosmology": lambda: partial(pk(), K, 0.5, cosmology()),
    "plain call, mapping": lambda: partial(pk(), K, 0.5, named()),
    "with the optional parameters": lambda: jitted(one, with_options()),
    "plain call, with them": lambda: partial(pk(), K, 0.5, with_options()),
    "vmap over 1,024, with them": lambda: jitted(
        jax.vmap(one), jax.tree.map(lambda x: np.full(1024, x), with_options())
    ),
    "50 redshifts up to 200": method("pk", K, np.geomspace(1, 201, 50) - 1),
    "pk_batch of 100,000": lambda: partial(emulator().pk_batch, K, 0.5, rows(100_000)),
    "sigma8": method("sigma8", 0.5),
    "fsigma8": method("fsigma8", 0.5),
    "sigma at 50 radii": method("sigma", np.geomspace(0.1, 50, 50), 0.5),
    "growth_rate": method("growth_rate", K, 0.5),
    "correlation at 50 separations": method("correlation", np.linspace(20, 200, 50), 0.5),
    "pk_no_wiggle": method("pk_no_wiggle", K, 0.5),
    "distances at 50 redshifts": method("angular_diameter_distance", Z),
    "r_drag": method("r_drag"),
    "theta_star": method("theta_star"),
    "50 redshifts, each with its own k": lambda: jitted(
        lambda p, k: pk()(k, Z[:, None], p, paired=True), VECTOR, K / (1 + Z[:, None])
    ),
    "sigma8, with a primordial feature": with_a_feature("sigma8", 0.5),
    "correlation at 50, with that feature": with_a_feature(
        "correlation", np.linspace(20, 200, 50), 0.5
    ),
    "NumPy, one redshift": on_numpy("pk", K, 0.5, VECTOR),
    "NumPy, 50 redshifts": on_numpy("pk", K, Z, VECTOR),
    "NumPy, sigma8": on_numpy("sigma8", 0.5, VECTOR),
    "NumPy, pk_batch of 10,000": lambda: on_numpy("pk_batch", K, 0.5, rows(10_000))(),
    "emu-pk, one spectrum": command_line,
    "Cobaya point": cobaya_point,
    "CCL calculator": ccl_calculator,
    "CCL, feedback": partial(ccl_calculator, nonlinear="hmcode2020", log10T_AGN=HEATED[-1]),
    "CCL, feedback, with camb": ccl_on_camb,
    "CAMB, one spectrum": lambda: partial(run, [sys.executable, "-c", CAMB_SCRIPT]),
    "converged CLASS": converged_class,
    "feedback": lambda: jitted(with_feedback, HEATED),
    "feedback, value and gradient": lambda: jitted(
        jax.value_and_grad(lambda p: with_feedback(p).sum()), HEATED
    ),
    "feedback, each z with its own k": lambda: jitted(
        lambda p, k: pk_nonlinear()(k, Z[:, None], p, paired=True), HEATED, K / (1 + Z[:, None])
    ),
    "feedback, one redshift": method("pk_nonlinear", K, 0.5, log10T_AGN=7.8),
    "HMcode without feedback": method("pk_nonlinear", K, Z),
    "halofit": method("pk_nonlinear", K, Z, model="halofit"),
    "NumPy, feedback": on_numpy("pk_nonlinear", K, Z, VECTOR, log10T_AGN=7.8),
    "default CAMB": default_camb,
    "Cobaya, lensing": partial(cobaya_step, THEORY, True),
    "Cobaya, lensing, with camb": partial(cobaya_step, "camb", True),
    "Cobaya, BAO": partial(cobaya_step, THEORY, False),
    "Cobaya, BAO, with camb": partial(cobaya_step, "camb", False),
    "CosmoSIS": cosmosis_step,
    "a chain with sigma8": partial(chain_of_a_million, "sigma8", 0.8),
    "a chain with A_s": partial(chain_of_a_million, "A_s", 2e-9),
}


@cache
def warmed_up(name):
    pk(), pk_nonlinear()  # built outside any trace
    call = WORKLOADS[name]()
    jax.block_until_ready(call())
    return call


def seconds_per_call(name, duration):
    """The mean over a run of calls, each waited for."""
    call, count = warmed_up(name), 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < duration:
        jax.block_until_ready(call())
        count += 1
    return elapsed / count / (LOOP if name.startswith("lax.map") else 1)


if __name__ == "__main__":
    if MODE == "float64":
        jax.config.update("jax_enable_x64", True)
    if MODE == "first-spectrum":
        jax.block_until_ready(one(VECTOR))
    elif MODE == "million":
        output = emulator().pk_batch(K, 0.5, rows(10**6))
        print((1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - output.nbytes) / 1e6)
    else:
        for line in sys.stdin:
            print(json.dumps(seconds_per_call(*json.loads(line))), flush=True)
