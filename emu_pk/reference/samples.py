"""The samples of the claims: cosmologies of each split, with the solves that they need."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from emu_pk.cosmology.parameters import MASS_FRACTIONS, Parameters
from emu_pk.cosmology.standard import in_full
from emu_pk.reference import differences
from emu_pk.reference.designs import (
    LIGHT_FIDUCIALS,
    SPLITS,
    cosmologies,
    ordered_cosmologies,
    spectrum_request,
    spectrum_requests,
)
from emu_pk.reference.folders import PINNED_FILE, SUITE_SOLVES
from emu_pk.reference.regions import REGIONS
from emu_pk.reference.request import Modes, Request
from emu_pk.reference.store import Store

# The designs that hold the finds of a search: of CLASS alone, which is closed, and of
# `python -m emu_pk.validation.hunt`.
SEARCH, HUNT = "search", "search_by_camb"
FORECAST_FIDUCIALS = {
    "held-out": Parameters(0.02237, 0.12, 0.6736, 0.9649, 3.044, 0.06, nu_r1=0.0, nu_r2=0.0),
    "development": Parameters(0.0228, 0.128, 0.70, 0.9649, 3.044, 0.08, nu_r1=0.0, nu_r2=0.0),
}
FORECAST_FREE = ("omega_b", "omega_cdm", "h", "n_s", "ln10A_s", "sum_mnu", "w0", "wa")
FORECAST_K = np.linspace(0.012, 0.244, 30)
FORECAST_Z = np.array([0.6, 1.0, 1.4, 1.8])


class Point(NamedTuple):
    params: Parameters
    requests: Sequence[Request] = ()
    design: str = ""  # the shard that holds their solves


type Sample = Callable[[str], Sequence[Point]]  # of the split: "held-out" or "development"


def shard_name(split: str, design: str) -> str:
    return design if split == "held-out" else f"{split}-{design}"


def one_each(requests: Iterable[Request], design: str = "") -> list[Point]:
    return [Point(request.params, [request], design) for request in requests]


def held_out_only(points: Callable[[], Sequence[Point]]) -> Sample:
    return lambda split: points() if split == "held-out" else []


@cache
def _spectra(design: str, split: str) -> list[Point]:
    return one_each(spectrum_requests(SPLITS[split][design]), shard_name(split, design))


def spectra(design: str) -> Sample:
    """Each is solved from its first mode to 10 h/Mpc, or in the design "tail" to 300."""
    return partial(_spectra, design)


@cache
def _slopes(name: str, design: str, split: str) -> list[Point]:
    drawn = SPLITS[split][design]
    # Those in the mass fractions vanish unless the masses differ.
    points = cosmologies(drawn, name in MASS_FRACTIONS)
    if name == differences.ORDERED_MASS:
        points = ordered_cosmologies(drawn) + (LIGHT_FIDUCIALS if split == "held-out" else ())

    def requests(p: Parameters) -> list[Request]:
        if name == "z":
            return [differences.redshift_request(p)]
        return [] if name in differences.EXACT else differences.parameter_requests(p, name)

    return [Point(p, requests(p), shard_name(split, design)) for p in points]


def slopes(name: str, design: str = "derivative") -> Sample:
    """With the solves for a difference in this parameter, in "z", or in `ORDERED_MASS`."""
    return partial(_slopes, name, design)


def with_full_hierarchy(name: str, index: int) -> Sample:
    """One cosmology of `slopes(name)`, differenced also at the reference's full precision."""

    def points() -> list[Point]:
        p, requests, design = _slopes(name, "derivative", "held-out")[index]
        return [
            Point(p, [*requests, *differences.parameter_requests(p, name, "converged")], design)
        ]

    return held_out_only(points)


@cache
def _precision_pairs() -> list[Point]:
    subset = [("tail", 0), ("core", 1), ("wide", 0), ("quintessence", 1), ("lcdm", 0)]
    chosen = [(_spectra(name, "held-out")[index], name == "tail") for name, index in subset]
    return [
        Point(p, [spectrum_request(p, tail=tail, level="higher"), *requests], "higher")
        for (p, requests, _), tail in chosen
    ]


