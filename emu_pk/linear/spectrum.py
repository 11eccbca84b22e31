"""One cosmology's spectrum as a function of (k, z)."""

from typing import NamedTuple

from emu_pk._arrays import Array, Real, is_traced
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.closed_form import ln_running
from emu_pk.linear.legacy import LegacyWeights
from emu_pk.linear.model import Evolved, Knowledge
from emu_pk.linear.weights import AnyWeights

CONTINUED_K_RANGE = (1e-8, 1e5)  # h/Mpc
# Times omega_m, in 1/Mpc: where the transfer function's logarithm is 0. Set by trial: 0.4 k_eq.
_LOG_GROWTH_SCALE = 0.03


class Spectrum(NamedTuple):
    """Its methods take `k` in h/Mpc and one-dimensional `z`, both inside the domain."""

    weights: AnyWeights
    xp: Namespace
    field: str
    vector: Array  # with NumPy, it may be rows of them
    known: Knowledge = Knowledge()
    primordial: Array | None = None  # for an integral: a factor on P, where its grid probes
    log10T_AGN: Array | None = None

    @property
    def params(self) -> Parameters:
        """If there are many, each is a column, which broadcasts against a row of wavenumbers."""
        return Parameters.of(self.vector if self.vector.ndim == 1 else self.vector[:, None])

    def at(self, z: Array) -> Evolved:
        return self.weights.evolved(self.vector, z, self.xp, self.known)

    def __call__(self, k: Array, z: Array) -> Array:
        if self.xp is NUMPY or isinstance(self.weights, LegacyWeights):
            return self.at(z)(self.field, k)
        weights = self.weights.only_for(self.field, None if is_traced(k) else k)
        return self._replace(weights=weights).at(z)(self.field, k)

    def at_top(self, k: Array) -> Array:
        """That of cold matter at a high redshift, where it has all of its BAO, times a constant."""
        return self.weights.timeless(self.vector, k, self.xp)

    def ln_running(self, k: Array) -> Real:
        p, xp = self.params, self.xp
        return 0.0 if p.alpha_s is None else ln_running(xp.log(k), xp.log(p.h), p.alpha_s)

    def edge(self, k: Array) -> Array:
        """The nearest wavenumbers in the domain."""
        xp, (lowest, highest) = self.xp, self.weights.domain.k
        return xp.where(k < lowest, lowest, xp.where(k > highest, highest, k))

    def continuation(self, k: Array) -> Array:
        """P over that at the `edge`: as k^n_s below the range, and k^(n_s - 4) ln^2 k above it."""
        p, xp, highest, edge = self.params, self.xp, self.weights.domain.k[1], self.edge(k)
        scale = _LOG_GROWTH_SCALE * (p.omega_b + p.omega_cdm) / p.h
        high = xp.where(k > highest, k, highest)
        transfer = (highest / high) ** 2 * xp.log(high / scale) / xp.log(highest / scale)
        factor = (k / edge) ** p.n_s * transfer**2
        if p.alpha_s is not None:
            factor *= xp.exp(self.ln_running(k) - self.ln_running(edge))
        return factor if k.ndim == 2 else factor[..., None, :]

    def continued(self, k: Array, z: Array) -> Array:
        return self(self.edge(k), z) * self.continuation(k)
