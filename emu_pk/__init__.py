"""A differentiable JAX emulator of the linear matter power spectrum."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emu_pk.conversions import make_cosmology as make_cosmology
    from emu_pk.cosmology import Cosmology as Cosmology
    from emu_pk.emulator import PkEmulator as PkEmulator
    from emu_pk.presets import PLANCK_2018 as PLANCK_2018
    from emu_pk.record import validation_record as validation_record
    from emu_pk.spectrum import RunningSpectrum as RunningSpectrum

__version__ = "0.2.1"

# Loaded on first use, so that a process which only runs CLASS does not start JAX.
_HOMES = {
    "Cosmology": "cosmology",
    "PLANCK_2018": "presets",
    "PkEmulator": "emulator",
    "RunningSpectrum": "spectrum",
    "make_cosmology": "conversions",
    "validation_record": "record",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'emu_pk' has no attribute {name!r}")
    return getattr(import_module(f"emu_pk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
