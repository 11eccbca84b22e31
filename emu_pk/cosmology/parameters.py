"""The table of parameters. `Cosmology`, the checks, the designs and the readers follow from it."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Any, NamedTuple, get_type_hints

from emu_pk._arrays import Array, Range, Real, zero_unless

Spellings = Mapping[str, tuple[str, ...]]  # by code
_ROUNDED_FRACTION = 2e-7  # by float32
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

    The last six are optional: `None` stands for the value in `emu_pk.cosmology.standard`.

    A step is large enough to rise above CLASS's noise of about 1e-6, and small enough for a
    fourth-order difference. `emu_pk.reference.differences` scales those of the densities.
    """

    omega_b: Annotated[Real, Facts(
        range=(0.008, 0.06), core=(0.017, 0.028), step=4e-4,
        spellings=_spelt(camb="ombh2", cosmomc="omegabh2"),
        alternatives={"Omega_b": Alternative(_spelt(camb="omegab"))},
        slip=((0.028, 0.1), "omega_b is Omega_b h^2, so this is Omega_b = {fraction:.4g}."),
    )]  # fmt: skip
    omega_cdm: Annotated[Real, Facts(
        range=(0.02, 0.9), core=(0.05, 0.30), step=0.025,
        spellings=_spelt(camb="omch2", cosmomc="omegach2"),
        alternatives={
            "Omega_cdm": Alternative(_spelt(camb="omegac", ccl="Omega_c")),
            "Omega_m": Alternative(_spelt(cosmomc="omegam")),
        },
        slip=((0.3, 1.0), "omega_cdm is Omega_cdm h^2, so this is Omega_cdm = {fraction:.4g}."),
    )]  # fmt: skip
    h: Annotated[Real, Facts(
        range=(0.4, 1.0), core=(0.55, 0.85), step=0.008,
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
        range=(0.0, 1.0), core=(0.0, 0.6), step=0.025, unit="eV",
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
    N_eff: Annotated[Real | None, Facts(
        range=(1.0, 6.0), step=0.12, spellings=_spelt(classy="Neff", camb="nnu"),
    )] = None  # fmt: skip
    T_ncdm: Annotated[Real | None, Facts(
        range=(0.54, 0.72), step=0.008,
        slip=((1.4, 2.0), "That looks like kelvin; T_ncdm is in units of T_cmb."),
    )] = None  # fmt: skip
    YHe: Annotated[Real | None, Facts(
        range=(0.20, 0.30), step=0.008, spellings=_spelt(chains="Y_p yheused"),
    )] = None  # fmt: skip
    z_reio: Annotated[Real | None, Facts(
        range=(3.0, 30.0), step=0.8, spellings=_spelt(camb="zrei", chains="zre"),
        alternatives={"tau_reio": Alternative(_spelt(camb="tau"))},
        slip=((0.0, 0.9), "That looks like an optical depth; `make_cosmology` takes tau_reio."),
    )] = None  # fmt: skip
    T_cmb: Annotated[Real | None, Facts(range=(2.70, 2.75), step=0.01, unit="K")] = None
    alpha_s: Annotated[Real | None, Facts(
        range=(-math.inf, math.inf), spellings=_spelt(camb="nrun")
    )] = None  # fmt: skip

    def __hash__(self) -> int:
        """Only for numbers. Spelt out, since a type checker sees that arrays have none."""
        return hash(tuple(self))

    @classmethod
    def of(cls, vector: Array) -> Parameters:
        """From an array with the parameters along its last axis."""
        return cls(*(vector[..., index][()] for index in range(vector.shape[-1])))

    @property
    def given(self) -> dict[str, Real]:
        """By name, without the optional ones that are left out."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def masses(self) -> tuple[Real, ...]:
        """The three neutrino masses in eV, unordered."""
        rest = 1 - self.nu_r1 - self.nu_r2
        # Any mass counts as matter, so rounding must not give one to a massless third state.
        rest = zero_unless(rest > _ROUNDED_FRACTION, rest)
        return self.sum_mnu * self.nu_r1, self.sum_mnu * self.nu_r2, self.sum_mnu * rest


TABLE: dict[str, Facts] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Parameters, include_extras=True).items()
}
DEFAULTS: dict[str, Any] = Parameters._field_defaults
OPTIONAL = tuple(name for name, default in DEFAULTS.items() if default is None)
NAMES = tuple(name for name in TABLE if name not in OPTIONAL)  # those of a user's vector
ALTERNATIVES = {name: each for facts in TABLE.values() for name, each in facts.alternatives.items()}
QUANTITIES: dict[str, Facts | Alternative] = {**TABLE, **ALTERNATIVES}
INPUT_NAMES = (*TABLE, "neutrinos", *ALTERNATIVES)  # those of `make_cosmology`
MASS_FRACTIONS = ("nu_r1", "nu_r2")
# A vector may stop after one of these, and the rest take their defaults.
VECTOR_LENGTHS = (NAMES.index("wa") + 1, len(NAMES))
FIELDS = ("m", "cb")
