"""Primordial spectra other than the cosmology's own power law."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from emu_pk._arrays import Array, Real, Truth
from emu_pk._arrays.inputs import as_array
from emu_pk._arrays.namespace import NUMPY, namespace_for
from emu_pk._arrays.pytrees import keyed_attributes, pytree
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.verdicts import (
    all_hold,
    is_finite_running,
    objections,
    power_law_verdicts,
    refuse,
)

type Primordial = Callable[[Array], Real]

# The spectrum is computed for this flat power law, and multiplied by the user's over it.
_FLAT_AMPLITUDE = 1e-9
FLAT_SPECTRUM = {"n_s": 1.0, "ln10A_s": math.log(1e10 * _FLAT_AMPLITUDE), "alpha_s": 0.0}


def sample(primordial: Primordial, k: Array) -> Array:
    """Its ratio to the flat spectrum at `k`, in 1/Mpc. It is called every time: it may change."""
    if not callable(primordial):
        raise TypeError(f"primordial must be a function of k, but is {primordial!r:.80}.")
    values = as_array("The result of primordial", primordial(k))
    if values.shape not in ((), k.shape):
        raise ValueError(f"primordial gave shape {values.shape} for k of shape {k.shape}.")
    return namespace_for(values).broadcast_to(values * (1 / _FLAT_AMPLITUDE), k.shape)


def is_valid(ratio: Array) -> Truth:
    return (ratio >= 0) & (ratio < math.inf)


def sample_problems(k: Array, ratio: Array) -> list[str]:
    if np.all(valid := is_valid(ratio)):
        return []
    first = np.argmin(valid)
    return [
        f"primordial = {np.ravel(ratio)[first] * _FLAT_AMPLITUDE:.4g} at k = "
        f"{np.ravel(k)[first]:.4g} /Mpc, but a spectrum must be finite and not negative."
    ]


@pytree
class RunningSpectrum:
    """A primordial spectrum with a running index, for the `primordial` option."""

    def __init__(self, *, ln10A_s: Real, n_s: Real, alpha_s: Real) -> None:
        self.ln10A_s, self.n_s, self.alpha_s = ln10A_s, n_s, alpha_s
        self._checked()

    def _checked(self) -> tuple[Array, Array, Array]:
        """Bad values raise an error, or give a NaN amplitude if they are traced."""
        ln10A_s, n_s, alpha_s = (as_array(name, value) for name, value in vars(self).items())
        if ln10A_s.ndim or n_s.ndim or alpha_s.ndim:
            raise ValueError("RunningSpectrum takes one number each. For many, use `jax.vmap`.")
        verdicts = [*power_law_verdicts(ln10A_s, n_s), is_finite_running(alpha_s)]
        if (xp := namespace_for(ln10A_s, n_s, alpha_s)) is not NUMPY:
            return xp.nan_unless(all_hold(verdicts), ln10A_s), n_s, alpha_s
        refuse(objections(verdicts))
        return ln10A_s, n_s, alpha_s

    def __call__(self, k: Array) -> Array:
        ln10A_s, n_s, alpha_s = self._checked()
        xp = namespace_for(k := as_array("k", k), ln10A_s, n_s, alpha_s)
        ln_ratio = xp.log(k / c.K_PIVOT)
        return 1e-10 * xp.exp(ln10A_s + (n_s - 1 + alpha_s / 2 * ln_ratio) * ln_ratio)

    def tree_flatten_with_keys(self) -> tuple[Sequence[tuple[Any, Real]], None]:
        return keyed_attributes(self), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: Iterable[Real]) -> Self:
        spectrum = object.__new__(cls)  # JAX passes placeholders, which `__init__` must not see
        spectrum.ln10A_s, spectrum.n_s, spectrum.alpha_s = leaves
        return spectrum
