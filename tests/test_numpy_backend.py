import pickle

import jax
import numpy as np
import pytest

from emu_pk import PkEmulator

K, Z, R = np.geomspace(1e-4, 200, 30), np.array([0.0, 0.7, 6.5, 90.0]), np.array([2.0, 8.0, 90.0])
CALLS = {
    **dict.fromkeys(["pk", "pk_cb", "pk_no_wiggle", "growth_factor", "growth_rate"], (K, Z)),
    **dict.fromkeys(["pk_nonlinear", "boost"], (K, Z)),
    **dict.fromkeys(["sigma", "sigma_slope", "correlation"], (R, Z)),
    **dict.fromkeys(["sigma8", "fsigma8", "fsigma8_velocity", "Omega_m"], (Z,)),
    **dict.fromkeys(["hubble", "comoving_distance"], (Z,)),
    **dict.fromkeys(["transverse_distance", "angular_diameter_distance"], (Z,)),
    **dict.fromkeys(["S8", "r_drag", "z_star", "r_star", "theta_star", "age"], ()),
}


def test_every_method_is_compared():
    public = {
        name for name, value in vars(PkEmulator).items() if name[0] != "_" and callable(value)
    }
    assert public - set(CALLS) == {"contains", "pk_batch", "with_sigma8"}


@pytest.mark.parametrize("name", CALLS)
def test_it_gives_what_jax_gives_in_float64(emu, on_numpy, cosmo, name):
    cosmo = cosmo.replace(w0=-0.6, wa=-0.7, Omega_k=-0.1, sum_mnu=0.2, neutrinos="inverted")
    found = getattr(on_numpy, name)(*CALLS[name], cosmo)
    with jax.enable_x64(True):
        expected = getattr(emu, name)(*CALLS[name], cosmo)
    assert isinstance(found, np.ndarray | np.float64) and found.dtype == np.float64
    np.testing.assert_allclose(found, np.asarray(expected), rtol=1e-8, strict=True)


@pytest.mark.parametrize("name", ["pk_nonlinear", "pk_no_wiggle", "fsigma8_velocity", "theta_star"])
def test_constant_axes_give_the_same_in_each_precision_in_turn(emu, on_numpy, cosmo, name):
    """Under `jit` they are worked out in NumPy, and JAX must not carry float32 into float64."""
    expected = getattr(on_numpy, name)(*CALLS[name], cosmo)
    for is_double, rtol in ((False, 2e-4), (True, 1e-8)):
        with jax.enable_x64(is_double):
            found = jax.jit(lambda c: getattr(emu, name)(*CALLS[name], c))(cosmo)
        np.testing.assert_allclose(np.asarray(found), expected, rtol=rtol)


def test_it_refuses_what_jax_refuses_and_any_tracer(on_numpy, cosmo):
    with pytest.raises(ValueError, match=r"(?s)h = 67.*z = 206"):
        on_numpy.pk(K, 206, cosmo.replace(h=67))
    with pytest.raises(TypeError, match="takes no traced values"):
        jax.jit(on_numpy.r_drag)(cosmo)
    with pytest.raises(ValueError, match="nearest is 'numpy'"):
        PkEmulator(backend="nmupy")
    assert pickle.loads(pickle.dumps(on_numpy)).backend == "numpy"


def test_neither_it_nor_the_command_line_imports_jax(run_script):
    script = """
import sys
from emu_pk import *
from emu_pk.interfaces.cli import main
emu, rest = PkEmulator(backend="numpy"), dict(omega_b=0.022, h=0.7, n_s=1, sum_mnu=0.1)
cosmo = make_cosmology(sigma8=0.8, Omega_m=0.3, neutrinos="normal", **rest)
emu.fsigma8(0, cosmo, primordial=RunningSpectrum(ln10A_s=3, n_s=1, alpha_s=0))
emu.pk_batch(0.1, 0, [cosmo.to_vector()]), emu.contains(cosmo), validation_record()
main(["Omega_m=0.3", "sigma8=0.8", *(f"{name}={value}" for name, value in rest.items())])
print("jax" in sys.modules)
"""
    assert run_script(script).splitlines().count("False") == 1


def test_a_cosmology_is_a_pytree_though_jax_is_imported_later(run_script):
    script = "from emu_pk import PLANCK_2018; import jax; print(len(jax.tree.leaves(PLANCK_2018)))"
    assert run_script(script) == "11\n"


def test_a_pool_forked_after_a_jax_call_does_not_hang(run_script):
    script = """
import multiprocessing, numpy as np
from emu_pk import PLANCK_2018, PkEmulator
emu, k = PkEmulator(), np.geomspace(0.01, 1, 200)
def work(h):
    return emu.pk(k, [0, 1], emu.with_sigma8(0.8, PLANCK_2018.replace(h=h)))
expected = [work(h) for h in (0.6, 0.7)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    found = pool.map_async(work, [0.6, 0.7]).get(timeout=120)
np.testing.assert_allclose(found, expected, rtol=2e-5)
print(emu.backend, found[0].dtype)
"""
    assert run_script(script) == "jax float64\n"


def test_nor_does_a_worker_that_imports_us_itself(run_script):
    script = """
import multiprocessing, jax
jax.numpy.ones(3).sum().block_until_ready()
def work():
    from emu_pk import PkEmulator
    return PkEmulator().backend
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(timeout=120), work())
"""
    assert run_script(script) == "numpy jax\n"
