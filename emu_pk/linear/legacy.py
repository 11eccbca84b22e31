"""Weights of formats 1 to 3: their inputs, and how they make a spectrum. None of it ever changes.

Those networks cover z up to 5, and join zero neutrino mass smoothly to 2 meV.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.cosmology.background import ONE_MOMENTUM, Background, Radiation
from emu_pk.cosmology.distances import sound_horizon
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.assembly import Wavenumbers
from emu_pk.linear.axes import AcousticAxis, AcousticSpline, EvenSpline
from emu_pk.linear.closed_form import Scalars, scalars_of
from emu_pk.linear.model import Evolved, Knowledge
from emu_pk.linear.network import Network

_SHAPE, _GROWTH = (
    AcousticSpline(AcousticAxis(3.5, 0, 2.3, 55), 192, 22),
    EvenSpline(48, (1e-4, 300)),
)
_SHAPE_REDSHIFT, _SHAPE_MASSES, _SHAPE_INPUTS = 5.6, 4, 19
_EPOCHS = (1 / 25, 1 / 150, 1 / 1000, 0.67)
_MASSES = np.array([0.003, 0.015, 0.07, 0.3, 0.0015, 0.005, 0.016, 0.05, 0.15, 0.45])
_HISTORY = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1.0])
_INPUTS_ADDED_IN_2 = {"shape": [15] * 4, "growth": [11] * 9}  # where each was inserted


class _Straightened(Parameters):
    @cached_property
    def masses(self) -> tuple[Real, ...]:
        xp = namespace_for(self.sum_mnu)
        raw = xp.asarray(super().masses)
        return tuple(raw * (1 + 1.6 * xp.exp(-((raw / 9.5e-4) ** 2)) / (1 + raw / 1.5e-4)))


def _over_states(values: Array) -> Array:
    """Masses enter only through such sums, so their order cannot matter."""
    return values[0] + values[1] + values[2]


def _neutrino_features(
    p: Parameters, a: Array, column: Callable[[Array], Array], xp: Namespace
) -> tuple[Array, Array, Array]:
    """How heavy the states are, on several scales: summed by mass, and averaged by density."""
    omega, masses = p.omega_b + p.omega_cdm, xp.asarray(p.masses)[:, None]
    # The growth's scales follow the free-streaming wavenumber in h/Mpc.
    for_growth = column(np.arange(len(_MASSES))) >= _SHAPE_MASSES
    scales = column(_MASSES.astype(a.dtype)) * xp.where(for_growth, p.h * xp.rsqrt(omega) / 1.8, 1)
    heavy = masses / (masses + scales[None])
    densities = Radiation.of(p).neutrinos(masses, a[None], xp, ONE_MOMENTUM)
    counted = 1 - xp.exp(-masses * (1 / 0.002 + masses / 0.0007**2))
    weights = ((counted + 1e-3) * densities * (1 / Radiation.of(p).per_state))[:, :, None]
    mean = _over_states(weights * heavy[:, None, _SHAPE_MASSES:]) / _over_states(weights)
    shares = _over_states(counted * densities) / (omega * a)
    return _over_states(masses * heavy) / omega, mean, shares


def _inputs(xp: Namespace, vector: Array, z: Array) -> tuple[Array, ...]:
    """The timeless ones, the evolving ones, and the neutrinos' share of the matter."""
    p = _Straightened.of(vector)
    many = np.shape(p.h)

    def column(values: Array) -> Array:
        return values.reshape(values.shape + (1,) * len(many))

    background, omega = Background(p, xp, ONE_MOMENTUM), p.omega_b + p.omega_cdm
    epochs = np.array([1 / (1 + _SHAPE_REDSHIFT), *_EPOCHS], z.dtype)
    elapsed = (math.log(1 + _SHAPE_REDSHIFT) - xp.log1p(z))[:, None]
    history = epochs[0] * xp.exp(elapsed * _HISTORY.astype(z.dtype)[None])
    summed, mean, shares = _neutrino_features(p, column(history[:, -1]), column, xp)

    a, elapsed = column(xp.concatenate([epochs, history.ravel()])), column(elapsed)
    dark_energy = xp.asarray(background.dark_energy(a))
    inverse = 1 / (background.matter_and_radiation(a) + dark_energy + background.curvature(a))
    matter, dark_energy = background.cold(a) * inverse, dark_energy * inverse
    pressure = background.equation_of_state(a) * dark_energy

    def along_history(values: Array) -> Array:
        return values[len(epochs) :].reshape(history.shape + many)

    # The fractions level off where dark energy rules; this logarithm does not.
    ln_matter = xp.log(matter)[: len(epochs)]
    logarithms = xp.log(xp.asarray([p.omega_b / 0.022, omega / 0.15]))
    ratios = xp.asarray([p.omega_b, sum(p.masses), p.Omega_k * p.h**2]) / omega
    one, shared = xp.ones((1, *many), z.dtype), [logarithms, ratios, pressure[:1], dark_energy[:4]]
    shape_sums, growth_sums = summed[:_SHAPE_MASSES], summed[_SHAPE_MASSES:]
    late = xp.asarray([p.h - 0.7, p.w0 + 1, p.wa])

    growth_rate = xp.sqrt(matter) - 1  # roughly, and less 1
    rates = (growth_rate, background.curvature(a) * inverse, pressure)
    horizon = -xp.log(along_history(inverse * (a * p.h) ** 2)[:, -1:])
    times = xp.broadcast_to(elapsed, horizon.shape) if many else elapsed
    evolving = [mean, times, horizon, *(along_history(rate) * elapsed for rate in rates)]

    scale, others = scalars_of(p, xp)
    timeless = xp.concatenate([one, *shared, shape_sums, ln_matter, growth_sums, late])
    parts = (timeless, xp.concatenate(evolving, axis=1), shares, scale, others.T)
    return tuple(xp.moveaxis(part, -1, 0) for part in parts) if many else parts


