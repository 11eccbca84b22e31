"""The table of parameters. `Cosmology`, the checks, the designs and the readers follow from it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Any, NamedTuple, get_type_hints

from emu_pk._arrays import Array, Range, Real

Spellings = Mapping[str, tuple[str, ...]]  # by code
_NONE: Mapping[str, Any] = MappingProxyType({})


def _spelt(**by_code: str) -> Spellings:
    return {code: tuple(names.split()) for code, names in by_code.items()}


class Alternative(NamedTuple):
    """A quantity that `make_cosmology` takes in place of a parameter."""

    spellings: Spellings = _NONE
    unit: str = ""


class Facts(NamedTuple):
    range: Range  # what is valid; if it has a `core`, what new weights are trained for
    core: Range | None = None  # only for a parameter that the weights' domain bounds
    step: float | None = None  # of a finite difference; none if it enters in closed form
    spellings: Spellings = _NONE
    unit: str = ""
    alternatives: Mapping[str, Alternative] = _NONE
    slip: tuple[Range, str] | None = None  # values that suggest a common mistake, and a hint


class Parameters(NamedTuple):
    """The parameters in vector order. Each is a number, or they are arrays of one shape.

    A step is large enough to rise above CLASS's noise of about 1e-6, and small enough for a
    fourth-order difference. `emu_pk.reference.differences` scales those of the densities.
    """

    omega_b: Annotated[Real, Facts(
        range=(0.017, 0.028), core=(0.017, 0.028), step=4e-4,
        spellings=_spelt(camb="ombh2", cosmomc="omegabh2"),
        alternatives={"Omega_b": Alternative(_spelt(camb="omegab"))},
        slip=((0.028, 0.1), "omega_b is Omega_b h^2, so this is Omega_b = {fraction:.4g}."),
    )]  # fmt: skip
    omega_cdm: Annotated[Real, Facts(
        range=(0.05, 0.30), core=(0.05, 0.30), step=0.025,
        spellings=_spelt(camb="omch2", cosmomc="omegach2"),
        alternatives={
            "Omega_cdm": Alternative(_spelt(camb="omegac", ccl="Omega_c")),
            "Omega_m": Alternative(_spelt(cosmomc="omegam")),
        },
        slip=((0.3, 1.0), "omega_cdm is Omega_cdm h^2, so this is Omega_cdm = {fraction:.4g}."),
    )]  # fmt: skip
    h: Annotated[Real, Facts(
        range=(0.50, 0.90), core=(0.55, 0.85), step=0.008,
        alternatives={"H0": Alternative(unit="km/s/Mpc")},
        slip=((20, 150), "That looks like H0 in km/s/Mpc; h is H0 / 100."),
    )]  # fmt: skip
    # These two are exact. Their ranges only keep P inside float32.
    n_s: Annotated[Real, Facts(
        range=(-3.0, 5.0), spellings=_spelt(cosmomc="ns"),
        slip=((50, 150), "That looks like 100 n_s."),
    )]  # fmt: skip
    ln10A_s: Annotated[Real, Facts(
        range=(-40.0, 40.0),
        spellings=_spelt(classy="ln_A_s_1e10 ln10^{10}A_s", chains="logA ln(1e10A_s) ln(10^10A_s)"),
        alternatives={"A_s": Alternative(_spelt(cosmomc="As")), "sigma8": Alternative()},
    )]  # fmt: skip
    sum_mnu: Annotated[Real, Facts(
        range=(0.0, 0.6), core=(0.0, 0.6), step=0.025, unit="eV",
        slip=((10, 1000), "That looks like meV; sum_mnu is in eV."),
    )]  # fmt: skip
    w0: Annotated[Real, Facts(
        range=(-3.0, 1.0), core=(-1.5, -0.5), step=0.03,
        spellings=_spelt(classy="w0_fld", cosmomc="w", camb="w_ppf"),
    )] = -1.0  # fmt: skip
    wa: Annotated[Real, Facts(
        range=(-3.0, 2.0), core=(-1.0, 0.6), step=0.04,
        spellings=_spelt(classy="wa_fld", camb="wa_ppf"),
    )] = 0.0  # fmt: skip
    Omega_k: Annotated[Real, Facts(
        range=(-0.15, 0.15), core=(-0.15, 0.15), step=0.01,
        spellings=_spelt(camb="omk", cosmomc="omegak"),
    )] = 0.0  # fmt: skip
    nu_r1: Annotated[Real, Facts(range=(0.0, 1.0), step=0.15)] = 1 / 3
    nu_r2: Annotated[Real, Facts(range=(0.0, 1.0), step=0.15)] = 1 / 3

    def __hash__(self) -> int:
        """Only for numbers. Spelt out, since a type checker sees that arrays have none."""
        return hash(tuple(self))

    @classmethod
    def of(cls, vector: Array) -> Parameters:
        """From an array with the parameters along its last axis."""
        return cls(*(vector[..., index][()] for index in range(len(cls._fields))))

    @property
    def masses(self) -> tuple[Real, ...]:
        """The three neutrino masses in eV, unordered."""
        return (
            self.sum_mnu * self.nu_r1,
            self.sum_mnu * self.nu_r2,
            self.sum_mnu * (1 - self.nu_r1 - self.nu_r2),
        )


TABLE: dict[str, Facts] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Parameters, include_extras=True).items()
}
NAMES = Parameters._fields
DEFAULTS: dict[str, Any] = Parameters._field_defaults
ALTERNATIVES = {name: each for facts in TABLE.values() for name, each in facts.alternatives.items()}
QUANTITIES: dict[str, Facts | Alternative] = {**TABLE, **ALTERNATIVES}
INPUT_NAMES = (*NAMES, "neutrinos", *ALTERNATIVES)  # those of `make_cosmology`
MASS_FRACTIONS = ("nu_r1", "nu_r2")
# A vector may stop after one of these, and the rest take their defaults.
VECTOR_LENGTHS = tuple(sorted({NAMES.index("wa") + 1, NAMES.index("nu_r2") + 1, len(NAMES)}))
FIELDS = ("m", "cb")
