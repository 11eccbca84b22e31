"""A smooth physical approximation to the reduced spectrum, which leaves little to be fitted.

Two linear systems run from deep in the radiation era on the exact background:

- dust and one PPF fluid (Fang, Hu & Lewis 2008) that stands for radiation and dark energy, which
  gives the turnover, the growth and everything on horizon scales;
- Newtonian cold matter, baryons and neutrinos, divided by the same with all of them cold, which
  gives free streaming, baryon drag and the pressure of the reionized gas.

Derivatives are with respect to ln a. Everything here needs float64.

No constant here need be exact, since the Gaussian processes fit whatever is left. Those that cite
no source are empirical, and were set by trial.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import (
    OMEGA_PER_EV,
    Background,
    drag_scale_factor,
    neutrino_density,
)
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import curvature_factor

LN_A = np.linspace(-2.0, 0.0, 41)  # where results are returned
_STEPS = np.concatenate(
    [
        np.linspace(-23.0, -9.0, 32, endpoint=False),
        np.linspace(-9.0, -2.6, 36, endpoint=False),
        np.linspace(-2.6, -2.0, 12, endpoint=False),
        LN_A,
    ]
)
# The L-stable fourth-order SDIRK method of Hairer & Wanner (1996, table IV.6.5).
_DIAGONAL = 1 / 4
_TABLEAU = np.array(
    [
        [0, 0, 0, 0, 0],
        [1 / 2, 0, 0, 0, 0],
        [17 / 50, -1 / 25, 0, 0, 0],
        [371 / 1360, -137 / 2720, 15 / 544, 0, 0],
        [25 / 24, -49 / 48, 125 / 16, -85 / 12, 0],
    ]
)
_STAGE_LN_A = _STEPS[:-1, None] + np.diff(_STEPS)[:, None] * (_TABLEAU.sum(axis=1) + _DIAGONAL)

# Two critically damped streams per state, fitted to the Fermi-Dirac response to about 1 %.
_STREAM_SPEEDS = np.array([2.5, 3.6])  # in units of temperature over energy
_STREAM_WEIGHTS = np.array([3.709, -2.709])
# The all-cold universe; then dark matter, baryons and the six neutrino streams.
_ROWS = np.arange(9)[:, None]
_IS_BARYONS = _ROWS == 2


class Epoch(NamedTuple):
    """The background at one time. Densities are fractions of the critical density."""

    a: Array
    horizon: Array  # 1 / aH, in Mpc
    friction: Array  # 2 + dlnH/dlna
    cold: Array
    slow_neutrinos: Array  # the rest mass of one eV
    fluid_inertia: Array  # rho + p of radiation and dark energy
    gas_sound_speed_squared: Array


def _epochs(p: Parameters) -> Epoch:
    """The background at every stage of every step."""
    a = jnp.exp(_STAGE_LN_A)
    background = Background(p, JAX)
    total, slope = jax.jvp(background.total, (a,), (a,))
    cold, slow = background.cold(a) / total, OMEGA_PER_EV * a / total
    inertia = (4 * total - slope - 2 * background.curvature(a)) / (3 * total)
    return Epoch(
        a=a,
        horizon=c.HUBBLE_DISTANCE * a / jnp.sqrt(total),
        friction=slope / (2 * total),
        cold=cold,
        slow_neutrinos=slow,
        fluid_inertia=inertia - cold - slow * p.sum_mnu,
        gas_sound_speed_squared=_gas_sound_speed_squared(p, a, total),
    )


Stage = Callable[[Epoch, Array, Array], Array]


def _integrate(stage: Stage, start: Array, epochs: Epoch, keep: Callable[[Array], Array]) -> Array:
    """`keep(state)` at `LN_A`. `stage(epoch, base, tau)` solves y = base + tau y'(y)."""

    def step(state: Array, inputs: Any) -> tuple[Array, Array]:
        width, stage_epochs = inputs
        increments: list[Array] = []
        for index, row in enumerate(_TABLEAU):
            base = state + sum(w * dy for w, dy in zip(row, increments, strict=False))
            epoch = Epoch(*(values[index] for values in stage_epochs))
            solved = stage(epoch, base, _DIAGONAL * width)
            increments.append((solved - base) / _DIAGONAL)
        return solved, keep(solved)

    return jax.lax.scan(step, start, (np.diff(_STEPS), epochs))[1][-len(LN_A) :]


