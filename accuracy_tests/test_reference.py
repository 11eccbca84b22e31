"""The truth is converged, is what the installed CLASS gives, and was kept from the training."""

from functools import cache

from scipy.spatial import KDTree

from emu_pk.reference import differences, samples
from emu_pk.reference.camb_batches import CAMB_SOLVES, camb_cosmologies
from emu_pk.reference.designs import EARLY_REDSHIFTS
from emu_pk.reference.designs import REDSHIFTS as SCORED
from emu_pk.reference.folders import TRAINING_SOLVES
from emu_pk.reference.solver import largest_difference
from emu_pk.reference.solver import solve as solve_afresh
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import scaled, teaching_solves
from emu_pk.validation.catalogue import catalogue
from emu_pk.validation.claims import claim
from emu_pk.validation.metrics import largest
from emu_pk.validation.truth import Converged

REPORT_ORDER = 6
OF_REFERENCE = {"title": "The reference", "of_reference": True, "statistics": ["max"]}
BANDS = {"total": (1e-3, 10), "horizon": (1e-4, 1e-3), "tail": (10, 300)}


def pairs_that_reach(k):
    def sample(split):
        pairs = samples.precision_pairs(split)
        return [pair for pair in pairs if k <= 10 or pair.requests[0].modes[-1].zone == "tail"]

    return sample


@claim(samples={name: pairs_that_reach(band[1]) for name, band in BANDS.items()},
       fields=["m", "cb"], **OF_REFERENCE)  # fmt: skip
def test_reference_floor(emulator, solve):
    """The reference's largest departure from CLASS one precision level higher, by band.

    Limits: under the emulator's, or its errors could not be told from the reference's.
    """
    k = solve.between(*BANDS[solve.sample])
    return largest(
        Converged(solve).pk(k, SCORED, solve.params) / solve.pk(k, SCORED) - 1, k, SCORED
    )


@claim(metric="reference_floor", samples={"broad": samples.broad_pairs}, fields=["m", "cb"],
       **OF_REFERENCE)  # fmt: skip
def test_reference_floor_in_broad(emulator, solve):
    """The same up to z = 200, for the most baryons in broad and with the optional parameters.

    Limits: under the emulator's there.
    """
    k, z = solve.between(*BANDS["total"]), SCORED + EARLY_REDSHIFTS
    return largest(Converged(solve).pk(k, z, solve.params) / solve.pk(k, z) - 1, k, z)


# The fourth cosmology has equal masses of 0.44 eV in all, where a short hierarchy would show most.
@claim(samples={name: samples.with_full_hierarchy(name, 3) for name in ("sum_mnu", "omega_cdm")},
       fields=["m", "cb"], redshifts=[0.0], **OF_REFERENCE)  # fmt: skip
def test_truncation(emulator, solve):
    """Derivatives from the short neutrino hierarchy that differences use, against the full one's,
    at the worst k.

    Limits: half the target for that derivative.
    """
    return largest(solve.slope() / solve.slope(level="converged") - 1, differences.WAVENUMBERS)


def three_kinds_of_solve():
    massive, massless, three_masses = (
        sample("held-out")[0]
        for sample in (samples.spectra("core"), samples.spectra("lcdm"), samples.slopes("nu_r1"))
    )
    return [massive, massless, three_masses]


@claim(samples={"store": samples.held_out_only(three_kinds_of_solve)}, **OF_REFERENCE)
def test_live(emulator, solve):
    """Three stored solves against the installed CLASS.

    Limits: what other compilers and processors change, at the same tolerance.
    """
    request = solve.requests[0]
    return largest_difference(solve_afresh(request), solve.truth.load(request))


@cache
def trained_or_guided():
    development = [request for design in catalogue("development").values() for request in design]
    stored = [p for p, _ in teaching_solves(Store(TRAINING_SOLVES))]
    guides = [request.params for request in development]
    return KDTree([scaled(p) for p in stored + camb_cosmologies(CAMB_SOLVES) + guides])


def every_held_out_solve():
    designs = catalogue("held-out")
    drawn = [name for name in designs if not name.startswith(("development", samples.SEARCH))]
    return samples.one_each(request for name in drawn for request in designs[name])


@claim(samples={"held_out": samples.held_out_only(every_held_out_solve)}, needs_solves=False,
       **OF_REFERENCE)  # fmt: skip
def test_separation(emulator, solve):
    """100 for a held-out cosmology within 0.02 of a training or development one, in units of each
    parameter's range, and otherwise 0.

    Limits: none may be so near.
    """
    return trained_or_guided().query(scaled(solve.params))[0] < 0.02
