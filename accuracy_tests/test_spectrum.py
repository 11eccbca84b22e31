"""P(k, z) against held-out solves of converged CLASS. The limits are in limits.toml.

amplitude  |P / P_ref - 1| at k = 0.05 h/Mpc
shape      its largest value from 1e-3 to 10 h/Mpc, once the amplitude is divided out
total      the same with nothing divided out
acoustic, tail, horizon, band
           total over 0.1 to 0.3, 10 to 300, the first mode to 1e-3, and --k-range
"""

import pytest

from emu_pk.domain import K_RANGE
from emu_pk.reference.held_out import REDSHIFTS
from emu_pk.validation.judging import plain
from emu_pk.validation.metrics import Error
from emu_pk.validation.subject import NotCovered


@pytest.mark.claims("amplitude", "shape", "total", "acoustic", "tail", "horizon", "band")
def test_claim(claim, scorer, judge, keep_details):
    scores = scorer.spectrum_scores(claim)
    if claim[2:] == ("m", 0, "max"):
        keep_details(**details_for_figures(claim, scores, scorer))
    judge(claim, scores, floors=scorer.precision_scores(claim.metric, claim.field, [claim.z]))


def details_for_figures(claim, scores, scorer):
    answered = [isinstance(score.error, Error) for score in scores]
    if claim.metric == "total":
        errors = [
            plain(s.error.value, 3) if ok else None for s, ok in zip(scores, answered, strict=True)
        ]
        return {"errors": {claim.sample: errors}}
    if claim.metric != "tail" or not all(answered):
        return {}
    residuals = {}
    for index, request in enumerate(scorer.requests("tail", "core")[:12]):
        try:
            k, ratio = scorer.ratio(request, "m", K_RANGE, REDSHIFTS[:1])
        except NotCovered:
            continue
        curve = {"k": k, "residual": 100 * (ratio[0] - 1)}
        residuals[f"{index:02}"] = {n: [plain(x, 3) for x in values] for n, values in curve.items()}
    return {"residuals": residuals}