def _dust_contrast(p: Parameters, k: Array, shear: Array, epochs: Epoch) -> Array:
    """The synchronous-gauge contrast for unit curvature; `shear` is 1 - 3K/k^2."""

    def rates(e: Epoch, delta: Array, eta: Array, gamma: Array) -> Array:
        x2 = (k * e.horizon) ** 2
        dust = (e.cold + e.slow_neutrinos * p.sum_mnu) / (x2 * shear)
        alpha = eta + 1.5 * dust * delta - gamma
        source, cutoff = 1.5 * e.fluid_inertia * alpha, 0.16 * x2  # CLASS's c_Gamma is 0.4
        flow = -cutoff * (source / (1 + cutoff) + gamma) / (1 + 4.5 * dust)
        d_delta = 3 * flow - x2 * shear * alpha
        d_gamma = source / (1 + cutoff) - (1 + cutoff) * gamma
        return jnp.stack([d_delta, (flow - (1 - shear) / 3 * d_delta) / shear, d_gamma])

    def stage(e: Epoch, base: Array, tau: Array) -> Array:
        columns = [unit[:, None] - tau * rates(e, *unit) for unit in np.eye(3)]
        cofactors = [jnp.cross(columns[i - 2], columns[i - 1], axis=0) for i in range(3)]
        determinant = sum(cofactors[0] * columns[0])
        return jnp.stack([sum(row * base) for row in cofactors]) / determinant  # Cramer's rule

    start = jnp.outer(np.array([0, 1, 2 / 3]), jnp.ones_like(k))
    return _integrate(stage, start, epochs, lambda state: -state[0])


def _gas_sound_speed_squared(p: Parameters, a: Array, total: Array) -> Array:
    """At each stage: Compton heating, by relic electrons and then by CLASS's tanh reionization."""
    z = 1 / a - 1
    # The electrons left over from recombination go as sqrt(omega_m) / omega_b (Peebles 1968).
    relic = 1.13e-5 * jnp.sqrt(p.omega_b + p.omega_cdm) / p.omega_b * (1 + z / 230)
    y_reio = (1 + c.Z_REIO) ** 1.5
    hydrogen = jnp.tanh((y_reio - (1 + z) ** 1.5) / (0.75 * (1 + c.Z_REIO) ** 0.5))
    # Per hydrogen nucleus, with 0.08 helium, which is ionized twice from z = 3.5, as in CLASS.
    electrons = jnp.minimum(relic, 1) + 0.54 * (1 + hydrogen) + 0.04 * (1 + jnp.tanh(7 - 2 * z))
    # 8 sigma_T a_rad T^4 / (3 m_e c), over 100 km/s/Mpc.
    rate = (8.37e-3 / a**2 / jnp.sqrt(total) * electrons / (1.08 + electrons)).ravel()

    # The ratio to the photon temperature relaxes; stages need not come in order of time.
    order = np.argsort(_STAGE_LN_A.ravel())
    widths = np.diff(_STAGE_LN_A.ravel()[order], prepend=_STEPS[0])
    mean_rate = (rate[order] + jnp.roll(rate[order], 1).at[0].set(rate[0])) / 2

    def relax(ratio: jax.Array, inputs: Any) -> tuple[jax.Array, jax.Array]:
        width, coupling = inputs
        settled = coupling / (1 + coupling)
        ratio = settled + (ratio - settled) * jnp.exp(-(1 + coupling) * width)
        return ratio, ratio

    ratio = jax.lax.scan(relax, jnp.ones(()), (widths, mean_rate))[1][np.argsort(order)]
    adiabatic = 5 / 3 * ratio - jnp.where(z.ravel() < 1e3, rate * (1 - ratio), 1) / 3
    particles_per_proton_mass = 0.755 * (1 + electrons) + 0.061  # for a helium fraction of 0.245
    # The number is Boltzmann's constant over m_p c^2, per kelvin.
    return 9.18e-14 * c.T_CMB / a * particles_per_proton_mass * adiabatic.reshape(z.shape)


