"""What claims add to the record, so that the figures can be drawn from it alone."""

from typing import Any

import numpy as np

from emu_pk.reference.regions import DRAWN_FROM
from emu_pk.validation.claims import Claim, Kind
from emu_pk.validation.judging import plain
from emu_pk.validation.metrics import Error
from emu_pk.validation.scoring import Scorer
from emu_pk.validation.subject import NotCovered, View

_CURVES = 12


def each_error(kind: Kind, claim: Claim, scorer: Scorer) -> dict[str, Any]:
    errors = [score.error for score in scorer.scores(kind, claim)]
    return {
        "errors": {
            claim.sample: [plain(e.value, 3) if isinstance(e, Error) else None for e in errors]
        }
    }


def residual_curves(kind: Kind, claim: Claim, scorer: Scorer) -> dict[str, Any]:
    curves = {}
    for index, point in enumerate(scorer.points(kind, claim.sample)[:_CURVES]):
        solve = scorer.case(claim, point)
        k = solve.between(*DRAWN_FROM.k)
        try:
            ratio = View(scorer.subject, claim.field).pk(k, solve.z, solve.params) / solve.pk(k)
        except NotCovered:
            continue
        curve = {"k": k, "residual": 100 * (ratio - 1)}
        curves[f"{index:02}"] = {n: [plain(x, 3) for x in np.asarray(v)] for n, v in curve.items()}
    return {"residuals": curves}
