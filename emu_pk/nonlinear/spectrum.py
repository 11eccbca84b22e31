"""The non-linear spectrum and the boost, by redshift and wavenumber."""

import math

from emu_pk._arrays import Array
from emu_pk.linear.spectrum import Spectrum
from emu_pk.nonlinear.halofit import Halofit
from emu_pk.nonlinear.heating import Heating
from emu_pk.nonlinear.hmcode import HaloModel
from emu_pk.nonlinear.linear_input import Setting
from emu_pk.nonlinear.universe import Growth, Universe

WORK = 1500  # the intermediate values for each redshift
_UNHEATED_FROM = 14.0  # h/Mpc. Below, the boost is CAMB's; above, P_nl itself is.
_SLOPE_STEP = 0.2  # in ln k


def _boost(
    spectrum: Spectrum, k: Array, z: Array, model: str, continued: bool
) -> tuple[Array, Array]:
    """And the linear spectrum of the field."""
    xp, highest, linear = spectrum.xp, spectrum.weights.domain.k[1], spectrum.at(z)
    universe = Universe.of(spectrum.params, xp)
    growth = Growth.of(universe, z)
    setting = Setting(z, linear, universe, growth, Heating.of(universe, growth, z))
    fitted = (
        Halofit.of(setting) if model == "halofit" else HaloModel.of(setting, spectrum.log10T_AGN)
    )

    def inside(k: Array, total: Array) -> Array:
        square = (k if k.ndim == 2 else k[None]) ** 2
        share = 1 / (1 + (_UNHEATED_FROM**2 / (square + 1)) ** 3)
        unheated = setting.heating.ln_removal(square) * share
        return xp.nan_unless(fitted.is_sound, fitted.boost(k, total) * xp.exp(unheated))

    edge = spectrum.edge(k) if continued else k
    boost = inside(edge, total := linear("m", edge))
    power = total if spectrum.field == "m" else linear(spectrum.field, edge)
    if not continued:
        return boost, power
    ends = xp.asarray([highest * math.exp(-_SLOPE_STEP), highest], k.dtype)
    slope = xp.diff(xp.log(inside(ends, linear("m", ends))), axis=1) * (1 / _SLOPE_STEP)
    beyond = xp.log(xp.where(k > highest, k / highest, 1))
    return boost * xp.exp(slope * xp.atleast_2d(beyond)), power * spectrum.continuation(k)


def boost(spectrum: Spectrum, k: Array, z: Array, model: str, continued: bool) -> Array:
    """If `continued`, it is level below the domain's wavenumbers, and a power law above them."""
    return _boost(spectrum, k, z, model, continued)[0]


def power(spectrum: Spectrum, k: Array, z: Array, model: str, continued: bool) -> Array:
    factor, linear = _boost(spectrum, k, z, model, continued)
    return factor * linear
