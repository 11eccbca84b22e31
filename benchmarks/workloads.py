"""The emulators' own calls. Each entry of `WORKLOADS` prepares one, in the worker's contestant."""

import sys
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np

CONTESTANT = sys.argv[1]
K = np.geomspace(1e-3, 10, 200, dtype=np.float32)
Z = np.linspace(0, 3, 50, dtype=np.float32)
VECTOR = np.array([0.0224, 0.12, 0.67, 0.96, 3.04, 0.1, -0.95, 0.1, 0.01, 0.2, 0.3])
HEATED = np.append(VECTOR, 7.8)
LOOP = 256  # the cosmologies of a `lax.map`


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


def on_numpy(name, *arguments, **options):
    def prepare():
        from emu_pk import PkEmulator

        return partial(getattr(PkEmulator(backend="numpy"), name), *arguments, **options)

    return prepare


def with_a_feature(name, *arguments):
    def primordial(k):
        return 2.1e-9 * (1 + 0.05 * jnp.cos(200 * jnp.log(k / 0.05)))

    return lambda: jitted(lambda p: getattr(emulator(), name)(*arguments, p, primordial=primordial))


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
}
