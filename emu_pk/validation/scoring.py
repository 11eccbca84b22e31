"""Each cosmology's error, from the subject's answers and the stored solves."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from emu_pk.constants import K_PIVOT
from emu_pk.domain import Range, within
from emu_pk.parameters import Array, Parameters
from emu_pk.reference import catalogue, differences
from emu_pk.reference.held_out import DESIGNS, REDSHIFTS, spectrum_requests
from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve
from emu_pk.validation import metrics
from emu_pk.validation.claims import EXACT, USER, USER_BAND, Claim
from emu_pk.validation.metrics import BANDS, Error
from emu_pk.validation.subject import NotCovered, Subject


class Score(NamedTuple):
    """One cosmology's error, or why it has none."""

    params: Parameters
    error: Error | NotCovered


def score_each(points: Iterable[Any], error_of: Callable[[Any], Error]) -> list[Score]:
    """`points` are cosmologies, or requests for them."""
    scores = []
    for point in points:
        p = point.params if isinstance(point, Request) else point
        try:
            scores.append(Score(p, error_of(point)))
        except NotCovered as reason:
            scores.append(Score(p, reason))
    return scores


def design_of(metric: str, sample: str, band: Range | None = None) -> str:
    """The tail of core has a smaller design of its own."""
    in_tail = metric == "tail" or (metric == USER_BAND and band and band[1] > BANDS["tail"][0])
    return "tail" if in_tail and sample == "core" else sample


@cache
def design_requests(design: str) -> list[Request]:
    if design in catalogue.PINNED:
        return [r for r in catalogue.pinned_requests() if catalogue.weakness(r.params) == design]
    return spectrum_requests(DESIGNS[design])


def _nodes_in(solve: Solve, band: Range) -> Array:
    inside = within(solve.k, band)
    if not inside.any():
        raise NotCovered(f"the reference has no node from {band[0]:g} to {band[1]:g} h/Mpc")
    return inside


class Scorer:
    def __init__(
        self,
        subject: Subject,
        load: Callable[[Request], Solve],
        user_requests: Sequence[Request] = (),
        user_band: Range | None = None,
    ) -> None:
        self.subject, self.user_requests, self.user_band = subject, user_requests, user_band
        self._load, self._solves = load, dict[str, Solve]()
        self.ratio = cache(self._ratio)
        self._spectrum_scores = cache(self._score_spectra)
        self._derivative_scores = cache(self._score_derivatives)
        self._point = cache(differences.point_request)
        self._reference_derivatives = cache(self._difference_reference)

    def load(self, request: Request) -> Solve:
        if request.key not in self._solves:
            self._solves[request.key] = self._load(request)
        return self._solves[request.key]

    def requests(self, metric: str, sample: str) -> Sequence[Request]:
        if sample == USER:
            return self.user_requests
        return design_requests(design_of(metric, sample, self.user_band))

    def band(self, metric: str) -> Range:
        return self.user_band if metric == USER_BAND and self.user_band else BANDS[metric]

    def _ratio(
        self, request: Request, field: str, band: Range, z: tuple[float, ...]
    ) -> tuple[Array, Array]:
        excusable = self.subject.is_foreign or request in self.user_requests
        if excusable and not self.subject.contains(request.params):
            raise NotCovered("outside its domain")
        solve = self.load(request)
        inside = _nodes_in(solve, band)
        k = np.clip(solve.k[inside], *band)  # the stored nodes are rounded in 1/Mpc
        reference = solve.field(field)[[REDSHIFTS.index(value) for value in z]][:, inside]
        return k, self.subject.power(field, k, z, request.params) / reference

    def spectrum_error(self, request: Request, metric: str, field: str, z: float) -> Error:
        covered = getattr(self.subject.emulator, "z_range", (0, np.inf))
        together = tuple(value for value in REDSHIFTS if within(value, covered) or value == z)
        k, ratio = self.ratio(request, field, self.band(metric), together)
        return metrics.spectrum_error(metric, k, ratio[together.index(z)])

    def _score_spectra(self, metric: str, sample: str, field: str, z: float) -> list[Score]:
        error_of = partial(self.spectrum_error, metric=metric, field=field, z=z)
        return score_each(self.requests(metric, sample), error_of)

    def spectrum_scores(self, claim: Claim) -> list[Score]:
        return self._spectrum_scores(*claim[:4])

    def precision_scores(self, metric: str, field: str, redshifts: Sequence[float]) -> list[Score]:
        """The reference against CLASS one level higher: its worst over `redshifts`."""
        scores = []
        for converged, higher in catalogue.floor_pairs():
            solve = self.load(converged)
            inside = within(solve.k, self.band(metric))
            if inside.sum() > (metric == "tail"):
                ratio = (solve.field(field) / self.load(higher).field(field))[:, inside]
                rows = (ratio[REDSHIFTS.index(z)] for z in redshifts)
                worst = max(metrics.spectrum_error(metric, solve.k[inside], row) for row in rows)
                scores.append(Score(converged.params, worst))
        return scores

    def _difference_reference(
        self, sample: str, p: Parameters, field: str, z: float, level: str
    ) -> list[Array]:
        """dlnP of CLASS at the full step and at half of it."""
        if sample in EXACT:
            k = differences.WAVENUMBERS
            return [np.log(k * p.h / K_PIVOT) if sample == "n_s" else np.ones_like(k)] * 2
        name = catalogue.differenced_name(sample)

        def ln_power(offset: float) -> Array:
            if name == "z":
                solve, at = self.load(differences.redshift_request(p)), z + offset
            else:
                moved = differences.shifted(p, name, offset)
                solve, at = self.load(self._point(moved, level)), z
            return np.log(solve.field(field)[np.abs(solve.z - at).argmin()])

        stencil = (
            differences.redshift_stencil(z)
            if name == "z"
            else differences.parameter_stencil(p, name)
        )
        return [each.apply(ln_power) for each in differences.with_half(stencil)]

    def _score_derivatives(self, sample: str, field: str, z: float) -> list[Score]:
        k, name = differences.WAVENUMBERS, catalogue.differenced_name(sample)

        def error_of(p: Parameters) -> Error:
            derivative = self.subject.derivative(field, name, k, z, p)
            reference, _ = self._reference_derivatives(sample, p, field, z, "difference")
            return metrics.derivative_error(k, derivative, reference)

        return score_each(catalogue.derivative_cosmologies(sample), error_of)

    def derivative_scores(self, claim: Claim) -> list[Score]:
        return self._derivative_scores(*claim[1:4])

    def half_step_scores(self, claim: Claim) -> list[Score]:
        def error_of(p: Parameters) -> Error:
            full, half = self._reference_derivatives(
                claim.sample, p, claim.field, claim.z, "difference"
            )
            return metrics.derivative_error(differences.WAVENUMBERS, half, full)

        return score_each(catalogue.derivative_cosmologies(claim.sample), error_of)

    def truncation_scores(self, claim: Claim) -> list[Score]:
        """Derivatives with the short neutrino hierarchy against the full one's, at the worst k."""
        p = catalogue.derivative_cosmologies(claim.sample)[catalogue.TRUNCATION_INDEX]
        short, full = (
            self._reference_derivatives(claim.sample, p, claim.field, claim.z, level)[0]
            for level in ("difference", "converged")
        )
        return [Score(p, metrics.largest(differences.WAVENUMBERS, short / full - 1))]
