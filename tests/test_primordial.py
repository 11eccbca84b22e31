import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import spherical_jn

from emu_pk import PLANCK_2018 as C
from emu_pk import PkEmulator, RunningSpectrum

K = np.geomspace(1e-3, 10, 20)
RADII, SEPARATIONS = np.array([0.05, 1, 8, 100]), np.array([1.0, 30, 100, 200])


def power_law(k):
    return 1e-10 * np.exp(C.ln10A_s) * (k / 0.05) ** (C.n_s - 1)


def test_any_primordial_spectrum(emu, cosmo):
    ln_ratio, plain = np.log(K * cosmo.h / 0.05), emu.pk(K, 0, cosmo)

    def running(alpha_s):
        primordial = RunningSpectrum(ln10A_s=cosmo.ln10A_s, n_s=cosmo.n_s, alpha_s=alpha_s)
        return jnp.log(emu.pk(K, 0, cosmo, primordial=primordial) / plain)

    np.testing.assert_allclose(running(0.02), 0.01 * ln_ratio**2, atol=1e-5)
    np.testing.assert_allclose(jax.jacfwd(running)(0.02), ln_ratio**2 / 2, rtol=1e-4, atol=1e-6)
    flat = emu.pk(K, 0, cosmo, primordial=lambda k: 2e-9)
    np.testing.assert_allclose(
        flat, emu.pk(K, 0, cosmo.replace(n_s=1, ln10A_s=np.log(20))), rtol=1e-5
    )


@pytest.mark.parametrize("name", ["pk", "pk_no_wiggle", "sigma", "correlation", "growth_rate"])
def test_it_replaces_the_power_law_entirely(emu, name):
    method, x = getattr(emu, name), np.array([1.0, 2.0]) / (10 if name.startswith("pk") else 1)
    other = C.replace(n_s=0.0, ln10A_s=1.0)
    np.testing.assert_allclose(
        method(x, 1, other, primordial=power_law), method(x, 1, C), rtol=2e-5
    )


def test_it_is_called_every_time(emu):
    class Flat:
        amplitude = 2e-9

        def __call__(self, k):
            return self.amplitude + 0 * k

    before = emu.sigma8(0, C, primordial=(flat := Flat()))
    flat.amplitude *= 4
    assert emu.sigma8(0, C, primordial=flat) == pytest.approx(2 * float(before), rel=1e-6)


@pytest.fixture
def compilations():
    events = []

    def listen(event, *_, **__):
        events.extend([event] * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def test_new_functions_and_new_shapes_do_not_each_compile(emu, compilations):
    def call(count):
        k = np.geomspace(0.01, 1, count)
        scaled = emu.pk(k, 0, C, primordial=lambda k: count * power_law(k))
        return np.array(scaled) / count, emu.pk(k, 0, C)

    for count in range(66, 72):  # enough to use up the shapes that compile exactly
        call(count)
    assert compilations
    compilations.clear()
    for count in range(72, 82):
        np.testing.assert_allclose(*call(count), rtol=2e-5)
    assert compilations == []


@pytest.fixture(scope="module")
def brute_force(emu):
    """Sums over two million nodes, which share nothing with the emulator's own integrals."""
    ln_k, step = np.linspace(np.log(1e-4), np.log(2e4), 2_000_001, retstep=True)
    k = np.exp(ln_k)
    with jax.enable_x64(True):
        variance = np.array(emu.pk(k, 0, C, extrapolate=True)) * k**3 * step / (2 * np.pi**2)
    x, y = np.outer(RADII, k), np.outer(SEPARATIONS, k)
    top_hat, bessel = (3 * spherical_jn(1, x) / x) ** 2, np.sin(y) / y * np.exp(-((y / 1e4) ** 6))
    return lambda feature: (
        np.sqrt(top_hat @ (weighted := variance * feature(k * C.h, np))),
        bessel @ weighted,
    )


def oscillation(frequency, amplitude=0.05):
    return lambda k, xp: 1 + amplitude * xp.cos(frequency * xp.log(k / 0.05))


def spike(width, centre=0.1):
    return lambda k, xp: 1 + 9 * xp.exp(-((xp.log(k / centre) / width) ** 2) / 2)


@pytest.mark.parametrize(
    "feature",
    [oscillation(200), oscillation(1000), oscillation(1000, 0.9), spike(0.005), spike(0.002),
     spike(0.002, 5.0), lambda k, xp: 1.0 * (k > 3e-4)],
)  # fmt: skip
def test_features_are_resolved(emu, brute_force, feature):
    def primordial(k):
        return power_law(k) * feature(k, jnp)

    sigma, xi = brute_force(feature)
    np.testing.assert_allclose(emu.sigma(RADII, 0, C, primordial=primordial), sigma, rtol=2e-5)
    np.testing.assert_allclose(
        emu.correlation(SEPARATIONS, 0, C, primordial=primordial), xi, rtol=4e-4
    )


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        *((oscillation(f), "does not resolve") for f in (3000, 11400, 22800, 1e5)),
        (spike(1e-4), "does not resolve"),
        (lambda k, xp: 1 + 9 * (abs(xp.log(k / 0.1)) < 0.002), "does not resolve"),
        (lambda k, xp: (k / 0.05) ** 4, "diverges"),
        (lambda k, xp: (k / 0.05) ** -4, "diverges"),
        (oscillation(10, 2.0), "not negative"),
        (lambda k, xp: xp.where(k > 100, np.nan, 1), "must be finite"),
    ],
)
def test_what_is_not_resolved_is_refused(emu, feature, message):
    def sigma8(params):
        return emu.sigma8(0.0, params, primordial=lambda k: power_law(k) * feature(k, jnp))

    with pytest.raises(ValueError, match=message):
        sigma8(C)
    assert np.isnan(jax.vmap(sigma8)(C.to_vector()[None]))


def test_other_mistakes(emu):
    with pytest.raises(ValueError, match="looks like A_s"):
        RunningSpectrum(ln10A_s=2.1e-9, n_s=0.96, alpha_s=0)
    with pytest.raises(ValueError, match=r"n_s = 96\.5"):
        RunningSpectrum(ln10A_s=3, n_s=96.5, alpha_s=0)
    with pytest.raises(ValueError, match="diverges"):
        emu.sigma8(0, C, primordial=RunningSpectrum(ln10A_s=3, n_s=1, alpha_s=1))
    with pytest.raises(ValueError, match=r"primordial = -2e-09 at k"):
        emu.pk(K, 0, C, primordial=lambda k: -2e-9)
    with pytest.raises(ValueError, match=r"gave shape \(3,\)"):
        emu.pk(K, 0, C, primordial=lambda k: np.ones(3))


def test_a_bad_wavenumber_leaves_the_others_derivatives(emu):
    def first(tilt, k):
        return emu.pk(k, 0.0, C, primordial=lambda k: 2e-9 * k**tilt)[0]

    assert np.isfinite(jax.jit(jax.grad(first))(0.1, np.array([0.1, -1.0])))


def test_it_is_given_numpy_arrays_on_that_back_end():
    seen = []
    PkEmulator(backend="numpy").sigma8(0, C, primordial=lambda k: seen.append(k) or power_law(k))
    assert [type(k) for k in seen] == [np.ndarray]
