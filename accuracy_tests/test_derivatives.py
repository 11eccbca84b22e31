"""dlnP/dtheta and dlnP/dz against finite differences of CLASS, at twelve wavenumbers."""

from functools import partial

import numpy as np
import pytest

from emu_pk.cosmology.parameters import MASS_FRACTIONS, NAMES
from emu_pk.reference import samples
from emu_pk.reference.differences import DIFFERENCED, ORDERED_MASS, REDSHIFTS
from emu_pk.reference.differences import WAVENUMBERS as K
from emu_pk.validation.claims import Floor, claim
from emu_pk.validation.forecast import class_errors, marginalised_errors
from emu_pk.validation.judging import statistic_of
from emu_pk.validation.limits import limit_of
from emu_pk.validation.metrics import median
from emu_pk.validation.truth import HALF_THE_STEP, HalfStep

REPORT_ORDER = 2
BOTH = ("m", "cb")
DIFFERENCED_IN_CORE = [name for name in DIFFERENCED if name in NAMES]
SLOPES = {"title": "Derivatives", "metric": "derivative", "fields": BOTH, "redshifts": REDSHIFTS}
SLOPES |= {"floor": HALF_THE_STEP, "by_redshift": True}
FLOORS = {"title": "Floors of the derivatives", "metric": "derivative_floor", "fields": BOTH}
FLOORS |= {"statistics": ["median"], "of_reference": True}


def slopes_in(names):
    return {name: samples.slopes(name) for name in names}


SECOND = ("omega_b", "omega_cdm", "h", "sum_mnu", "w0", "wa", "Omega_k", "nu_r1", "nu_r2", "z")
IN_A_SECOND_DESIGN = {
    f"{name}_in_second_design": samples.held_out_only(
        partial(samples.slopes(name, "core_derivative"), "held-out")
    )
    for name in SECOND
}
IN_OPTIONS = {name: samples.slopes(name, "extended_derivative") for name in ("N_eff", "alpha_s")}
WITH_ORDERING = {ORDERED_MASS: samples.slopes(ORDERED_MASS, "light_derivative")}
IN_LENSING = {
    f"{name}_in_lensing": samples.slopes(name, "lensing_derivative")
    for name in ("omega_b", "omega_cdm", "h", "sum_mnu", "w0")
}


def slope_error(emulator, solve):
    ours, theirs = emulator.slope(solve.varied, K, solve.z, solve.params), solve.slope()
    # A difference of CLASS can also round to exactly zero, where a parameter does nothing.
    least = solve.typical_slope() if solve.varied in MASS_FRACTIONS else 1e-30
    return median((ours - theirs) / np.maximum(abs(theirs), least), K)


@claim(samples=slopes_in(name for name in (*NAMES, "z") if name not in MASS_FRACTIONS), **SLOPES)
def test_derivative(emulator, solve):
    """The median over k of the fractional error in dlnP, for core cosmologies. In z it is
    one-sided at 0 and 5.

    Limits: the project's targets at z = 0. Elsewhere they are what the weights achieve, which for
    `w0` and `wa` is less at high z, where dark energy does little.
    """
    return slope_error(emulator, solve)


@claim(samples=slopes_in(MASS_FRACTIONS), **SLOPES)
def test_derivative_near_zero(emulator, solve):
    """The same for slopes that can vanish, so that the error is taken against the slope's typical
    size wherever that is larger.

    Limits: what the weights achieve, and always under the score of a derivative of zero.
    """
    return slope_error(emulator, solve)


@claim(samples=IN_A_SECOND_DESIGN, **SLOPES | {"redshifts": [0.0], "statistics": ["median"]})
def test_derivative_in_a_second_design(emulator, solve):
    """Those at z = 0, for twelve more core cosmologies with a seed of their own.

    Limits: within the project's targets.
    """
    return slope_error(emulator, solve)


@claim(samples=IN_OPTIONS, **SLOPES)
def test_derivative_in_an_option(emulator, solve):
    """The same for two optional parameters, in extended.

    Limits: the project's target for `N_eff`. The running is exact.
    """
    return slope_error(emulator, solve)


@claim(samples=WITH_ORDERING, **SLOPES)
def test_derivative_with_the_ordering_held(emulator, solve):
    """That in `sum_mnu`, for survey cosmologies in the normal or inverted ordering with a lightest
    state from 0.5 to 3 meV. They include Planck's at 0.06 and 0.1 eV.

    Limits: the project's target, since these are the usual fiducials of a forecast.
    """
    return slope_error(emulator, solve)


@claim(samples=IN_LENSING, **SLOPES | {"redshifts": REDSHIFTS[:-1]})
def test_derivative_in_lensing(emulator, solve):
    """Those in the parameters that the lensing prior varies.

    Limits: the project's target at z = 0, and elsewhere what the weights achieve.
    """
    return slope_error(emulator, solve)


@claim(
    samples=IN_LENSING, **SLOPES | {"redshifts": REDSHIFTS[-1:], "statistics": ["median", "p90"]}
)
def test_derivative_in_lensing_at_z5(emulator, solve):
    """The same at z = 5, with no maximum. For `w0` near -2 the slope there all but vanishes, and
    its error reaches its own size, so that no limit could tell it from a derivative of zero.

    Limits: what the weights achieve.
    """
    return slope_error(emulator, solve)


class Flat:
    def __init__(self, solve):
        pass

    def slope(self, *_):
        return np.zeros_like(K)


@pytest.mark.limits
@pytest.mark.parametrize(
    "test",
    [test_derivative, test_derivative_near_zero, test_derivative_in_a_second_design,
     test_derivative_in_an_option, test_derivative_with_the_ordering_held,
     test_derivative_in_lensing, test_derivative_in_lensing_at_z5],
    ids=lambda test: test.__name__,
)  # fmt: skip
def test_no_limit_admits_a_derivative_of_zero(scorer, test):
    def score(claim):
        return statistic_of(scorer.stand_in_scores(test.kind, claim, Floor(Flat)), claim.statistic)

    assert {c.id: score(c) for c in test.kind.claims() if not limit_of(c) < score(c)} == {}


@claim(samples=slopes_in(DIFFERENCED_IN_CORE) | WITH_ORDERING
       | {"N_eff": IN_OPTIONS["N_eff"]}, redshifts=[0.0], **FLOORS)  # fmt: skip
def test_floor_in_a_parameter(emulator, solve):
    """The derivative's error, with CLASS at half the step in the emulator's place.

    Limits: half the target for that derivative, so that meeting the target means something.
    """
    return slope_error(HalfStep(solve), solve)


@claim(samples=slopes_in(["z"]), redshifts=[0.0, 0.5, 1.0, 2.0], **FLOORS)
def test_floor_in_redshift(emulator, solve):
    """The same in z, up to 2.

    Limits: likewise.
    """
    return slope_error(HalfStep(solve), solve)


@claim(title="Fisher forecast", samples={"galaxy_survey": samples.forecast}, fields=["cb"],
       statistics=["max"])  # fmt: skip
def test_forecast(emulator, solve):
    """The largest difference between a galaxy survey's marginalised errors on eight parameters
    from the emulator's derivatives and from CLASS's.

    Limits: well under the precision to which forecasts are quoted.
    """
    k, redshifts, p = samples.FORECAST_K, tuple(samples.FORECAST_Z), solve.params
    ours = marginalised_errors(
        p,
        emulator.pk(k, redshifts, p),
        lambda name: [emulator.slope(name, k, z, p) for z in redshifts],
    )
    return abs(ours / class_errors(p, solve.truth.load) - 1).max()
