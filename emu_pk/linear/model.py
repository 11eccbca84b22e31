"""The spectrum from the weights: a shape in k r_drag, the growth equation, and what that misses."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from emu_pk._arrays import Array, is_traced
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.domain import Domain
from emu_pk.linear.assembly import Wavenumbers
from emu_pk.linear.axes import Axes
from emu_pk.linear.features import Features, prepare
from emu_pk.linear.network import Network

# From a field and wavenumbers to P, by redshift and wavenumber.
type Evolved = Callable[[str, Array], Array]


class Knowledge(NamedTuple):
    """What is known of a call as it compiles. It affects only the speed."""

    constant_k: bool = False
    has_early_z: bool | None = None  # whether any redshift is past the start of the handover


def _for_field(outputs: Array, nodes: int, f: Features, field: str) -> Array:
    """A network gives cold matter's coefficients, then those of ln(P_m / P_cb) per neutrino."""
    cold = outputs[..., :nodes]
    return cold if field == "cb" else cold + f.counted[..., None] * outputs[..., nodes:]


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

    def only_for(self, field: str, k: Array | None) -> Weights:
        """Without the outputs that neither this field nor these wavenumbers need."""
        axis = self.axes.growth
        kept, part = (slice(None), axis) if k is None or not k.size else axis.spanning(k)
        halves = self.growth.output.reshape(-1, 2, axis.nodes)[:, : 1 if field == "cb" else 2, kept]
        growth = self.growth._replace(output=halves.reshape(len(halves), -1))
        return self._replace(growth=growth, axes=self.axes._replace(growth=part))

    def timeless(self, vector: Array, k: Array, xp: Namespace) -> Array:
        """P_cb at a high redshift, where it has all of its BAO, but for a constant factor."""
        f = prepare(vector, xp.zeros(1, k.dtype), xp)
        at = Wavenumbers(k, xp.log(k), f.scalars, xp)
        return at.power(self.axes.shape, self.shape(f.shape, xp))[0]

    def evolved(self, vector: Array, z: Array, xp: Namespace, known: Knowledge) -> Evolved:
        """The networks run here, and so only once for any number of wavenumbers."""
        f = prepare(vector, z, xp)
        shape = self.shape(f.shape, xp)
        needed = xp.any(z > self.early_from) if known.has_early_z is None else known.has_early_z
        late = self.growth(xp.after(shape, f.growth(xp)), xp)
        # What a traced branch computes cannot be kept.
        early = (cache if needed is True else partial)(lambda: self.early(f.early(xp), xp))

        def power(field: str, k: Array) -> Array:
            constant = known.constant_k or (xp is not NUMPY and not is_traced(k))
            at = Wavenumbers(k, xp.log(k), f.scalars, xp, constant)
            exact = known_growth(f, field, xp)[..., None]
            learnt = _for_field(late, self.axes.growth.nodes, f, field)

            def without_early() -> Array:
                return at.along_k(self.axes.growth, exact + learnt)

            def with_early() -> Array:
                low, high = self.axes.handover
                t = xp.clip((z - low) * (1 / (high - low)), 0, 1)[:, None]
                share = t**3 * (10 + t * (6 * t - 15))
                rows = share * _for_field(early(), self.axes.early.nodes, f, field)
                blended = at.along_k(self.axes.growth, exact + (1 - share) * learnt)
                return blended + at.along_u(self.axes.early, rows)

            return at.power(self.axes.shape, shape, xp.either(needed, with_early, without_early))

        return power
