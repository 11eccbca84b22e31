"""One cosmology's error, and the statistics of a sample of them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from emu_pk._arrays import Array

QUANTILES = {"median": 0.5, "p90": 0.9, "max": 1.0}
CONFIDENCE = 0.9


class Error(NamedTuple):
    value: float
    k: float | None = None  # where it is worst
    z: float | None = None  # likewise, if the claim is not of one redshift


def largest(departure: Array, k: Array, z: tuple[float, ...] = ()) -> Error:
    """Of a departure by `k`, or by `z` and `k`. `argmax` picks a NaN first, so one cannot hide."""
    row, column = divmod(worst := int(np.abs(departure).argmax()), len(k))
    return Error(abs(float(departure.item(worst))), float(k[column]), z[row] if z else None)


def median(departure: Array, k: Array) -> Error:
    return largest(departure, k)._replace(value=float(np.median(np.abs(departure))))


def summarise(errors: Array, statistic: str) -> float:
    return float(np.quantile(errors, QUANTILES[statistic]))


def confidence_interval(errors: Array, statistic: str) -> tuple[float | None, float | None]:
    """Order statistics that bracket the population's quantile. `None` is an unbounded side."""
    ordered, (low, high) = np.sort(errors).tolist(), _ranks(len(errors), QUANTILES[statistic])
    return ordered[low - 1] if low else None, ordered[high] if high < len(ordered) else None


@cache
def _ranks(count: int, quantile: float) -> list[int]:
    return (
        binom.ppf([(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], count, quantile)
        .astype(int)
        .tolist()
    )
