"""A differentiable emulator of the linear matter power spectrum, for JAX and NumPy."""

from emu_pk._io.record import validation_record
from emu_pk.conversions import make_cosmology
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.presets import PLANCK_2018
from emu_pk.emulator import PkEmulator
from emu_pk.linear.primordial import RunningSpectrum

__version__ = "0.4.1"
__all__ = [
    "PLANCK_2018",
    "Cosmology",
    "PkEmulator",
    "RunningSpectrum",
    "make_cosmology",
    "validation_record",
]