def _streaming(p: Parameters, k: Array, epochs: Epoch) -> tuple[Array, Array]:
    """Cold matter over its value were everything cold, and each neutrino state over cold matter."""
    masses = jnp.repeat(jnp.stack(p.masses), 2)
    baryons = p.omega_b / (p.omega_b + p.omega_cdm)

    def stage(e: Epoch, base: Array, tau: Array) -> Array:
        loading = 0.75 * p.omega_b * e.a / c.OMEGA_PHOTONS
        coupled = jax.nn.sigmoid(jnp.log(0.8 * drag_scale_factor(p) / e.a) / 0.12)
        energy = jnp.hypot(masses * e.a / c.NEUTRINO_TEMPERATURE, c.MEAN_NEUTRINO_MOMENTUM)
        speeds = jnp.hstack([0, 0, 0, np.tile(_STREAM_SPEEDS, 3) / energy])[:, None]
        neutrinos = e.slow_neutrinos * masses * np.tile(_STREAM_WEIGHTS, 3)
        pull = 1.5 * jnp.hstack([e.cold * (1 - baryons), e.cold * baryons, neutrinos])[:, None]

        x = k * e.horizon
        # Capped, or the tail of `coupled` would hold small scales long after the drag epoch.
        drag = coupled * x / jnp.sqrt(3 + 3 * loading + (x / 15) ** 2)
        damping = speeds * x + _IS_BARYONS * drag
        stiffness = damping**2 + _IS_BARYONS * e.gas_sound_speed_squared * x**2
        response = tau / (1 + tau * (e.friction + 2 * damping) + tau**2 * stiffness)
        free_rate = response * (base[1] / tau - stiffness * base[0])
        free, gain = base[0] + tau * free_rate, tau * response
        kick = x**2 * jnp.exp(-x) / (1 + e.a / 3e-4)  # radiation's pull at horizon entry
        all_cold = (pull.sum() * free[0] + kick) / (1 - pull.sum() * gain[0])
        mixed = (sum(pull * free[1:]) + kick) / (1 - sum(pull * gain[1:]))
        force = jnp.where(_ROWS == 0, all_cold, mixed)
        return jnp.stack([free + gain * force, free_rate + response * force])

    start = jnp.zeros((2, len(_ROWS), len(k)))
    contrast = _integrate(stage, start, epochs, lambda state: state[0])
    cold = (1 - baryons) * contrast[:, 1] + baryons * contrast[:, 2]
    states = _STREAM_WEIGHTS[0] * contrast[:, 3::2] + _STREAM_WEIGHTS[1] * contrast[:, 4::2]
    return cold / contrast[:, 0], states / cold[:, None]


def approximate(p: Parameters, counted: Array, k: Array) -> Array:
    """The reduced cold spectrum, and ln(P_m / P_cb), by `LN_A` and `k` (in h/Mpc).

    `counted` is the share of each neutrino state that counts as matter.
    """
    epochs = _epochs(p)
    shear = curvature_factor(k, p.Omega_k, JAX)
    # Below the first mode of a closed universe, solve the mode that has the levelled-off factor.
    ratio = -3 * p.Omega_k / (c.HUBBLE_DISTANCE * k) ** 2
    k = p.h * k * jnp.where(ratio > 0.3, jnp.sqrt(ratio / (1 - shear)), 1)

    unit = 0.4 * (k * c.HUBBLE_DISTANCE) ** 2 * shear / (p.omega_b + p.omega_cdm)
    suppression, neutrinos = _streaming(p, k, epochs)
    cold = _dust_contrast(p, k, shear, epochs) / unit * suppression

    a = np.exp(LN_A)[:, None]
    shares = counted * neutrino_density(jnp.stack(p.masses), a, JAX) / Background(p).cold(a)
    total = (1 + (shares[..., None] * neutrinos).sum(axis=1)) / (1 + shares.sum(axis=1))[:, None]
    return 2 * jnp.log(jnp.stack([cold, total]))
