"""`Cosmology`: the parameters by name, as an immutable JAX pytree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import FrozenInstanceError, InitVar, make_dataclass
from typing import Any, Self

import numpy as np

from emu_pk._arrays import Array, Real, is_traced
from emu_pk._arrays.inputs import as_array, require_bare
from emu_pk._arrays.namespace import NUMPY, namespace_for
from emu_pk._arrays.pytrees import keyed_attributes, pytree
from emu_pk.cosmology.names import meanings, unknown_choice, unknown_name
from emu_pk.cosmology.neutrinos import FIXED_FRACTIONS, ORDERINGS, mass_fractions
from emu_pk.cosmology.parameters import DEFAULTS, MASS_FRACTIONS, NAMES, TABLE, Parameters
from emu_pk.cosmology.standard import completed


def _named(values: Mapping[Any, Real]) -> Parameters:
    try:
        return Parameters(**values)
    except TypeError:
        problems = [unknown_name(name, TABLE) for name in values if name not in TABLE]
        problems += [f"{name} is missing." for name in NAMES if name not in {*values, *DEFAULTS}]
        if not all(meanings(str(name)) for name in values):
            problems.append(f"The names are {', '.join(TABLE)}.")
        raise TypeError(" ".join(problems)) from None


def _in_ordering(p: Parameters, ordering: str) -> Parameters:
    total = p.sum_mnu if isinstance(p.sum_mnu, float) else as_array("sum_mnu", p.sum_mnu)
    nu_r1, nu_r2 = mass_fractions(ordering, total)
    return p._replace(nu_r1=nu_r1, nu_r2=nu_r2)


def read_names(values: Mapping[str, Any]) -> tuple[Parameters, str | None]:
    """The parameters, and the ordering if their mass fractions depend on `sum_mnu`."""
    values = dict(values)
    if (typed := values.pop("neutrinos", None)) is None:
        return _named(values), None
    if (ordering := str(typed).lower()) not in ORDERINGS:
        raise ValueError(unknown_choice(typed, ORDERINGS, "neutrino ordering"))
    p = _in_ordering(_named(values), ordering)
    for name in values.keys() & MASS_FRACTIONS:
        pair = values[name], getattr(p, name)
        if any(map(is_traced, pair)) or not np.allclose(*pair):
            raise TypeError(
                "Give either `neutrinos` or `nu_r1` and `nu_r2`, not both. To change a "
                "Cosmology, use its `replace` method."
            )
    return p, None if ordering in FIXED_FRACTIONS else ordering


_Fields: Any = make_dataclass(
    "Fields",
    [*((name, Any) for name in TABLE), ("neutrinos", InitVar[str | None], None)],
    frozen=True,
    init=False,
)


@pytree
class Cosmology(_Fields):
    """An immutable set of parameters. As a JAX pytree, its gradient comes back with names.

    `neutrinos` sets `nu_r1` and `nu_r2` from "degenerate", "single", "normal" or "inverted". The
    first two are fixed fractions. The last two are kept, as the attribute `neutrinos`: the
    fractions then follow `sum_mnu`, and the derivatives in them are zero.

    `N_eff`, `T_ncdm`, `YHe`, `z_reio`, `T_cmb` and `alpha_s` are `None` unless they are given.
    They then take their standard values, and are no leaves.
    """

    __slots__ = ("neutrinos",)  # so that `vars` holds the parameters alone
    neutrinos: str | None

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            require_bare(name, value)
        p, ordering = read_names(values)
        # Integers become floats, since JAX will not differentiate with respect to `w0=-1`.
        self.__setstate__((ordering, [float(v) if isinstance(v, int) else v for v in p]))

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to {name!r}: use `replace`.")

    def __getstate__(self) -> tuple[str | None, Iterable[Any]]:
        return self.neutrinos, tuple(vars(self).values())

    def __setstate__(self, state: tuple[str | None, Iterable[Any]]) -> None:
        object.__setattr__(self, "neutrinos", state[0])
        self.__dict__.update(zip(TABLE, state[1], strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cosmology) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in self._arguments().items())
        return f"Cosmology({listed})"

    def _arguments(self) -> dict[str, Any]:
        given = Parameters(*vars(self).values()).given
        if self.neutrinos is None:
            return given
        kept = {name: value for name, value in given.items() if name not in MASS_FRACTIONS}
        return kept | {"neutrinos": self.neutrinos}

    def _parameters(self) -> Parameters:
        """A JAX transformation moves `sum_mnu` alone, so an ordering's fractions are found anew."""
        p = Parameters(*vars(self).values())
        if self.neutrinos is None:
            return p
        # With an ordering, only a derivative has no second state. Its zeros stay.
        if not is_traced(p.nu_r2):
            return _in_ordering(p, self.neutrinos) if np.any(p.nu_r2) else p
        xp, ordered = namespace_for(p.nu_r2), _in_ordering(p, self.neutrinos)
        nu_r1, nu_r2 = (xp.where(p.nu_r2 == 0, 0.0, x) for x in (ordered.nu_r1, ordered.nu_r2))
        return p._replace(nu_r1=nu_r1, nu_r2=nu_r2)

    def _fraction(self, name: str) -> Any:
        stored = vars(self)[name]
        is_number = isinstance(stored, float) or hasattr(stored, "dtype")  # and no placeholder
        return getattr(self._parameters(), name) if self.neutrinos and is_number else stored

    nu_r1 = property(lambda self: self._fraction("nu_r1"))
    nu_r2 = property(lambda self: self._fraction("nu_r2"))

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed.

        The ordering stays, unless a fraction is named, or `neutrinos=None` fixes them as they are.
        """
        kept = self._arguments()
        if changes.get("neutrinos") is not None:
            kept = {name: value for name, value in kept.items() if name not in MASS_FRACTIONS}
        elif changes.keys() & {"neutrinos", *MASS_FRACTIONS}:
            kept = self._parameters()._asdict()
        return type(self)(**kept | changes)

    __replace__ = replace

    def to_vector(self) -> Array:
        """The parameters along the last axis. A vector holds mass fractions, not an ordering."""
        if optional := [name for name in self._parameters().given if name not in NAMES]:
            raise ValueError(
                f"A vector has no place for {', '.join(optional)}. Pass the Cosmology itself, or "
                "set each to None with `replace`."
            )
        return to_rows(self._parameters())

    def tree_flatten_with_keys(self) -> tuple[Sequence[tuple[Any, Real]], str | None]:
        return keyed_attributes(self), self.neutrinos

    def tree_flatten(self) -> tuple[Iterable[Real], str | None]:
        return vars(self).values(), self.neutrinos

    @classmethod
    def tree_unflatten(cls, ordering: str | None, leaves: Iterable[Real]) -> Self:
        cosmology = object.__new__(cls)  # JAX passes placeholders, which `__init__` must not see
        cosmology.__setstate__((ordering, leaves))
        return cosmology


def in_order(p: Parameters) -> tuple[Any, ...]:
    """The values of a vector. If any optional one is given, the others are filled in."""
    if all(value is None for value in p[len(NAMES) :]):
        return p[: len(NAMES)]
    if (xp := namespace_for(*p)) is NUMPY and type(p.omega_b) is not float:
        p = Parameters(**{name: as_array(name, value)[()] for name, value in p.given.items()})
    with np.errstate(all="ignore"):  # a value that is out of range is refused later
        omega_b = p.omega_b if xp is not NUMPY else np.asarray(p.omega_b)
        return tuple(completed(p._replace(omega_b=omega_b), xp).given.values())


def to_rows(p: Parameters) -> Array:
    """The parameters along the last axis."""
    xp = namespace_for(*p)
    return xp.stack(xp.broadcast_arrays(*in_order(p)), axis=-1)


def named_parameters(params: Any) -> Parameters | None:
    """Those of a `Cosmology`, a mapping, or a row of a pandas table; none for a vector."""
    if isinstance(params, Cosmology):
        return params._parameters()
    if type(params) is Parameters:
        return params
    return read_names(params)[0] if hasattr(params, "keys") else None
