"""Every solve that the accuracy suite reads, and where the committed solves live."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from emu_pk.background import Background
from emu_pk.domain import dark_energy_today_and_early
from emu_pk.parameters import NAMES, Parameters
from emu_pk.reference import differences
from emu_pk.reference.held_out import DESIGNS, cosmologies, spectrum_request, spectrum_requests
from emu_pk.reference.regions import slowest_expansion
from emu_pk.reference.request import Modes, Request

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the suite inside the package; a checkout has it alongside.
SUITE = next(
    (folder for folder in [_PACKAGE / "accuracy_tests"] if folder.is_dir()),
    _PACKAGE.parent / "accuracy_tests",
)
HELD_OUT_SOLVES = SUITE / "solves"
TRAINING_SOLVES = _PACKAGE.parent / "solves"

ZERO_MASS = "sum_mnu_at_0"
# Where a truncated neutrino hierarchy would show most.
TRUNCATION_PARAMETERS = ("sum_mnu", "omega_cdm")
TRUNCATION_INDEX = 3  # in the derivative design: equal masses of 0.44 eV in all
PINNED_FILE = SUITE / "pinned.json"
# The samples of what a search has found, each with a limit of its own. None is a random design.
PINNED = (
    "pinned",
    "pinned_dark_energy_era",
    "pinned_early_dark_energy",
    "pinned_near_bounce",
    "pinned_sudden_stall",
)
FORECAST_FIDUCIAL = Parameters(0.02237, 0.12, 0.6736, 0.9649, 3.044, 0.06, nu_r1=0.0, nu_r2=0.0)
FORECAST_K = np.linspace(0.012, 0.244, 30)
FORECAST_Z = np.array([0.6, 1.0, 1.4, 1.8])


def derivative_cosmologies(sample: str) -> tuple[Parameters, ...]:
    """Where a derivative is scored. Those in the mass fractions vanish unless masses differ."""
    points = cosmologies(DESIGNS["derivative"], sample in differences.MASS_FRACTIONS)
    if sample == ZERO_MASS:
        return tuple(p._replace(sum_mnu=0.0, nu_r1=1 / 3, nu_r2=1 / 3) for p in points)
    return points


def differenced_name(sample: str) -> str:
    return "sum_mnu" if sample == ZERO_MASS else sample


@cache
def floor_pairs() -> list[tuple[Request, Request]]:
    """The same few cosmologies at the reference's precision and one level up."""
    subset = [("tail", 0), ("core", 1), ("wide", 0), ("quintessence", 1), ("lcdm", 0)]
    return [
        tuple(  # type: ignore[misc]
            spectrum_request(cosmologies(DESIGNS[name])[index], tail=name == "tail", level=level)
            for level in ("converged", "higher")
        )
        for name, index in subset
    ]


def dense_request(p: Parameters) -> Request:
    """Enough nodes that integrals over the spectrum converge, and redshifts to difference."""
    grid = {"P_k_max_1/Mpc": 0.5, "k_per_decade_for_pk": 12, "k_per_decade_for_bao": 80}
    modes = [
        Modes("acoustic", [0.05 * p.h], grid | {"k_bao_width": 5}),
        # The last of the BAO, at three or more nodes a period.
        Modes("small", [*np.arange(0.53, 0.85, 0.016), 0.87, 0.92, 1.0, 1.2, 1.6, 2.3, 3.4]),
        Modes("tail", [k * p.h for k in (10.0, 18.0, 32.0, 56.0, 100.0, 170.0, 300.0)]),
    ]
    return Request(p, modes, differences.redshift_request(p).z)


def forecast_request(p: Parameters) -> Request:
    return Request(p, [Modes("acoustic", FORECAST_K * p.h)], FORECAST_Z)


def _forecast_requests() -> list[Request]:
    moved = [
        differences.shifted(FORECAST_FIDUCIAL, name, offset)
        for name in NAMES[:8]
        if name in differences.DIFFERENCED
        for offset in differences.parameter_stencil(FORECAST_FIDUCIAL, name).offsets
    ]
    return [forecast_request(p) for p in (FORECAST_FIDUCIAL, *moved)]


def weakness(p: Parameters) -> str:
    """The sample in `PINNED` that a find belongs to."""
    if not -0.03 < dark_energy_today_and_early(p)[1] < 0.5:
        return "pinned_early_dark_energy"
    if Background(p).dark_energy_fraction(1 / 6) > 0.6:
        return "pinned_dark_energy_era"
    if slowest_expansion(p) < 0.36:
        return "pinned_sudden_stall" if p.w0 > -1.2 else "pinned_near_bounce"
    return "pinned"


def pinned_requests() -> list[Request]:
    """The worst cosmologies that `python -m emu_pk.validation.hunt` has found."""
    finds = json.loads(PINNED_FILE.read_bytes())
    return [spectrum_request(Parameters(**find)) for find in finds]


def held_out_requests() -> list[Request]:
    requests = [
        request
        for name, design in DESIGNS.items()
        if name not in ("derivative", "quantities")
        for request in spectrum_requests(design)
    ]
    for sample in (*differences.DIFFERENCED, ZERO_MASS):
        for p in derivative_cosmologies(sample):
            requests += differences.parameter_requests(p, differenced_name(sample))
    points = derivative_cosmologies("z")
    requests += map(differences.redshift_request, points)
    for name in TRUNCATION_PARAMETERS:
        requests += differences.parameter_requests(points[TRUNCATION_INDEX], name, "converged")
    requests += [request for pair in floor_pairs() for request in pair]
    requests += pinned_requests() + _forecast_requests()
    return requests + [dense_request(p) for p in cosmologies(DESIGNS["quantities"])]
