"""`Cosmology`, and reading any accepted form of `params` as the eleven parameters."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.checks import OutsideDomain
from emu_pk.neutrinos import ORDERINGS, mass_fractions, minimum_sum
from emu_pk.parameters import DEFAULTS, NAMES, Array, Parameters

_SHORT_LENGTH = 8
_MANY = "For many cosmologies, use `pk_batch` or `jax.vmap`."
# What other codes call things, where spelling alone would point to the wrong parameter.
_OTHER_NAMES = {
    "H0": "h", "A_s": "ln10A_s", "As": "ln10A_s", "logA": "ln10A_s", "ombh2": "omega_b",
    "omch2": "omega_cdm", "omk": "Omega_k", "mnu": "sum_mnu", "m_ncdm": "sum_mnu", "w": "w0",
}  # fmt: skip


def unknown_name(name: object, valid: Iterable[str], kind: str = "parameter") -> str:
    """A sentence that rejects `name` and offers the nearest valid one."""
    valid, typed = list(valid), str(name)

    def likeness(option: str) -> tuple[float, ...]:
        pairs = ((typed.lower(), option.lower()), (typed, option))
        return tuple(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    nearest = _OTHER_NAMES[typed] if _OTHER_NAMES.get(typed) in valid else max(valid, key=likeness)
    return f"Unknown {kind} {name!r}; the nearest is {nearest!r}."


def _named(values: Mapping[Any, Array]) -> Parameters:
    try:
        return Parameters(**values)
    except TypeError:
        problems = [unknown_name(name, NAMES) for name in values if name not in NAMES]
        problems += [f"{name} is missing." for name in NAMES if name not in {*values, *DEFAULTS}]
        raise TypeError(f"{' '.join(problems)} The names are {', '.join(NAMES)}.") from None


def is_traced(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


@jax.tree_util.register_pytree_with_keys_class
@dataclass(frozen=True, kw_only=True, init=False)
class Cosmology:
    """An immutable set of parameters. As a JAX pytree, its gradient comes back with names.

    `neutrinos` sets `nu_r1` and `nu_r2` from "degenerate", "single", "normal" or "inverted".
    """

    omega_b: Array
    omega_cdm: Array
    h: Array
    n_s: Array
    ln10A_s: Array
    sum_mnu: Array
    w0: Array = DEFAULTS["w0"]
    wa: Array = DEFAULTS["wa"]
    Omega_k: Array = DEFAULTS["Omega_k"]
    nu_r1: Array = DEFAULTS["nu_r1"]
    nu_r2: Array = DEFAULTS["nu_r2"]

    def __init__(self, **values: Array) -> None:
        # Integers become floats, since JAX will not differentiate with respect to `w0=-1`.
        named = _with_ordering(values)._asdict()
        vars(self).update({n: float(v) if isinstance(v, int) else v for n, v in named.items()})

    def replace(self, **changes: Array) -> Self:
        """A copy with some parameters changed. The mass fractions stay unless they are named."""
        kept = dict(vars(self))
        if "neutrinos" in changes:
            del kept["nu_r1"], kept["nu_r2"]
        return type(self)(**kept | changes)

    def to_vector(self) -> Array:
        """The eleven parameters along the last axis."""
        values = list(vars(self).values())
        xp = jnp if any(map(is_traced, values)) else np
        return xp.stack(xp.broadcast_arrays(*values), axis=-1)

    def tree_flatten_with_keys(self) -> tuple[list[tuple[Any, Array]], None]:
        return [
            (jax.tree_util.GetAttrKey(f.name), getattr(self, f.name)) for f in fields(self)
        ], None

    def tree_flatten(self) -> tuple[Iterable[Array], None]:
        return vars(self).values(), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: Iterable[Array]) -> Self:
        cosmology = object.__new__(cls)  # JAX passes placeholders, which `__init__` must not see
        vars(cosmology).update(zip(NAMES, leaves, strict=True))
        return cosmology


def _with_ordering(values: Mapping[str, Array]) -> Parameters:
    if "neutrinos" not in values:
        return _named(values)
    ordering = str(values["neutrinos"]).lower()
    p = _named({name: value for name, value in values.items() if name != "neutrinos"})
    if ordering not in ORDERINGS:
        raise ValueError(unknown_name(values["neutrinos"], ORDERINGS, "neutrino ordering"))
    if "nu_r1" in values or "nu_r2" in values:
        raise TypeError("Give either `neutrinos` or `nu_r1` and `nu_r2`, not both.")
    traced, lowest = is_traced(p.sum_mnu), minimum_sum(ordering)
    if lowest and not traced and np.any(np.asarray(p.sum_mnu) < lowest):
        raise OutsideDomain(
            f"sum_mnu = {np.min(p.sum_mnu):g} eV is below {lowest:.4f} eV, the least that the "
            f"{ordering} ordering allows."
        )
    nu_r1, nu_r2 = mass_fractions(ordering, p.sum_mnu, jnp if traced else np)
    return p._replace(nu_r1=nu_r1, nu_r2=nu_r2)


Params = Cosmology | Mapping[str, Array] | Sequence[Array] | Array


def with_defaults(vectors: Array) -> Array:
    """Vectors along the last axis, lengthened from eight parameters to eleven if need be."""
    if (length := vectors.shape[-1]) == len(NAMES):
        return vectors
    if length != _SHORT_LENGTH:
        raise ValueError(
            f"params has length {length}, but a vector holds {_SHORT_LENGTH} or {len(NAMES)} "
            f"values, in the order {', '.join(NAMES)}."
        )
    xp = jnp if is_traced(vectors) else np
    rest = xp.asarray([DEFAULTS[name] for name in NAMES[_SHORT_LENGTH:]], dtype=float)
    rest = xp.broadcast_to(rest, (*vectors.shape[:-1], len(rest)))
    return xp.concatenate([vectors.astype(rest.dtype), rest], axis=-1)


def as_values(params: Params) -> Array:
    """The parameters in vector order, with the form that they came in disturbed least."""
    if isinstance(params, Cosmology):
        return tuple(vars(params).values())
    if hasattr(params, "keys"):  # a mapping, or a row of a pandas table
        return _with_ordering(dict(params))
    return params


def as_vector(params: Params) -> Array:
    """Eleven parameters, as a NumPy array unless some are traced."""
    values = as_values(params)
    if isinstance(values, tuple | list) and any(map(is_traced, values)):
        for name, value in zip(NAMES, values, strict=False):
            _check_scalar(name, value)
        values = jnp.stack([jnp.asarray(value, dtype=float) for value in values])
    elif not is_traced(values):
        values = _concrete_vector(values).astype(float, copy=False)
    if values.ndim != 1:
        raise ValueError(f"params must be one vector, but has shape {values.shape}. {_MANY}")
    return with_defaults(values)


def _check_scalar(name: str, value: Any) -> None:
    if np.ndim(value):
        raise ValueError(f"{name} must be one number, but has shape {np.shape(value)}. {_MANY}")


def _concrete_vector(values: Any) -> Array:
    try:
        return real_array("params", values)
    except (TypeError, ValueError):
        if isinstance(values, tuple | list):
            for name, value in zip(NAMES, values, strict=False):
                _check_scalar(name, real_array(name, value))
        raise


def real_array(name: str, value: Any) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, but is {value!r:.80}.")
    return array
