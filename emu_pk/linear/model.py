"""The spectrum from the weights: a shape in k r_drag, the growth equation, and what that misses."""

from typing import NamedTuple

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.domain import Domain
from emu_pk.linear.assembly import Wavenumbers
from emu_pk.linear.axes import Axes
from emu_pk.linear.features import Features, prepare
from emu_pk.linear.network import Network


class Knowledge(NamedTuple):
    """What is known of a call as it compiles. It affects only the speed."""

    constant_k: bool = False
    has_early_z: bool | None = None  # whether any redshift is past the start of the handover


def _for_field(network: Network, x: Array, f: Features, field: str, xp: Namespace) -> Array:
    """A network gives cold matter's coefficients, then those of ln(P_m / P_cb) per neutrino."""
    half = network.output.shape[1] // 2
    if field == "cb":
        return network._replace(output=network.output[:, :half])(x, xp)
    both = network(x, xp)
    return both[..., :half] + f.counted[..., None] * both[..., half:]


def known_growth(f: Features, field: str, xp: Namespace) -> Array:
    """ln P's change with z on small scales, where the neutrinos only dilute the contrast."""
    return f.ln_growth if field == "cb" else f.ln_growth - 2 * xp.log1p(f.counted)


class Weights(NamedTuple):
    shape: Network
    growth: Network
    early: Network
    domain: Domain
    axes: Axes

    @property
    def early_from(self) -> float:
        return self.axes.handover[0]

    def timeless(self, vector: Array, k: Array, xp: Namespace) -> Array:
        """P_cb at a high redshift, where it has all of its BAO, but for a constant factor."""
        f = prepare(vector, xp.zeros(1, k.dtype), xp)
        at = Wavenumbers(k, xp.log(k), f.scalars, xp)
        return at.power(self.axes.shape, self.shape(f.shape, xp))[0]

    def power(
        self, field: str, vector: Array, k: Array, z: Array, xp: Namespace, known: Knowledge
    ) -> Array:
        """By redshift and wavenumber."""
        f = prepare(vector, z, xp)
        at = Wavenumbers(k, xp.log(k), f.scalars, xp, known.constant_k)
        shape, exact = self.shape(f.shape, xp), known_growth(f, field, xp)[..., None]
        late = _for_field(self.growth, xp.after(shape, f.growth(xp)), f, field, xp)

        def without_early() -> Array:
            return at.along_k(self.axes.growth, exact + late)

        def with_early() -> Array:
            low, high = self.axes.handover
            t = xp.clip((z - low) * (1 / (high - low)), 0, 1)[:, None]
            share = t**3 * (10 + t * (6 * t - 15))
            early = share * _for_field(self.early, f.early(xp), f, field, xp)
            blended = at.along_k(self.axes.growth, exact + (1 - share) * late)
            return blended + at.along_u(self.axes.early, early)

        needed = xp.any(z > self.early_from) if known.has_early_z is None else known.has_early_z
        change = xp.either(needed, with_early, without_early)
        return at.power(self.axes.shape, shape, change)
