"""What must hold of the non-linear spectrum everywhere, with no solver."""

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings

from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.validation import strategies

pytestmark = pytest.mark.ours
FIDUCIAL = Parameters(0.0224, 0.12, 0.68, 0.96, 3.0, 0.15)
HMCODE = [{}, {"log10T_AGN": 8.0}]
MODELS = [*HMCODE, {"model": "halofit"}]
K = np.geomspace(*DOMAIN.k, 64)


@pytest.fixture(scope="module")
def emu(scorer):
    return scorer.subjects["numpy"].emulator


@pytest.mark.parametrize("options", MODELS, ids=str)
@settings(max_examples=60, derandomize=True, database=None, deadline=None,
          suppress_health_check=list(HealthCheck))  # fmt: skip
@given(p=strategies.cosmologies(DOMAIN) | strategies.with_options(DOMAIN))
def test_the_boost_is_finite_and_tends_to_one(emu, options, p):
    try:
        boost = emu.boost(K, [0, 1, 3, 10, 40, 200], p, **options)
    except ValueError as error:
        assume("non-linear" not in str(error))
        raise
    assert np.all(np.isfinite(boost) & (boost > 0))
    np.testing.assert_allclose(boost[:, 0], 1, atol=1e-3)
    np.testing.assert_allclose(boost[-1, K < 1], 1, atol=3e-3)


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_no_seam_in_wavenumber(emu, options):
    """A jump of 1e-6 would show in these second differences."""
    ln_boost = np.log(emu.boost(np.geomspace(*DOMAIN.k, 100_001), [0, 2], FIDUCIAL, **options))
    assert np.abs(np.diff(ln_boost, 2)).max() < 1e-6


@pytest.mark.parametrize("options", HMCODE, ids=str)
def test_no_seam_in_redshift(emu, options):
    """The model has kinks, but no jump. The sharpest is where feedback runs out of gas."""
    z = np.geomspace(1, 1 + DOMAIN.z[1], 6001) - 1
    bends = np.abs(np.diff(np.log(emu.boost(K[::7], z, FIDUCIAL, **options)), 2, 0)).max(axis=1)
    assert np.sort(bends)[-3] < 1e-3 and bends.max() < 6e-3


def test_halofit_is_linear_where_no_scale_is_non_linear(emu):
    np.testing.assert_allclose(emu.boost(K, [12, 200], FIDUCIAL, model="halofit"), 1, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "at"), [("w0", -1.0), ("Omega_k", 0.0), ("omega_cdm", 0.3), ("sum_mnu", 0.13)]
)
@pytest.mark.parametrize("options", MODELS[1:], ids=str)
def test_no_seam_in_a_parameter(emu, options, name, at):
    """At 0.13 eV, CAMB at its defaults changes how it finds the BAO."""
    below, above = (FIDUCIAL._replace(**{name: at + e}) for e in (-1e-8, 1e-8))
    np.testing.assert_allclose(*(emu.boost(K, [0, 2], p, **options) for p in (below, above)), 1e-6)
