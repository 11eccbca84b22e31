"""The truth is converged, is what the installed CLASS gives, and was kept from the training."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from emu_pk.domain import WIDE
from emu_pk.parameters import NAMES
from emu_pk.reference import catalogue, differences, training_design
from emu_pk.reference.held_out import DESIGNS, REDSHIFTS, development_requests, spectrum_requests
from emu_pk.reference.solver import largest_difference, solve
from emu_pk.validation.metrics import Error
from emu_pk.validation.scoring import score_each

# In the seven parameters that are learnt, each scaled to its range in the wide box.
NEAREST_ALLOWED = 0.02


@pytest.mark.claims("reference_floor")
def test_one_precision_level_higher_changes_little(claim, scorer, judge):
    judge(claim, scorer.precision_scores(claim.sample, claim.field, REDSHIFTS))


@pytest.mark.claims("live")
def test_store_matches_installed_class(claim, scorer, judge):
    three_masses = catalogue.derivative_cosmologies("nu_r1")[0]
    requests = [
        spectrum_requests(DESIGNS["core"])[0],
        spectrum_requests(DESIGNS["lcdm"])[0],
        differences.parameter_requests(three_masses, "nu_r1")[0],
    ]
    judge(
        claim,
        score_each(requests, lambda r: Error(100 * largest_difference(solve(r), scorer.load(r)))),
    )


@pytest.mark.claims("separation")
def test_no_held_out_cosmology_is_near_the_training_data(claim, judge):
    """A cosmology scores 100 if it has a neighbour among those that trained or guided the model."""
    requests = training_design.training_requests() + development_requests()
    seen = [request.params for request in requests]

    def scaled(points):
        return np.array(points)[..., [NAMES.index(name) for name in WIDE]] / np.ptp(
            list(WIDE.values()), axis=1
        )

    tree = KDTree(scaled(seen))
    held_out = catalogue.held_out_requests()
    judge(
        claim,
        score_each(
            held_out, lambda r: Error(100.0 * (tree.query(scaled(r.params))[0] < NEAREST_ALLOWED))
        ),
    )
