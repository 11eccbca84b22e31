"""One cosmology's spectrum as a function of (k, z)."""

from typing import NamedTuple

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear import model

CONTINUED_K_RANGE = (1e-8, 1e5)  # h/Mpc
# Times omega_m, in 1/Mpc: where the transfer function's logarithm is 0. Set by trial: 0.4 k_eq.
_LOG_GROWTH_SCALE = 0.03


class Spectrum(NamedTuple):
    """Its methods take `k` in h/Mpc and one-dimensional `z`, both inside the domain."""

    weights: model.Weights
    xp: Namespace
    field: str
    vector: Array  # with NumPy, it may be rows of them
    constant_k: bool = False  # whether the wavenumbers will be known when the call compiles
    primordial: Array | None = None  # for an integral: a factor on P, where its grid probes

    @property
    def params(self) -> Parameters:
        """If there are many, each is a column, which broadcasts against a row of wavenumbers."""
        return Parameters.of(self.vector if self.vector.ndim == 1 else self.vector[:, None])

    def __call__(self, k: Array, z: Array) -> Array:
        inputs = self.weights.inputs(self.vector, z, self.xp)
        return model.power(self.weights, self.field, k, inputs, self.xp, self.constant_k)

    def at_top(self, k: Array) -> Array:
        """That of cold matter at the shape's redshift, where it has all of its BAO."""
        xp, weights = self.xp, self.weights
        inputs = weights.inputs(self.vector, xp.zeros(1, k.dtype), xp)
        shape = weights.shape(inputs.shape, xp)
        return model.top_spectrum(weights.axes, shape, k, xp.log(k), inputs, xp)

    def continued(self, k: Array, z: Array) -> Array:
        """Beyond the range too: as k^n_s below it, and as k^(n_s - 4) ln^2 k above it."""
        p, xp, (lowest, highest) = self.params, self.xp, self.weights.domain.k
        edge = xp.where(k < lowest, lowest, xp.where(k > highest, highest, k))
        scale = _LOG_GROWTH_SCALE * (p.omega_b + p.omega_cdm) / p.h
        high = xp.where(k > highest, k, highest)
        transfer = (highest / high) ** 2 * xp.log(high / scale) / xp.log(highest / scale)
        factor = (k / edge) ** p.n_s * transfer**2
        return self(edge, z) * (factor if k.ndim == 2 else factor[..., None, :])
