"""The figures of the accuracy page, drawn from a record alone."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emu_pk._io.record import Record
from emu_pk.cosmology.parameters import NAMES
from emu_pk.reference.differences import EXACT
from emu_pk.validation.summary import select

_MAX_CURVES = 200


def _measured(record: Record, **wanted: Any) -> list[dict[str, Any]]:
    return [entry for entry in select(record, field="m", **wanted) if entry.get("value")]


def _shape_against_redshift(record: Record, figure: Figure) -> bool:
    panels = figure.subplots(1, 2, sharey=True)
    for axes, statistic, title in zip(
        panels, ("median", "p90"), ("median", "90th percentile"), strict=True
    ):
        entries = _measured(record, metric="shape", statistic=statistic)
        for sample in dict.fromkeys(entry["sample"] for entry in entries):
            z, values = zip(
                *((e["z"], e["value"]) for e in entries if e["sample"] == sample), strict=True
            )
            axes.semilogy(z, values, marker=".", label=sample.replace("_", " "))
        axes.set(xlabel="redshift", title=title)
    panels[0].set_ylabel("shape error (%)")
    if panels[0].lines:
        figure.legend(handles=list(panels[0].lines), loc="outside right center", frameon=False)
    return bool(panels[0].lines)


def _derivatives_against_floors(record: Record, figure: Figure) -> bool:
    entries = _measured(record, metric="derivative", statistic="median", z=0)
    entries = [
        entry for entry in entries if entry["sample"] not in EXACT and "_in_" not in entry["sample"]
    ]
    if not entries:
        return False
    axes, names = figure.subplots(), [entry["sample"] for entry in entries]
    axes.semilogy(
        names, [e["limit"] for e in entries], "_", color="0.3", markersize=22, label="limit"
    )
    axes.semilogy(names, [e["value"] for e in entries], "o", label="emulator")
    axes.semilogy(names, [e["floor"] for e in entries], "x", label="floor of the reference")
    axes.set_ylabel("median derivative error at z = 0 (%)")
    axes.tick_params(axis="x", labelrotation=25)
    figure.legend(loc="outside right center", frameon=False)
    return True


def _residuals(curves: list[dict[str, Any]], figure: Figure) -> bool:
    axes = figure.subplots()
    for curve in curves[:_MAX_CURVES]:
        axes.semilogx(curve["k"], np.array(curve["residual"], dtype=float), linewidth=0.9)
    axes.axhline(0, color="0.3", linewidth=0.6)
    axes.set(xlabel="k (h/Mpc)", ylabel="P / P_CLASS - 1 at z = 0 (%)")
    return bool(curves)


def _residuals_against_wavenumber(record: Record, figure: Figure) -> bool:
    return _residuals(list(record["residuals"].values()), figure)


def _residuals_of_a_chain(record: Record, figure: Figure) -> bool:
    rows = [row for row in record.get("chain", {}).get("rows", []) if row["error"] is not None]
    return _residuals(sorted(rows, key=lambda row: -row["error"]), figure)


def _error_across_the_domain(record: Record, figure: Figure) -> bool:
    designs = [name for name in record["errors"] if name in record["designs"]]
    errors = np.array([error for name in designs for error in record["errors"][name]], dtype=float)
    if not np.any(errors > 0):
        return False
    rows = np.array(
        [row[: len(NAMES)] for name in designs for row in record["designs"][name]["cosmologies"]]
    )
    order = [index for index in np.argsort(errors) if errors[index] > 0]  # the worst on top
    columns = dict(zip(record["parameters"], rows[order].T, strict=False))
    panels = figure.subplots(1, 3)
    for axes, (x, y) in zip(
        panels, [("w0", "wa"), ("omega_cdm", "h"), ("sum_mnu", "Omega_k")], strict=True
    ):
        points = axes.scatter(columns[x], columns[y], c=errors[order], s=14, norm="log")
        axes.set(xlabel=x, ylabel=y)
    figure.colorbar(points, ax=panels, label="total error at z = 0 (%)")
    return True


FIGURES: dict[str, tuple[str, Callable[[Record, Figure], bool]]] = {
    "shape": ("Shape error against redshift", _shape_against_redshift),
    "derivatives": ("Derivative errors against their floors", _derivatives_against_floors),
    "residuals": (
        "Residuals against k for a dozen core cosmologies",
        _residuals_against_wavenumber,
    ),
    "domain": ("Where in the domain the error lies", _error_across_the_domain),
}


# The docs have none of these.
USER_FIGURES = {"chain": ("Residuals against k for the rows solved", _residuals_of_a_chain)}


def render(name: str, record: Record, fingerprint: str = "") -> bytes | None:
    """A PNG, or `None` if the run measured nothing for it."""
    figure = Figure(figsize=(9.5, 3.8), layout="constrained")
    if not (FIGURES | USER_FIGURES)[name][1](record, figure):
        return None
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format="png", dpi=100, metadata={"Software": None, "Source": fingerprint}
    )
    return buffer.getvalue()