class LegacyWeights(NamedTuple):
    shape: Network
    growth: Network
    drag: Array  # the coefficients of ln(1 + z_drag)
    domain: Domain
    early_from: float = math.inf

    def timeless(self, vector: Array, k: Array, xp: Namespace) -> Array:
        inputs, _, _, *scalars = _inputs(xp, vector, xp.zeros(1, k.dtype))
        at = Wavenumbers(k, xp.log(k), Scalars(*scalars), xp)
        return at.power(_SHAPE, self.shape(inputs[:_SHAPE_INPUTS], xp))[0]

    def evolved(self, vector: Array, z: Array, xp: Namespace, known: Knowledge) -> Evolved:
        timeless, evolving, shares, *scalars = xp.serially(partial(_inputs, xp), vector, z)
        rows = xp.broadcast_to(timeless[..., None, :], (*evolving.shape[:-1], timeless.shape[-1]))
        cold, ratio = xp.split(self.growth(xp.concatenate([rows, evolving], -1), xp), 2, axis=-1)
        shape = self.shape(timeless[..., :_SHAPE_INPUTS], xp)

        def power(field: str, k: Array) -> Array:
            at = Wavenumbers(k, xp.log(k), Scalars(*scalars), xp, known.constant_k)
            growth = at.along_k(
                _GROWTH, cold if field == "cb" else cold + shares[..., None] * ratio
            )
            return at.power(_SHAPE, shape, growth)

        return power

    def r_drag(self, p: Parameters, xp: Namespace) -> Array:
        total, baryons = Background(p, xp).total, xp.log(p.omega_b / 0.0224)
        rate = xp.log(total(1 / 1060) * (1060 / 0.19))
        bend = xp.log(total(1 / 800) / total(1 / 1060) * 2.5 * (800 / 1060) ** 4)
        cubic = [baryons**i * rate**j for i in range(4) for j in range(4 - i)]
        terms = xp.stack([*cubic, bend, bend * rate, bend * baryons, bend**2, bend * rate**2])
        return sound_horizon(p, xp.exp(-xp.product(terms, self.drag))[None], xp)


def migrate(header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """To the layers and the domain of format 4, in place."""
    for name, count in header["layers"].items() if header["format_version"] == 1 else ():
        # Each layer had its bias as a last row. That becomes the weight of a unit that is always 1.
        *hidden, output = (f"{name}_{index}" for index in range(count))
        for key in hidden:
            arrays[key] = np.pad(np.roll(arrays[key], 1, axis=0), ((0, 0), (1, 0)))
            arrays[key][0, 0] = 1
        arrays[hidden[0]] = np.insert(arrays[hidden[0]], _INPUTS_ADDED_IN_2[name], 0, axis=0)
        arrays[output] = np.pad(arrays[output], ((1, 0), (0, 0)))
    domain = header["domain"]
    if header["format_version"] < 3:
        redshift, fraction = domain.pop("wide_max_early_dark_energy")
        domain |= {"early_redshift": redshift, "max_early_fraction": fraction, "min_expansion": 0.2}
    domain |= {"outer": domain.pop("wide"), "optional": {}}
