"""The metrics, each for one cosmology at one redshift. All results are in per cent."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from emu_pk.domain import K_RANGE, Range, within
from emu_pk.parameters import Array
from emu_pk.reference.held_out import K_AMPLITUDE

MAIN_BAND: Range = (1e-3, 10.0)  # h/Mpc
BANDS: dict[str, Range] = {
    "amplitude": (K_AMPLITUDE, K_AMPLITUDE),
    "shape": MAIN_BAND,
    "total": MAIN_BAND,
    "acoustic": (0.1, 0.3),
    "tail": (MAIN_BAND[1], K_RANGE[1]),
    "horizon": (K_RANGE[0], MAIN_BAND[0]),
}
QUANTILES = {"median": 0.5, "p90": 0.9, "max": 1.0}
CONFIDENCE = 0.9


class Error(NamedTuple):
    value: float
    k: float | None = None  # where it is worst


def largest(k: Array, departure: Array) -> Error:
    """`argmax` picks a NaN first, so one cannot hide."""
    worst = np.argmax(np.abs(departure))
    return Error(100 * abs(float(departure[worst])), float(k[worst]))


def spectrum_error(metric: str, k: Array, ratio: Array) -> Error:
    """`ratio` is P / P_ref at the nodes `k` of the metric's band."""
    if metric == "shape":
        ratio = ratio / ratio[within(k, BANDS["amplitude"])][0]
    return largest(k, ratio - 1)


def derivative_error(k: Array, derivative: Array, reference: Array) -> Error:
    # A difference of CLASS can round to exactly zero, on scales where a parameter does nothing.
    departure = (derivative - reference) / np.maximum(np.abs(reference), 1e-30)
    return largest(k, departure)._replace(value=100 * float(np.median(np.abs(departure))))


def summarise(errors: Array, statistic: str) -> float:
    return float(np.quantile(errors, QUANTILES[statistic]))


def confidence_interval(errors: Array, statistic: str) -> tuple[float | None, float | None]:
    """Order statistics that bracket the population's quantile. `None` is an unbounded side."""
    ordered, quantile = np.sort(errors).tolist(), QUANTILES[statistic]
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = binom.ppf(tails, len(ordered), quantile).astype(int)
    return ordered[low - 1] if low else None, ordered[high] if high < len(ordered) else None
