"""CLASS's background and thermal history, which take a moment and so are never stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.solver import require_classy


@contextmanager
def thermal_history(p: Parameters) -> Iterator[Any]:
    """A `classy.Class` that has computed no perturbations."""
    require_classy()
    from classy import Class

    cosmo = Class()
    cosmo.set(physics_inputs(p) | {"tol_ncdm_bg": 1e-8})
    try:
        cosmo.compute(["thermodynamics"])
        yield cosmo
    finally:
        cosmo.struct_cleanup()
