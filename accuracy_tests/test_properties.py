"""What must hold everywhere, with no solver, probed at the edges of the domain."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.parameters import MASS_FRACTIONS, NAMES, Parameters
from emu_pk.validation import strategies

pytestmark = pytest.mark.ours
probe = settings(
    max_examples=60, derandomize=True, database=None, deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
)  # fmt: skip

cosmologies, with_options = strategies.cosmologies(DOMAIN), strategies.with_options(DOMAIN)
wavenumbers, redshifts = strategies.wavenumbers(DOMAIN), strategies.redshifts(DOMAIN)
K = np.geomspace(*DOMAIN.k, 256)
Z = np.geomspace(1 + DOMAIN.z[0], 1 + DOMAIN.z[1], 16) - 1
FLOAT32 = 3e-5  # rounding, where ln P is a sum of terms of size 10


def point(p, *z):
    return np.array([*p.given.values(), *z])


@pytest.fixture(scope="module")
def emu(scorer):
    return scorer.subject.emulator


@pytest.fixture(scope="module")
def ln_pk(emu):
    """Of the parameters, then z. Call it in float64."""
    return jax.jit(lambda x: jnp.log(emu.pk(K[::5], x[-1], x[:-1])))


@pytest.fixture(scope="module")
def jacobian(ln_pk):
    return jax.jit(jax.jacfwd(ln_pk))


@probe
@given(cosmologies | with_options)
def test_values_are_finite_and_positive(emu, p):
    for values in (emu.pk(K, Z, p), emu.pk_cb(K, Z, p)):
        assert np.all(np.isfinite(values) & (values > 0))


@probe
@given(cosmologies, redshifts, st.sampled_from(range(len(NAMES) + 1)))
def test_derivatives_are_finite_and_match_differences(ln_pk, jacobian, p, z, index):
    """Differences are taken on whichever side lies inside, so this holds on the walls too."""
    # P_m steps where a state leaves zero mass.
    assume(min(p.masses) > 1e-6 or (*NAMES, "z")[index] not in ("sum_mnu", *MASS_FRACTIONS))
    with jax.enable_x64(True):
        x, step = point(p, z), 1e-7 * np.eye(len(NAMES) + 1)[index]
        derivatives = np.asarray(jacobian(x))
        assert np.all(np.isfinite(derivatives))
        sides = [
            sign * (4 * ln_pk(x + sign * step) - 3 * ln_pk(x) - ln_pk(x + 2 * sign * step)) / 2e-7
            for sign in (1, -1)
        ]
        inside = [side for side in sides if np.all(np.isfinite(side))]
    assume(inside)
    for side in inside:
        np.testing.assert_allclose(derivatives[:, index], side, rtol=1e-3, atol=1e-5)


@probe
@given(cosmologies, st.floats(-3, 3), st.floats(-0.5, 0.5))
def test_amplitude_and_tilt_scale_exactly(ln_pk, p, amplitude, tilt):
    moved = p._replace(ln10A_s=p.ln10A_s + amplitude, n_s=p.n_s + tilt)
    assume(abs(moved.ln10A_s) > 1e-5)  # refused, as a mistake for A_s
    with jax.enable_x64(True):
        change = np.asarray(ln_pk(point(moved, 1.0)) - ln_pk(point(p, 1.0)))
    np.testing.assert_allclose(change, amplitude + tilt * np.log(K[::5] * p.h / 0.05), atol=1e-12)


@probe
@given(cosmologies)
def test_cold_matter_is_all_matter_without_neutrino_mass(emu, p):
    p = p._replace(sum_mnu=0.0)
    assume(emu.contains(p))
    np.testing.assert_allclose(emu.pk(K, Z, p), emu.pk_cb(K, Z, p), rtol=4e-6)


@probe
@given(cosmologies)
def test_order_of_masses_does_not_matter(ln_pk, p):
    fractions = (p.nu_r1, p.nu_r2, max(1 - p.nu_r1 - p.nu_r2, 0))
    with jax.enable_x64(True):
        first, *others = (
            np.asarray(ln_pk(point(p._replace(nu_r1=a, nu_r2=b), 0.0)))
            for a, b in itertools.permutations(fractions, 2)
        )
    np.testing.assert_allclose(others, [first] * len(others), atol=1e-10)


@pytest.fixture(scope="module")
def transformed(emu):
    return jax.jit(emu.pk), jax.jit(jax.vmap(emu.pk))


@probe
@given(cosmologies, wavenumbers, redshifts)
def test_plain_jit_vmap_float64_and_numpy_agree(emu, scorer, transformed, p, k, z):
    jitted, mapped = transformed
    plain = emu.pk(k, z, p)
    np.testing.assert_allclose(jitted(k, z, point(p)), plain, rtol=FLOAT32)
    np.testing.assert_allclose(
        mapped(*(np.array([x, x]) for x in (k, z, point(p)))), [plain] * 2, rtol=FLOAT32
    )
    with jax.enable_x64(True):
        precise = emu.pk(k, z, p)
    assert precise.dtype == np.float64
    np.testing.assert_allclose(plain, precise, rtol=FLOAT32)
    np.testing.assert_allclose(scorer.subjects["numpy"].emulator.pk(k, z, p), precise, rtol=1e-11)


@pytest.mark.parametrize("side", [0, 1], ids=["below", "above"])
@pytest.mark.parametrize("name", [*DOMAIN.outer, "k", "z"])
@settings(probe, max_examples=5)
@given(p=cosmologies)
def test_just_outside_each_bound_is_refused(emu, transformed, name, side, p):
    bound = (DOMAIN.outer | {"k": DOMAIN.k, "z": DOMAIN.z})[name][side]
    outside = bound + (2 * side - 1) * max(1e-5 * abs(bound), 1e-12)
    values = p._asdict() | {"k": 0.1, "z": 1.0} | {name: outside}
    arguments = (values["k"], values["z"], np.array([values[n] for n in NAMES]))
    with pytest.raises(ValueError, match=f"{name} = "):
        emu.pk(*arguments)
    assert np.isnan(transformed[0](*arguments))


FIDUCIAL = Parameters(0.0224, 0.12, 0.68, 0.96, 3.0, 0.15)


@pytest.mark.parametrize(
    ("name", "at"),
    [("w0", -1.0), ("w0", -1.5), ("w0", -0.5), ("wa", -1.0), ("wa", 0.0), ("h", 0.55), ("h", 0.85),
     ("omega_cdm", 0.3), ("omega_b", 0.028), ("sum_mnu", 0.6), ("Omega_k", 0.0), ("nu_r1", 1 / 3)],
)  # fmt: skip
def test_no_seam_in_a_parameter(ln_pk, jacobian, name, at):
    """Across w = -1, the border of core, zero curvature and equal masses."""
    with jax.enable_x64(True):
        below, above = (point(FIDUCIAL._replace(**{name: at + e}), 0.5) for e in (-1e-9, 1e-9))
        np.testing.assert_allclose(ln_pk(below), ln_pk(above), atol=1e-7)
        np.testing.assert_allclose(jacobian(below), jacobian(above), atol=1e-5, rtol=1e-6)


def test_no_seam_in_redshift(emu):
    """A jump or a kink at z = 5, or where the early network takes over, would dwarf these."""
    z = np.geomspace(1, 1 + DOMAIN.z[1], 20_001) - 1
    with jax.enable_x64(True):
        ln_power = np.log(np.asarray(emu.pk(K[::32], z, FIDUCIAL)))
    assert np.abs(np.diff(ln_power, 3, axis=0)).max() < 1e-9


def test_at_zero_mass_the_slope_is_the_one_sided_one(emu, jacobian):
    """A light state's effect goes as its mass squared, as its energy does. Only P_m steps."""
    massless, light = (FIDUCIAL._replace(sum_mnu=mass) for mass in (0.0, 1e-8))
    with jax.enable_x64(True):
        slopes = [jacobian(point(p, 1.0))[:, NAMES.index("sum_mnu")] for p in (massless, light)]
        cold = [emu.pk_cb(K[K > 1e-3], 1.0, p) for p in (massless, light)]
    np.testing.assert_allclose(*slopes, atol=1e-4)
    np.testing.assert_allclose(*cold, rtol=5e-5)


@pytest.mark.parametrize("curvature", [-0.15, 0.0, 0.15])
def test_no_seam_in_wavenumber(emu, curvature):
    """A jump or a kink anywhere would dwarf these third differences of a smooth curve."""
    k = np.geomspace(*DOMAIN.k, 150_001)
    with jax.enable_x64(True):
        ln_power = np.log(np.asarray(emu.pk(k, 0.0, FIDUCIAL._replace(Omega_k=curvature))))
    assert np.abs(np.diff(ln_power, 3)).max() < 1e-8
