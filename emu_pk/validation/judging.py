"""From a sample's scores to a recorded measurement and its assertion."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pytest

from emu_pk.domain import Range
from emu_pk.validation import metrics
from emu_pk.validation.claims import USER, Claim, limit_of, minimum_count, target_of
from emu_pk.validation.metrics import Error
from emu_pk.validation.scoring import Score
from emu_pk.validation.subject import NotCovered, Subject

NOT_COVERED = "not covered"
# Clearly worse than the record is this factor, plus this share of the limit for rounding noise.
_WORSE_FACTOR, _WORSE_MARGIN = 1.5, 0.05


def plain(value: float | None, digits: int = 4) -> float | None:
    """A number that JSON can hold, at a precision that does not differ from run to run."""
    return float(f"{value:.{digits}g}") if value is not None and math.isfinite(value) else None


def _answered(scores: Sequence[Score]) -> tuple[list[int], list[Error]]:
    pairs = [(i, score.error) for i, score in enumerate(scores) if isinstance(score.error, Error)]
    return [index for index, _ in pairs], [error for _, error in pairs]


def describe(subject: Subject, claim: Claim, score: Score, limit: float) -> str:
    assert isinstance(score.error, Error)
    value, k = score.error
    lines = [f"  cosmology: {score.params}", f"  its error: {value:.4g} % (limit {limit:g} %)"]
    if claim.z is not None:
        lines[-1] += f" at z = {claim.z:g}, worst at k = {k:.5g} h/Mpc"
    if k:
        lines.append(
            f"  reproduce: {subject.reproduction(claim.field, k, claim.z or 0, score.params)}"
        )
    return "\n".join(lines)


class Judge:
    """Called by a test with a claim and its scores. It records first, and asserts after."""

    def __init__(
        self,
        subject: Subject,
        note: Callable[[dict[str, Any]], None],
        committed: Mapping[str, Any],
        band: Range | None,
    ) -> None:
        self.subject, self.note, self.committed, self.band = subject, note, committed, band

    def __call__(self, claim: Claim, scores: Sequence[Score], floors: Sequence[Score] = ()) -> None:
        limit = limit_of(claim, self.band)
        indices, errors = _answered(scores)
        self.note({"limit": limit, "target": target_of(claim), "count": len(errors)})
        needed = minimum_count(claim)
        assert len(scores) >= needed, (
            f"{claim.id}: {len(scores)} cosmologies, not at least {needed}"
        )
        if errors:
            self._assert_within(claim, scores, floors, limit)
        if len(errors) < len(scores):
            reason = next(s.error for s in scores if isinstance(s.error, NotCovered))
            message = f"{len(scores) - len(indices)} of {len(scores)} cosmologies: {reason}"
            assert self.subject.is_foreign or claim.sample == USER, (
                f"{claim.id}: unanswered: {message}"
            )
            pytest.skip(f"{NOT_COVERED}: {message}")

    def _assert_within(
        self, claim: Claim, scores: Sequence[Score], floors: Sequence[Score], limit: float
    ) -> None:
        indices, errors = _answered(scores)
        values = np.array([error.value for error in errors])
        value = metrics.summarise(values, claim.statistic)
        worst = int(np.argmax(values))
        floor_values = [error.value for error in _answered(floors)[1]]
        floor = metrics.summarise(np.array(floor_values), claim.statistic) if floor_values else None
        self.note(
            {
                "value": plain(value),
                "interval": [
                    plain(end) for end in metrics.confidence_interval(values, claim.statistic)
                ],
                "floor": plain(floor),
                "resolved": floor is None or value >= floor,
                "worst": {
                    "index": indices[worst],
                    "error": plain(values[worst]),
                    "k": plain(errors[worst].k),
                },
            }
        )
        story = describe(self.subject, claim, scores[indices[worst]], limit)
        assert value <= limit, (
            f"{claim.id} is {value:.4g} %, over its limit of {limit:g} %. Worst:\n{story}"
        )
        if (recorded := self.committed.get(claim.id, {}).get("value")) is not None:
            assert value <= _WORSE_FACTOR * recorded + _WORSE_MARGIN * limit, (
                f"{claim.id} is {value:.4g} %, clearly worse than the {recorded:g} % in the "
                f"shipped record. Worst:\n{story}"
            )
