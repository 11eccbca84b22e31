"""What the readers of each code's input share.

A value is one number, a column, or traced. Only a number is refused for being out of range; the
others become NaN, so that the same conversion serves a file, a chain and a compiled sampler.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Real, Truth, is_traced
from emu_pk._arrays.namespace import namespace_for
from emu_pk.cosmology.names import meanings, parameter_set_by

type Inputs = Mapping[str, Any]

SPLIT = "neutrinos"  # how the mass is shared, as if it were one parameter
_SETS = (
    dict.fromkeys(("mnu", "m_ncdm", "omnuh2_active"), "sum_mnu")
    | dict.fromkeys(("N_ncdm", "num_massive_neutrinos", "neutrino_hierarchy"), SPLIT)
    | dict.fromkeys(("neutrinos", "nu_r1", "nu_r2"), SPLIT)
    | dict.fromkeys(("omega_matter", "Omega_matter"), "omega_cdm")
    | dict.fromkeys(("theta_peak", "theta_star", "theta_MC"), "h")
    | dict.fromkeys(("Omega_Lambda", "Omega_fld", "omegal"))
)


class Nonlinear(NamedTuple):
    options: dict[str, Any]  # of `pk_nonlinear`
    remark: str | None = None  # on how the result differs from that code's


class Code(NamedTuple):
    name: str
    spelt: Callable[[str], str]  # its own name for one that Cobaya lets stand for it
    is_physics: Callable[[str], bool]  # whether it takes that name, and P may depend on it
    is_idle: Callable[[str], bool]  # whether that name sets only precision or output
    read: Callable[[Inputs], dict[str, Any]]  # the arguments of `resolve`
    nonlinear: Callable[[Inputs], Nonlinear]

    def knows(self, name: str) -> bool:
        return self.is_physics(name) or self.is_idle(name)

    def respelt(self, inputs: Inputs) -> tuple[dict[str, Any], list[str]]:
        """And a problem for each that is there twice."""
        renamed: dict[str, Any] = {}
        problems = []
        for key, value in inputs.items():
            if (name := self.spelt(key)) in renamed:
                problems.append(f"{name} is given twice, once as {key}.")
            renamed[name] = value
        return renamed, problems


def slot_of(name: str) -> str | None:
    """The parameter of ours that a name of any code sets."""
    return _SETS[name] if name in _SETS else parameter_set_by(min(meanings(name), default=""))


def is_number(value: Any) -> bool:
    return not is_traced(value) and not np.ndim(value)


def stands_at(value: Any, fixed: float | str | None) -> bool:
    """Whether it always has that value, as a number or as typed."""
    if is_traced(value):
        return False
    if fixed is None or isinstance(fixed, str):
        return str(value).strip().lower() == str(fixed).lower()
    try:
        numbers = np.array(value.split(",") if isinstance(value, str) else value, dtype=float)
    except TypeError, ValueError:
        return False
    return bool(np.allclose(numbers, fixed, rtol=1e-5, atol=0))


def number(name: str, value: Any) -> Any:
    if is_traced(value) or isinstance(value, np.ndarray):
        return value
    try:
        return float(value)
    except TypeError, ValueError:
        raise ValueError(f"{name} = {value} is not a number.") from None


def not_supported(name: str, value: Any, fixed: object) -> str:
    shown = f"{name} = {value}" if is_number(value) else f"A varying {name}"
    return f"{shown} is not supported: it is fixed at {fixed}."


def checked(value: Real, holds: Truth, refusal: Callable[[], Exception]) -> Real:
    if not is_number(holds):
        return namespace_for(holds, value).nan_unless(holds, value)
    if not holds:
        raise refusal()
    return value


def raise_any(problems: list[str]) -> None:
    if problems:
        raise ValueError("\n".join(problems))
