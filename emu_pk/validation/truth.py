"""What a claim's formula gets as `solve`: CLASS's answers for one cosmology, field and redshift."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from emu_pk._arrays import Array, Range, within
from emu_pk.cosmology.constants import K_PIVOT
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference import differences, samples
from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve
from emu_pk.validation.claims import Floor
from emu_pk.validation.integrals import Integrals
from emu_pk.validation.subject import NotCovered


def ln_power_slope(
    ln_power: Callable[[Parameters], Array], name: str, k: Array, p: Parameters, half: bool = False
) -> Array:
    """That in a parameter: by differences of CLASS, or in closed form."""
    if name in differences.EXACT:
        ln_ratio = np.log(k * p.h / K_PIVOT)
        return {"ln10A_s": np.ones_like(k), "n_s": ln_ratio, "alpha_s": ln_ratio**2 / 2}[name]
    stencil = differences.with_half(differences.parameter_stencil(p, name))[half]
    return stencil.apply(lambda offset: ln_power(differences.shifted(p, name, offset)))


class Truth:
    """The stored solves, and what is worked out from them, each once."""

    def __init__(self, load: Callable[[Request], Solve], split: str = "held-out") -> None:
        self.split, self.load = split, cache(load)
        self.nodes, self.rows = cache(self._nodes), cache(self._rows)
        self.slope, self.typical_slope = cache(self._slope), cache(self._typical_slope)
        self.integrals = cache(lambda request, field: Integrals(self.load(request), field))

    def _nodes(self, request: Request, band: Range) -> Array:
        k = self.load(request).k
        if not np.any(inside := within(k, band)) or not within(band[1], (0, float(k[-1]))):
            raise NotCovered(f"the reference does not span {band[0]:g} to {band[1]:g} h/Mpc")
        return np.clip(k[inside], *band)  # the stored nodes are rounded in 1/Mpc

    def _rows(self, request: Request, field: str) -> dict[float, Array]:
        solve = self.load(request)
        return dict(zip(solve.z.round(9).tolist(), solve.field(field), strict=True))

    def _slope(
        self, name: str, p: Parameters, field: str, z: float, half: bool, level: str
    ) -> Array:
        if name == "z":
            rows = self.rows(differences.redshift_request(p), field)
            stencil = differences.with_half(differences.redshift_stencil(z))[half]
            return stencil.apply(lambda offset: np.log(rows[round(z + offset, 9)]))

        def ln_power(moved: Parameters) -> Array:
            return np.log(self.rows(differences.point_request(moved, level), field)[z])

        return ln_power_slope(ln_power, name, differences.WAVENUMBERS, p, half)

    def _typical_slope(self, name: str, field: str, z: float) -> float:
        points = samples.slopes(name)(self.split)
        slopes = [self.slope(name, point.params, field, z, False, "difference") for point in points]
        return float(np.median(np.abs(slopes)))


class Case(NamedTuple):
    truth: Truth
    sample: str
    params: Parameters
    requests: Sequence[Request]  # the first is the one that `between` and `pk` read
    field: str
    z: float
    band: Range | None = None  # the user's

    def between(self, low: float, high: float) -> Array:
        """CLASS's own nodes there, in h/Mpc. Its spline between them would cost up to 0.1 %."""
        return self.truth.nodes(self.requests[0], (low, high))

    def pk(self, k: Array, z: float | tuple[float, ...] | None = None) -> Array:
        """At a run of nodes from `between`; and at the case's redshift, unless `z` is given."""
        rows, z = self.truth.rows(self.requests[0], self.field), self.z if z is None else z
        first = self.truth.load(self.requests[0]).k.searchsorted(k[0] * (1 - 1e-7))
        table = np.array([rows[each] for each in z]) if isinstance(z, tuple) else rows[z]
        return table[..., first : first + len(k)]

    @property
    def varied(self) -> str:
        """The parameter or quantity. Outside core, a sample is named as in `h_in_lensing`."""
        return self.sample.partition("_in_")[0]

    @property
    def model(self) -> str:
        """The non-linear one. Such a sample is named as in `survey_in_halofit`."""
        return self.sample.partition("_in_")[2]

    def slope(self, *, half: bool = False, level: str = "difference") -> Array:
        """dlnP in `varied`, at `differences.WAVENUMBERS`; with `half`, from half the step."""
        return self.truth.slope(self.varied, self.params, self.field, self.z, half, level)

    def typical_slope(self) -> float:
        """The median size of `slope`, over those wavenumbers and ordinary cosmologies."""
        return self.truth.typical_slope(self.varied, self.field, self.z)

    @property
    def integrals(self) -> Integrals:
        return self.truth.integrals(self.requests[0], self.field)


class Converged(NamedTuple):
    """CLASS at the reference's precision, in a case of `samples.precision_pairs`."""

    case: Case

    def pk(self, k: Array, z: float | tuple[float, ...], _: Parameters) -> Array:
        return self.case._replace(requests=self.case.requests[1:]).pk(k, z)


class HalfStep(NamedTuple):
    """CLASS, differenced with half the step."""

    case: Case

    def slope(self, *_: object) -> Array:
        return self.case.slope(half=True)


ONE_LEVEL_UP = Floor(Converged, samples.precision_pairs)
ONE_LEVEL_UP_IN_BROAD = Floor(Converged, samples.broad_pairs)
HALF_THE_STEP = Floor(HalfStep)
