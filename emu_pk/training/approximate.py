"""A smooth physical approximation to the reduced spectrum, which leaves little to be fitted.

Two linear systems run from deep in the radiation era on the exact background:

- dust and one PPF fluid (Fang, Hu & Lewis 2008) that stands for radiation and dark energy, which
  gives the turnover, the growth and everything on horizon scales;
- Newtonian cold matter, baryons and neutrinos, divided by the same with all of them cold, which
  gives free streaming, baryon drag and the pressure of the reionized gas.

Derivatives are with respect to ln a. Everything here needs float64.

No constant here need be exact, since the teacher fits whatever is left. Those that cite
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
from emu_pk.cosmology.background import Background, Radiation, drag_scale_factor
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import curvature_factor
from emu_pk.training.gas import gas_history

LN_A = np.linspace(-5.72, 0.0, 105)  # where results are returned
_EARLY_STEPS = [(-22.0, -9.0, 46), (-9.0, -6.6, 13), (-6.6, LN_A[0], 8)]
_STEPS = np.concatenate([*(np.linspace(*each, endpoint=False) for each in _EARLY_STEPS), LN_A])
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
    compton_drag: Array  # on the reionized gas, over H


def _epochs(p: Parameters, heated: bool) -> Epoch:
    """The background at every stage of every step."""
    a = jnp.exp(_STAGE_LN_A)
    background = Background(p, JAX)
    total, slope = jax.jvp(background.total, (a,), (a,))
    cold, slow = background.cold(a) / total, Radiation.of(p).per_ev * a / total
    inertia = (4 * total - slope - 2 * background.curvature(a)) / (3 * total)
    sound_speed_squared, compton_drag = gas_history(p, _STAGE_LN_A, heated)
    return Epoch(
        a=a,
        horizon=c.HUBBLE_DISTANCE * a / jnp.sqrt(total),
        friction=slope / (2 * total),
        cold=cold,
        slow_neutrinos=slow,
        fluid_inertia=inertia - cold - slow * p.sum_mnu,
        gas_sound_speed_squared=sound_speed_squared,
        compton_drag=compton_drag,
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
    curvature = -p.Omega_k * (p.h / (c.HUBBLE_DISTANCE * k)) ** 2  # 1 - shear would lose its digits

    def rates(e: Epoch, delta: Array, eta: Array, gamma: Array) -> Array:
        x2 = (k * e.horizon) ** 2
        dust = (e.cold + e.slow_neutrinos * p.sum_mnu) / (x2 * shear)
        alpha = eta + 1.5 * dust * delta - gamma
        source, cutoff = 1.5 * e.fluid_inertia * alpha, 0.16 * x2  # CLASS's c_Gamma is 0.4
        flow = -cutoff * (source / (1 + cutoff) + gamma) / (1 + 4.5 * dust)
        d_delta = 3 * flow - x2 * shear * alpha
        d_gamma = source / (1 + cutoff) - (1 + cutoff) * gamma
        return jnp.stack([d_delta, (flow - curvature * d_delta) / shear, d_gamma])

    def stage(e: Epoch, base: Array, tau: Array) -> Array:
        columns = [unit[:, None] - tau * rates(e, *unit) for unit in np.eye(3)]
        cofactors = [jnp.cross(columns[i - 2], columns[i - 1], axis=0) for i in range(3)]
        determinant = sum(cofactors[0] * columns[0])
        return jnp.stack([sum(row * base) for row in cofactors]) / determinant  # Cramer's rule

    start = jnp.outer(np.array([0, 1, 2 / 3]), jnp.ones_like(k))
    return _integrate(stage, start, epochs, lambda state: -state[0])


def _streaming(p: Parameters, k: Array, epochs: Epoch) -> tuple[Array, Array]:
    """Cold matter over its value were everything cold, and each neutrino state over cold matter."""
    masses = jnp.repeat(jnp.stack(p.masses), 2)
    baryons, radiation = p.omega_b / (p.omega_b + p.omega_cdm), Radiation.of(p)

    def stage(e: Epoch, base: Array, tau: Array) -> Array:
        loading = 0.75 * p.omega_b * e.a / radiation.photons
        coupled = jax.nn.sigmoid(jnp.log(0.8 * drag_scale_factor(p) / e.a) / 0.12)
        energy = jnp.hypot(masses * e.a / radiation.temperature, c.MEAN_NEUTRINO_MOMENTUM)
        speeds = jnp.hstack([0, 0, 0, np.tile(_STREAM_SPEEDS, 3) / energy])[:, None]
        neutrinos = e.slow_neutrinos * masses * np.tile(_STREAM_WEIGHTS, 3)
        pull = 1.5 * jnp.hstack([e.cold * (1 - baryons), e.cold * baryons, neutrinos])[:, None]

        x = k * e.horizon
        # Capped, or the tail of `coupled` would hold small scales long after the drag epoch.
        drag = coupled * x / jnp.sqrt(3 + 3 * loading + (x / 15) ** 2)
        damping = speeds * x + _IS_BARYONS * drag
        stiffness = damping**2 + _IS_BARYONS * e.gas_sound_speed_squared * x**2
        # Beyond the horizon, the photons move with the gas.
        friction = e.friction + _IS_BARYONS * e.compton_drag * x**2 / (x**2 + 9)
        response = tau / (1 + tau * (friction + 2 * damping) + tau**2 * stiffness)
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


def approximate(p: Parameters, k: Array, heated: bool) -> Array:
    """The reduced cold spectrum, and ln(P_m / P_cb), by `LN_A` and `k` (in h/Mpc).

    Reionization leaves the gas `heated` in CLASS, but not in CAMB.
    """
    epochs = _epochs(p, heated)
    shear = curvature_factor(k, p.Omega_k, JAX)
    # Below the first mode of a closed universe, solve the mode that has the levelled-off factor.
    ratio = -3 * p.Omega_k / (c.HUBBLE_DISTANCE * k) ** 2
    k = p.h * k * jnp.where(ratio > 0.3, jnp.sqrt(ratio / (1 - shear)), 1)

    unit = 0.4 * (k * c.HUBBLE_DISTANCE) ** 2 * shear / (p.omega_b + p.omega_cdm)
    suppression, neutrinos = _streaming(p, k, epochs)
    cold = _dust_contrast(p, k, shear, epochs) / unit * suppression

    a = np.exp(LN_A)[:, None]
    masses = jnp.stack(p.masses)
    densities = jnp.where(is_counted(masses), Radiation.of(p).neutrinos(masses, a, JAX), 0)
    shares = densities / Background(p).cold(a)
    total = (1 + (shares[..., None] * neutrinos).sum(axis=1)) / (1 + shares.sum(axis=1))[:, None]
    return 2 * jnp.log(jnp.stack([cold, total]))
