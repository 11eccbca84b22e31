"""The designs and samples of the non-linear claims."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from emu_pk.cosmology.parameters import TABLE, Parameters
from emu_pk.nonlinear.domain import FEEDBACK, PRIMORDIAL
from emu_pk.reference.camb_nonlinear import NonlinearRequest
from emu_pk.reference.designs import Design, cosmologies
from emu_pk.reference.differences import Stencil, central_stencil, with_half
from emu_pk.reference.samples import Point, Sample, held_out_only, one_each, shard_name

LATE = (0.0, 0.37, 1.0, 1.8, 3.0)
EARLY = (3.0, 4.2, 5.6, 7.5, 10.0)
DAWN = (15.0, 30.0, 80.0)
MAIN, SMALL = (0.01, 10.0), (10.0, 100.0)  # h/Mpc
_BANDS = ((0.0103, 0.04, 7), (0.05, 0.555, 31), (0.6, 9.8, 15), (12, 98, 8))
_K = np.concatenate([np.geomspace(*band) for band in _BANDS]).round(4)
SLOPE_K = np.geomspace(0.01, 10, 25)[1::2].round(4)
SLOPE_REDSHIFTS = (0.0, 1.0, 3.0)
# They are long, since CAMB's HMcode has a noise of about 1e-4.
SLOPE_STEPS = {
    "omega_b": 1.6e-3, "omega_cdm": 5e-3, "h": 0.025, "n_s": 0.02, "ln10A_s": 0.05,
    "sum_mnu": 0.04, "w0": 0.08, "wa": 0.16, "Omega_k": 0.02, "log10T_AGN": 0.06,
}  # fmt: skip
_SURVEY_AMPLITUDES = (2.8, 3.3)

# By split: the size and seed of each. "extreme" is core, with any accepted amplitude and tilt.
DESIGNS = {
    "survey": {"held-out": (64, 2101), "development": (10, 3100)},
    "core": {"held-out": (64, 2102), "development": (10, 3101)},
    "lensing": {"held-out": (64, 2103), "development": (10, 3102)},
    "extended": {"held-out": (64, 2104), "development": (10, 3103)},
    "broad": {"held-out": (64, 2105), "development": (20, 3104)},
    "extreme": {"held-out": (24, 2106), "development": (12, 3105)},
    "derivative": {"held-out": (8, 2107), "development": (1, 3106)},
    "shear": {"held-out": (4, 2108), "development": (2, 3107)},
}
_REGIONS = {"extreme": "core", "derivative": "survey", "shear": "lensing"}


def _between(bounds: tuple[float, float], along: float) -> float:
    return round(bounds[0] + (bounds[1] - bounds[0]) * along, 6)


@cache
def drawn(design: str, split: str) -> list[tuple[Parameters, float]]:
    """Each cosmology, and its `log10T_AGN`."""
    size, seed = DESIGNS[design][split]
    region, found = _REGIONS.get(design, design), []
    unit = np.random.default_rng([seed, 1]).random((size, 4)).tolist()
    for p, (heat, amplitude, tilt, running) in zip(
        cosmologies(Design(region, size, seed)), unit, strict=True
    ):
        if region == "survey":
            p = p._replace(ln10A_s=_between(_SURVEY_AMPLITUDES, amplitude))
        if design == "derivative":  # with room for the steps
            p, heat = p._replace(sum_mnu=max(p.sum_mnu, 0.15)), 0.15 + 0.7 * heat
        if design == "extreme":
            p = p._replace(
                ln10A_s=_between((PRIMORDIAL["ln10A_s"][0], 5.0), amplitude**0.5),
                n_s=_between(PRIMORDIAL["n_s"], tilt),
                alpha_s=_between(PRIMORDIAL["alpha_s"], running),
            )
        found.append((p, _between(FEEDBACK, heat)))
    return found


@cache
def _spectra(design: str, split: str) -> list[Point]:
    z = LATE + (EARLY[1:] + DAWN if design in ("survey", "extreme") else ())
    requests = (
        NonlinearRequest(p, (), z, z_max=z[-1], k=tuple(_K), log10T_AGN=heat)
        for p, heat in drawn(design, split)
    )
    return one_each(requests, shard_name(split, f"nonlinear_{design}"))


def spectra(design: str) -> Sample:
    return partial(_spectra, design)


@cache
def _precision_pairs() -> list[Point]:
    """Interpolated, since CAMB's own wavenumbers move with the level."""
    firsts: Any = [
        _spectra(name, "held-out")[0].requests[0] for name in ("survey", "lensing", "broad")
    ]
    pairs = (
        [replace(first, level=level, interpolated=True) for level in ("higher", "converged")]
        for first in firsts
    )
    return [Point(pair[0].params, pair, "nonlinear_higher") for pair in pairs]


# A few cosmologies, solved one precision level up, and then at the reference's.
precision_pairs = held_out_only(_precision_pairs)


def stencil(name: str) -> Stencil:
    return central_stencil(SLOPE_STEPS[name])


def moved(request: NonlinearRequest, name: str, offset: float) -> NonlinearRequest:
    if name not in TABLE:
        return replace(request, log10T_AGN=request.log10T_AGN + offset)
    p = request.params
    return replace(request, params=p._replace(**{name: getattr(p, name) + offset}))


@cache
def _slopes(name: str, split: str) -> list[Point]:
    offsets = sorted({offset for each in with_half(stencil(name)) for offset in each.offsets})
    points = []
    for p, heat in drawn("derivative", split):
        centre = NonlinearRequest(
            p, (), SLOPE_REDSHIFTS, k=tuple(SLOPE_K), log10T_AGN=heat, interpolated=True
        )
        requests = [centre, *(moved(centre, name, offset) for offset in offsets)]
        points.append(Point(p, requests, shard_name(split, "nonlinear_derivative")))
    return points


def slopes(name: str) -> Sample:
    """The first request is at the cosmology itself."""
    return partial(_slopes, name)
