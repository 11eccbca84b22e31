"""What the emulator's error on a user's own rows means for their posterior."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Range
from emu_pk._arrays.namespace import NUMPY
from emu_pk.cosmology.distances import matter_fraction
from emu_pk.cosmology.parameters import TABLE, Parameters
from emu_pk.emulator import PkEmulator
from emu_pk.reference.designs import REDSHIFTS
from emu_pk.reference.request import Request
from emu_pk.validation.judging import plain
from emu_pk.validation.subject import NotCovered, Subject, View
from emu_pk.validation.truth import Case, Truth
from emu_pk.validation.user_sample import UserSample

MAIN_BAND = (1e-3, 10.0)
_SHIFTED = (
    "omega_b",
    "omega_cdm",
    "h",
    "n_s",
    "ln10A_s",
    "sum_mnu",
    "w0",
    "wa",
    "Omega_k",
    "N_eff",
)
_STEP = 1e-5  # of a parameter's range
_ROWS_FOR_S8 = 20_000


def _residuals(subject: Subject, case: Case, k: Array) -> Array:
    """By field, redshift and wavenumber."""
    return np.array(
        [
            View(subject, field).pk(k, REDSHIFTS, case.params)
            / case._replace(field=field).pk(k, REDSHIFTS)
            - 1
            for field in ("m", "cb")
        ]
    )


def _shifts(ours: PkEmulator, p: Parameters, k: Array, residual: Array) -> dict[str, float]:
    """The change in each parameter alone that moves ln P_m by as much, in the mean square."""

    def size(values: Array) -> float:
        return float(
            np.sqrt(np.average(np.mean(values**2, axis=0), weights=np.gradient(np.log(k))))
        )

    ln_power = np.log(ours.pk(k, np.array(REDSHIFTS), p))
    shifts = {"S8": float(ours.S8(p) * np.abs(residual).max() / 2)}
    for name in filter(p.given.__contains__, _SHIFTED):
        low, high = TABLE[name].range
        for step in (_STEP * (high - low), -_STEP * (high - low)):
            if ours.contains(moved := p._replace(**{name: getattr(p, name) + step})):
                change = np.log(ours.pk(k, np.array(REDSHIFTS), moved)) - ln_power
                shifts[name] = abs(step) * size(residual) / size(change)
                break
    return shifts


def _moments(ours: PkEmulator, sample: UserSample) -> dict[str, tuple[float, float]]:
    """The mean and standard deviation of each parameter that varies."""
    rows, weights = sample.table.rows, sample.table.weights
    assert weights is not None

    def moments(values: Array, indices: Array) -> tuple[float, float]:
        mean = np.average(values, weights=weights[indices])
        return float(mean), float(np.average((values - mean) ** 2, weights=weights[indices]) ** 0.5)

    thinned = sample.covered[:: 1 + len(sample.covered) // _ROWS_FOR_S8]
    p = Parameters.of(rows[thinned])
    sigma8 = np.exp((p.ln10A_s - ours.with_sigma8(1.0, p).ln10A_s) / 2)
    columns = {"S8": (sigma8 * np.sqrt(matter_fraction(p, np.zeros(()), NUMPY) / 0.3), thinned)}
    named = Parameters.of(rows[sample.covered]).given
    columns |= {name: (named[name], sample.covered) for name in _SHIFTED if name in named}
    found = {name: moments(*column) for name, column in columns.items()}
    return {
        name: (mean, width) for name, (mean, width) in found.items() if width > 1e-9 * abs(mean)
    }


def describe(
    sample: UserSample,
    requests: Sequence[Request],
    subject: Subject,
    truth: Truth,
    band: Range | None,
) -> dict[str, Any]:
    """The record's `chain`. Slopes and S8 only set scales, so the shipped weights give them."""
    ours, rows, shifts = PkEmulator(backend="numpy"), [], []
    for index, request in zip(sample.drawn, requests, strict=True):
        p, entry = request.params, dict[str, Any](line=sample.table.lines[index], error=None)
        rows.append(entry)
        entry["parameters"] = {name: plain(float(value), 6) for name, value in p.given.items()}
        if not (subject.contains(p) and ours.contains(p)):
            continue
        try:
            k = (case := Case(truth, "", p, [request], "m", 0.0)).between(*band or MAIN_BAND)
            residuals = _residuals(subject, case, k)
        except NotCovered:
            continue
        entry["error"] = plain(100 * np.abs(residuals).max(), 3)
        entry["k"] = [plain(x) for x in k.tolist()]
        entry["residual"] = [plain(100 * x, 3) for x in residuals[0, 0].tolist()]
        shifts.append(_shifts(ours, p, k, residuals[0]))
    moments = {} if sample.table.weights is None else _moments(ours, sample)
    largest = {name: [each[name] for each in shifts if name in each] for name in moments}
    return {
        "rows_in_all": len(sample.table.rows),
        "rows_skipped": len(sample.table.rows) - len(sample.covered),
        "is_weighted": sample.table.weights is not None,
        "rows": rows,
        "shifts": {
            name: {"mean": plain(mean), "width": plain(width), "shift": plain(max(largest[name]))}
            for name, (mean, width) in moments.items()
            if largest[name]
        },
    }
