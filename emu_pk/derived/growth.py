"""The growth factor and rate, each of which depends on the wavenumber."""

from collections.abc import Callable

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.linear.spectrum import Spectrum


def per_ln_a(function: Callable[[Array], Array], z: Array, xp: Namespace) -> Array:
    return xp.slope(function, z, -1 - z)


def growth_factor(spectrum: Spectrum, k: Array, z: Array) -> Array:
    xp = spectrum.xp
    power = spectrum(k, xp.append(z, xp.zeros(1, z.dtype)))
    return xp.sqrt(power[:-1] / power[-1:])


def growth_rate(spectrum: Spectrum, k: Array, z: Array) -> Array:
    return per_ln_a(lambda z: spectrum.xp.log(spectrum(k, z)) / 2, z, spectrum.xp)
