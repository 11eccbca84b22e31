"""The temperature of the gas, and the photons' drag on it after reionization. It needs float64."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.background import ONE_MOMENTUM, Background, warmth
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.reionization import helium_per_hydrogen, reionized_electrons
from emu_pk.cosmology.standard import value_of

_LN_A = np.concatenate([np.arange(-23.0, -3.8, 0.05), np.arange(-3.8, 0.003, 0.005)])
_WIDTHS = np.gradient(_LN_A)
_BLUR = 0.05  # in ln a: a step of the integrator, which would otherwise jitter as z_reio moves
_COMPTON = 8.37e-3  # 8 sigma_T a_rad T^4 / (3 m_e c) today, over 100 km/s/Mpc
_ELECTRON_MASS = 5.446e-4  # over the proton's
_BOLTZMANN = 9.18e-14  # over m_p c^2, per kelvin


def _blurring(ln_a: Array) -> Array:
    """Takes values at `_LN_A` to `ln_a`. It keeps a step's place, and a smooth curve's values."""
    x = (ln_a.reshape(-1, 1) - _LN_A) / np.clip(-ln_a.reshape(-1, 1) / 4, 0.005, _BLUR)
    kernel = np.exp(-x * x / 2) * (3 - x * x) * _WIDTHS
    return kernel / kernel.sum(axis=1, keepdims=True)


def gas_history(p: Parameters, ln_a: Array, heated: bool) -> tuple[Array, Array]:
    """The sound speed squared, and the drag over H. Relic electrons always heat the gas."""
    a, helium = np.exp(_LN_A), value_of(p, "YHe", JAX)
    z, total = 1 / a - 1, Background(p, JAX, ONE_MOMENTUM).total(a)
    # The electrons left over from recombination go as H / n_H (Peebles 1968).
    expansion = jnp.sqrt(Background(p, JAX, ONE_MOMENTUM).total(1 / 300) * 300 / 1.09)
    relic = 8.5e-6 * expansion / (p.omega_b * (1 - helium)) * (1 + z / 230)
    reionized = reionized_electrons(p, z, JAX)
    electrons = jnp.minimum(relic, 1) + heated * reionized  # per hydrogen nucleus
    coupling = _COMPTON * warmth(p) ** 4 / (a**2 * jnp.sqrt(total))
    rate = coupling * electrons / (1 + helium_per_hydrogen(p, JAX) + electrons)

    # The ratio to the photon temperature relaxes.
    def relax(ratio: jax.Array, inputs: Any) -> tuple[jax.Array, jax.Array]:
        settled, kept = inputs
        return (ratio := settled + (ratio - settled) * kept), ratio

    mean_rate = (rate + jnp.roll(rate, 1).at[0].set(rate[0])) / 2
    kept = jnp.exp(-(1 + mean_rate) * np.diff(_LN_A, prepend=_LN_A[0]))
    ratio = jax.lax.scan(relax, jnp.ones(()), (mean_rate / (1 + mean_rate), kept))[1]
    adiabatic = 4 / 3 * ratio - jnp.gradient(ratio) / _WIDTHS / 3
    particles = (1 - helium) * (1 + electrons + helium_per_hydrogen(p, JAX))  # per proton mass
    sound = _BOLTZMANN * value_of(p, "T_cmb") * particles * adiabatic
    drag = coupling * _ELECTRON_MASS / 2 * (1 - helium) * reionized
    sound, drag = (jnp.stack([sound, drag]) @ _blurring(ln_a).T).reshape(2, *ln_a.shape)
    return sound / np.exp(ln_a), drag
