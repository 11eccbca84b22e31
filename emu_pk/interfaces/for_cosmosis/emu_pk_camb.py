"""The file that a CosmoSIS pipeline names in place of `camb_interface.py`."""

from emu_pk.interfaces.cosmosis import cleanup, execute, setup

__all__ = ["cleanup", "execute", "setup"]