# A few cosmologies, solved one precision level up, and then at the reference's.
precision_pairs = held_out_only(_precision_pairs)


@cache
def _broad_pairs() -> list[Point]:
    richest = max(
        _spectra("broad", "held-out"), key=lambda x: x.params.omega_b / x.params.omega_cdm
    )
    return [
        Point(p, [spectrum_request(p, early=True, level="higher"), *requests], "higher")
        for p, requests, _ in (richest, _spectra("extended", "held-out")[1])
    ]


# The same with early redshifts: for the most baryons, and with the optional parameters.
broad_pairs = held_out_only(_broad_pairs)


def without_solves(design: str) -> Sample:
    return lambda split: [Point(p) for p in cosmologies(SPLITS[split][design])]


def _dense_request(p: Parameters) -> Request:
    # With more matter, the BAO are longer in k and reach farther.
    later = np.arange(0.87, 1.5, 0.03) if p.omega_cdm > 0.3 else [0.87, 0.92, 1.0, 1.2]
    grid = {"P_k_max_1/Mpc": 0.5, "k_per_decade_for_pk": 12, "k_per_decade_for_bao": 80}
    modes = [
        Modes("acoustic", [0.05 * p.h], grid | {"k_bao_width": 5}),
        # The last of the BAO, at three or more nodes a period.
        Modes("small", [*np.arange(0.53, 0.85, 0.016), *later, 1.6, 2.3, 3.4]),
        Modes("tail", [k * p.h for k in (10.0, 18.0, 32.0, 56.0, 100.0, 170.0, 300.0)]),
    ]
    return Request(p, modes, differences.redshift_request(p).z)


@cache
def _dense(design: str, split: str) -> list[Point]:
    requests = map(_dense_request, cosmologies(SPLITS[split][design]))
    return one_each(requests, shard_name(split, design))


def dense(design: str) -> Sample:
    """With enough nodes that integrals over the spectrum converge, and redshifts to difference."""
    return partial(_dense, design)


def forecast_request(p: Parameters) -> Request:
    return Request(p, [Modes("acoustic", FORECAST_K * p.h)], FORECAST_Z)


def forecast(split: str) -> list[Point]:
    fiducial = FORECAST_FIDUCIALS[split]
    moved = [
        differences.shifted(fiducial, name, offset)
        for name in FORECAST_FREE
        if name in differences.DIFFERENCED
        for offset in differences.parameter_stencil(fiducial, name).offsets
    ]
    requests = [forecast_request(p) for p in (fiducial, *moved)]
    return [Point(fiducial, requests, shard_name(split, "forecast"))]


@cache
def _pinned() -> dict[str, list[Point]]:
    return {
        name: one_each((spectrum_request(Parameters(**find)) for find in finds), "pinned")
        for name, finds in json.loads(PINNED_FILE.read_bytes()).items()
    }


def pinned() -> dict[str, Sample]:
    """The weak corners, by name. They are closed: a new find counts in `found` alone."""
    return {name: held_out_only(partial(_pinned().__getitem__, name)) for name in _pinned()}


@cache
def _untrained(split: str) -> tuple[list[Point], Parameters]:
    points = [
        point for design in (*REGIONS, "tail", "extended_tail") for point in _spectra(design, split)
    ]
    if split == "held-out":
        points += [point for finds in _pinned().values() for point in finds]
        points += one_each(map(spectrum_request, Store(SUITE_SOLVES).cosmologies(SEARCH)), SEARCH)
        points += _untrained("development")[0]
    return points, Parameters.of(np.array([in_full(point.params) for point in points]))


def known(region: str) -> Sample:
    """Every spectrum of the region that did not train, but for those of the `HUNT`."""

    def points(split: str) -> list[Point]:
        everything, columns = _untrained(split)
        return list(compress(everything, np.asarray(REGIONS[region].contains(columns))))

    return points


@cache
def _hunted() -> list[Point]:
    return one_each(map(spectrum_request, Store(SUITE_SOLVES).cosmologies(HUNT)), HUNT)


def found(region: str) -> Sample:
    """With those too, which are held out."""
    hunted = held_out_only(lambda: [x for x in _hunted() if REGIONS[region].contains(x.params)])
    return lambda split: [*known(region)(split), *hunted(split)]
