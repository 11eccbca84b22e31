"""From a sample's scores to a recorded measurement and its assertion."""

import math
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest

from emu_pk.validation import metrics
from emu_pk.validation.claims import Claim, Kind
from emu_pk.validation.limits import USER, for_any_sample, limit_of, minimum_count, target_of
from emu_pk.validation.metrics import Error
from emu_pk.validation.scoring import Score, Scorer
from emu_pk.validation.subject import NotCovered

NOT_COVERED = "not covered"
# Clearly worse than the record is this factor, plus this share of the limit for rounding noise.
_WORSE_FACTOR, _WORSE_MARGIN = 1.5, 0.05

Note = Callable[[dict[str, Any]], None]


def plain(value: float | None, digits: int = 4) -> float | None:
    """A number that JSON can hold, at a precision that does not differ from run to run."""
    return float(f"{value:.{digits}g}") if value is not None and math.isfinite(value) else None


def _answered(scores: Sequence[Score]) -> dict[int, Error]:
    return {i: score.error for i, score in enumerate(scores) if isinstance(score.error, Error)}


def statistic_of(scores: Sequence[Score], statistic: str) -> float | None:
    values = [error.value for error in _answered(scores).values()]
    return metrics.summarise(np.array(values), statistic) if values else None


class Baseline(NamedTuple):
    """The shipped record, which no weights may fall clearly behind without a reason."""

    claims: Mapping[str, Any] = {}
    is_of_these_weights: bool = False
    reasons: Sequence[Sequence[str]] = ()  # each a pattern of claims, and why they may be worse

    def check(self, claim: Claim, value: float, limit: float, story: str, note: Note) -> None:
        if (recorded := self.claims.get(claim.id, {})).get("value") is None:
            return
        assert limit <= recorded["limit"], (
            f"{claim.id} had a limit of {recorded['limit']:g} %, and a limit is never loosened."
        )
        if value > _WORSE_FACTOR * recorded["value"] + _WORSE_MARGIN * limit:
            reason = next((why for each, why in self.reasons if fnmatchcase(claim.id, each)), None)
            assert reason, (
                f"{claim.id} is {value:.4g} %, clearly worse than the {recorded['value']:g} % in "
                f"the shipped record. To accept that, give --accept-worse PATTERN REASON. "
                f"Worst:\n{story}"
            )
            note({"worse": {"than": recorded["value"], "reason": reason}})
        elif self.is_of_these_weights and "worse" in recorded:
            note({"worse": recorded["worse"]})


class Judge:
    """It records first, and asserts after."""

    def __init__(self, scorer: Scorer, kinds: Mapping[Claim, Kind], baseline: Baseline) -> None:
        self.scorer, self.kinds, self.baseline = scorer, kinds, baseline
        self.is_development = scorer.truth.split == "development"

    def limit(self, claim: Claim) -> float:
        """Development samples are small, so they are held only to the limit on the maximum."""
        in_band, band = self.kinds[claim].limit_in_band, self.scorer.band
        limit = partial(in_band, band=band) if in_band else limit_of  # type: ignore[call-arg]
        loosest = claim._replace(statistic=self.kinds[claim].statistics[-1])
        return for_any_sample(limit, loosest if self.is_development else claim)

    def describe(self, claim: Claim, score: Score, limit: float) -> str:
        assert isinstance(score.error, Error)
        value, k, z = score.error
        lines = [f"  cosmology: {score.params}", f"  its error: {value:.4g} % (limit {limit:g} %)"]
        if k and (z := claim.z if z is None else z) is not None:
            call = self.scorer.subjects[claim.backend].reproduction(claim.field, k, z, score.params)
            lines[-1] += f" at z = {z:g}, worst at k = {k:.5g} h/Mpc"
            lines.append(f"  reproduce: {call}")
        return "\n".join(lines)

    def _decline(self, claim: Claim, message: str) -> None:
        assert self.scorer.subject.is_foreign or claim.sample == USER, (
            f"{claim.id}: unanswered: {message}"
        )
        pytest.skip(f"{NOT_COVERED}: {message}")

    def one_cosmology(self, claim: Claim, index: int) -> None:
        score, limit = self.scorer.scores(self.kinds[claim], claim)[index], self.limit(claim)
        if isinstance(score.error, NotCovered):
            self._decline(claim, str(score.error))
        elif not score.error.value <= limit:
            pytest.fail(self.describe(claim, score, limit), pytrace=False)

    def whole_sample(self, claim: Claim, note: Note) -> None:
        kind, limit = self.kinds[claim], self.limit(claim)
        note({"limit": limit, "target": target_of(claim)})
        scores = self.scorer.scores(kind, claim)
        note({"count": (count := len(_answered(scores)))})
        needed = 1 if self.is_development else minimum_count(claim)
        assert len(scores) >= needed, (
            f"{claim.id}: {len(scores)} cosmologies, not at least {needed}"
        )
        if count:
            self._assert_within(claim, scores, limit, note)
        if count < len(scores):
            reason = next(s.error for s in scores if isinstance(s.error, NotCovered))
            note({"not_covered": str(reason)})
            self._decline(claim, f"{len(scores) - count} of {len(scores)} cosmologies: {reason}")

    def _assert_within(
        self, claim: Claim, scores: Sequence[Score], limit: float, note: Note
    ) -> None:
        kind, errors = self.kinds[claim], _answered(scores)
        values = np.array([error.value for error in errors.values()])
        value, worst = metrics.summarise(values, claim.statistic), list(errors)[values.argmax()]
        floors = self.scorer.stand_in_scores(kind, claim, kind.floor) if kind.floor else []
        floor = statistic_of(floors, claim.statistic)
        interval = metrics.confidence_interval(values, claim.statistic)
        note(
            {
                "value": plain(value),
                "interval": [plain(end) for end in interval],
                "floor": plain(floor),
                "resolved": floor is None or value >= floor,
                "worst": {
                    "index": worst,
                    "error": plain(errors[worst].value),
                    "k": plain(errors[worst].k),
                },
            }
        )
        story = self.describe(claim, scores[worst], limit)
        assert value <= limit, (
            f"{claim.id} is {value:.4g} %, over its limit of {limit:g} %. Worst:\n{story}"
        )
        self.baseline.check(claim, value, limit, story, note)
