"""Applying a claim's formula to each cosmology of its sample."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from emu_pk._arrays import Range
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.samples import Point
from emu_pk.validation.claims import Claim, Floor, Kind
from emu_pk.validation.limits import USER
from emu_pk.validation.metrics import Error
from emu_pk.validation.subject import NotCovered, Subject, View
from emu_pk.validation.truth import Case, Truth


class Score(NamedTuple):
    """One cosmology's error in per cent, or why it has none."""

    params: Parameters
    error: Error | NotCovered


class Scorer:
    def __init__(
        self, subjects: Mapping[str, Subject], truth: Truth, band: Range | None = None
    ) -> None:
        """`subjects` holds the emulator on each of its back ends."""
        self.subjects, self.truth, self.band = subjects, truth, band
        self.subject = subjects["jax"]
        self._scores, self._floors = cache(self._of_emulator), cache(self._of_stand_in)
        self.points = cache(lambda kind, sample: kind.samples[sample](truth.split))

    def case(self, claim: Claim, point: Point) -> Case:
        field, z = claim.field or "m", claim.z or 0.0
        return Case(self.truth, claim.sample, point.params, point.requests, field, z, self.band)

    def _apply(
        self, kind: Kind, claim: Claim, points: Sequence[Point], emulator: Callable[[Case], Any]
    ) -> list[Score]:
        scores = []
        for point in points:
            try:
                case = self.case(claim, point)
                error = kind.formula(emulator(case), case)
                value, *place = error if isinstance(error, Error) else (float(error),)
                scores.append(Score(point.params, Error(100 * value, *place)))
            except NotCovered as reason:
                scores.append(Score(point.params, reason))
        return scores

    def _of_emulator(self, kind: Kind, claim: Claim) -> list[Score]:
        subject = self.subjects[claim.backend]
        view, may_decline = View(subject, claim.field), subject.is_foreign or claim.sample == USER

        def emulator(case: Case) -> View:
            if may_decline and not subject.contains(case.params):
                raise NotCovered("outside its domain")
            return view

        return self._apply(kind, claim, self.points(kind, claim.sample), emulator)

    def _of_stand_in(self, kind: Kind, claim: Claim, floor: Floor) -> list[Score]:
        points = floor.sample("held-out") if floor.sample else self.points(kind, claim.sample)
        return self._apply(kind, claim, points, floor.stand_in)

    def scores(self, kind: Kind, claim: Claim) -> list[Score]:
        return self._scores(kind, claim._replace(statistic="max"))

    def stand_in_scores(self, kind: Kind, claim: Claim, floor: Floor) -> list[Score]:
        shared = claim._replace(statistic="max", backend="jax")
        if floor.sample:  # samples share it, unless they name different non-linear models
            shared = shared._replace(sample="".join(claim.sample.partition("_in_")[1:]))
        return self._floors(kind, shared, floor)
