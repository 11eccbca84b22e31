"""The parameter list, written once."""

from typing import Any, NamedTuple

# NumPy and JAX arrays, tracers and Python numbers all pass through the same formulae.
Array = Any


class Parameters(NamedTuple):
    """The eleven parameters in vector order. Each is a number, or they are arrays of one shape."""

    omega_b: Array
    omega_cdm: Array
    h: Array
    n_s: Array
    ln10A_s: Array
    sum_mnu: Array
    w0: Array = -1.0
    wa: Array = 0.0
    Omega_k: Array = 0.0
    nu_r1: Array = 1 / 3
    nu_r2: Array = 1 / 3

    @classmethod
    def of(cls, vector: Array) -> "Parameters":
        """From an array with the parameters along its last axis."""
        return cls(*(vector[..., index] for index in range(len(cls._fields))))

    @property
    def masses(self) -> tuple[Array, ...]:
        """The three neutrino masses in eV, unordered."""
        return (
            self.sum_mnu * self.nu_r1,
            self.sum_mnu * self.nu_r2,
            self.sum_mnu * (1 - self.nu_r1 - self.nu_r2),
        )


NAMES = Parameters._fields
DEFAULTS = Parameters._field_defaults
FIELDS = ("m", "cb")
