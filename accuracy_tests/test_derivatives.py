"""dlnP/dtheta and dlnP/dz against finite differences of CLASS.

A cosmology's score is the median over k of |d - d_ref| / |d_ref|. Its floor is the same measure
between the reference and the reference at half the step.
"""

import pytest

from emu_pk.validation.forecast import forecast_scores


@pytest.mark.claims("derivative")
def test_derivative(claim, scorer, judge):
    judge(claim, scorer.derivative_scores(claim), floors=scorer.half_step_scores(claim))


@pytest.mark.claims("derivative_floor")
def test_floor_is_under_half_the_target(claim, scorer, judge):
    judge(claim, scorer.half_step_scores(claim))


@pytest.mark.claims("truncation")
def test_short_neutrino_hierarchy_cancels_in_differences(claim, scorer, judge):
    judge(claim, scorer.truncation_scores(claim))


@pytest.mark.claims("forecast")
def test_marginalised_errors_of_a_fisher_forecast(claim, scorer, judge):
    judge(claim, forecast_scores(scorer))
