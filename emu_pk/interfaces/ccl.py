"""A CCL cosmology whose spectra are the emulator's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyccl
from scipy.interpolate import CubicSpline

from emu_pk._arrays import Array, Floats
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.cosmology.vectors import Params, as_floats
from emu_pk.emulator import PkEmulator

_SCALE_FACTORS = 160
_ROUNDING = 1e-9  # of N_eff, or CCL could find that three states just fail to fit into it
_BEYOND = (1e-5, 2000.0)  # h/Mpc: past the domain, to span CCL's own integrals
_ACOUSTIC = (0.01, 1.0)
_PROBES = np.array([0.3, 1.0, 3.0, 10.0, 30.0])  # h/Mpc
_HALVINGS, _TOLERANCE = 12, 5e-5  # of a step in the scale factor, and in ln P


def _crowded(low: float, high: float, count: int) -> Floats:
    """From `low` to `high` in the logarithm, with nodes that crowd towards both.

    CCL's splines are natural ones, and so go astray where a curve bends at an end, or has a kink.
    """
    return low * (high / low) ** ((1 - np.cos(np.linspace(0, np.pi, count))) / 2)


def _wavenumbers(lowest: float, highest: float) -> Floats:
    """Dense through the BAO, and at the kinks where the extrapolation begins."""
    pieces = (
        _crowded(_BEYOND[0], lowest, 30),
        _crowded(lowest, _ACOUSTIC[0], 180),
        np.geomspace(*_ACOUSTIC, 300),
        _crowded(_ACOUSTIC[1], highest, 120),
        _crowded(highest, _BEYOND[1], 30),
    )
    return np.append(np.concatenate([piece[:-1] for piece in pieces]), _BEYOND[1])


def _refined(a: Floats, power: Callable[[Array, Array], Array]) -> Floats:
    """With more nodes wherever a spline misses. The non-linear models have kinks and steps in z."""

    def probed(a: Floats) -> Floats:
        return np.log(np.asarray(power(_PROBES, 1 / a - 1), float))

    values, doubtful = probed(a), np.ones(len(a) - 1, bool)
    for _ in range(_HALVINGS):
        true = probed(middles := ((a[:-1] + a[1:]) / 2)[doubtful])
        missed = np.abs(CubicSpline(a, values)(middles) - true).max(axis=1) > _TOLERANCE
        if not missed.any():
            break
        before = np.flatnonzero(doubtful)[missed] + 1
        a, values = (
            np.insert(a, before, middles[missed]),
            np.insert(values, before, true[missed], 0),
        )
        doubtful = np.convolve(np.isin(a, middles), np.ones(6), "same")[1:] > 0  # near a new node
    return a


def calculator(p: Parameters, **options: Any) -> pyccl.CosmologyCalculator:
    """With these parameters, and whatever tables `options` hold."""
    return pyccl.CosmologyCalculator(
        Omega_c=p.omega_cdm / p.h**2,
        Omega_b=p.omega_b / p.h**2,
        h=p.h,
        n_s=p.n_s,
        A_s=1e-10 * np.exp(p.ln10A_s),
        Omega_k=p.Omega_k,
        w0=p.w0,
        wa=p.wa,
        m_nu=[max(mass, 0.0) for mass in p.masses],
        mass_split="list",
        Neff=value_of(p, "N_eff") + _ROUNDING,
        T_CMB=value_of(p, "T_cmb"),
        T_ncdm=value_of(p, "T_ncdm"),
        **options,
    )


def table(p: Parameters, a: Array, k: Array, power: Array) -> dict[str, Array]:
    """From units of h."""
    return {"a": a, "k": k * p.h, "delta_matter:delta_matter": np.asarray(power, float) / p.h**3}


def to_ccl(
    params: Params,
    emulator: PkEmulator | None = None,
    *,
    nonlinear: str | None = None,
    log10T_AGN: float | None = None,
    **options: Any,
) -> pyccl.CosmologyCalculator:
    """`nonlinear` is a model of `pk_nonlinear`. `options` go to the calculator.

    Above z = 200, CCL scales the spectrum by its own growth factor.
    """
    if nonlinear is None and log10T_AGN is not None:
        raise ValueError('log10T_AGN needs nonlinear="hmcode2020".')
    if nonlinear is not None and (own := options.keys() & {"nonlinear_model", "pk_nonlin"}):
        raise ValueError(f"Give `nonlinear`, or CCL's own `{min(own)}`, but not both.")
    p, emulator = as_floats(params), emulator or PkEmulator(backend="numpy")
    a, k = (
        1 / _crowded(1, 1 + emulator.z_range[1], _SCALE_FACTORS)[::-1],
        _wavenumbers(*emulator.k_range),
    )
    linear = table(p, a, k, emulator.pk(k, 1 / a - 1, p, extrapolate=True))
    if nonlinear is not None:
        model: Any = {"model": nonlinear, "log10T_AGN": log10T_AGN, "extrapolate": True}
        a = _refined(a, partial(emulator.pk_nonlinear, params=p, **model))
        options["pk_nonlin"] = table(p, a, k, emulator.pk_nonlinear(k, 1 / a - 1, p, **model))
    return calculator(p, pk_linear=linear, **options)
