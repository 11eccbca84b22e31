"""Any accepted form of `params` as a vector, or as rows of them."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.inputs import as_array
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.cosmology.container import Cosmology, in_order, named_parameters, to_rows
from emu_pk.cosmology.parameters import DEFAULTS, NAMES, TABLE, VECTOR_LENGTHS, Parameters

type Params = Cosmology | Parameters | Mapping[str, Any] | Sequence[Real] | Array
_ONLY_FLOATS = tuple(float if name in NAMES else type(None) for name in TABLE)
_MANY = "For many cosmologies, use `pk_batch` or `jax.vmap`."


def _with_defaults(vectors: Array) -> Array:
    if (length := vectors.shape[-1]) == len(NAMES):
        return vectors
    if length not in VECTOR_LENGTHS:
        raise ValueError(
            f"params has length {length}, but a vector holds "
            f"{' or '.join(map(str, VECTOR_LENGTHS))} values, in the order {', '.join(NAMES)}."
        )
    xp = namespace_for(vectors)
    rest = xp.asarray([DEFAULTS[name] for name in NAMES[length:]], dtype=float)
    rest = xp.broadcast_to(rest, (*vectors.shape[:-1], len(rest)))
    return xp.concatenate([vectors.astype(float), rest], axis=-1)


def as_vector(params: Params) -> Array:
    """One cosmology, as a NumPy array unless some of it is traced."""
    # The two usual forms come first, since reading them in full costs a tenth of a plain call.
    if type(params) is np.ndarray and params.shape == (len(NAMES),) and params.dtype == float:
        return params
    named = named_parameters(params)
    if named and tuple(map(type, named)) == _ONLY_FLOATS:
        return np.array(named[: len(NAMES)])
    try:
        vector = as_array("params", in_order(named) if named else params)
    except TypeError, ValueError:
        # Only now look for the parameter to blame: that would double the time of every call.
        listed = dict(zip(NAMES, params, strict=False)) if isinstance(params, tuple | list) else {}
        for name, value in (named.given if named else listed).items():
            if (shape := as_array(name, value).shape) != ():
                raise ValueError(
                    f"{name} must be one number, but has shape {shape}. {_MANY}"
                ) from None
        raise
    if vector.ndim != 1:
        raise ValueError(f"params must be one vector, but has shape {vector.shape}. {_MANY}")
    return vector if named else _with_defaults(vector)


def as_floats(params: Params) -> Parameters:
    """One concrete cosmology. What it leaves out stays so."""
    p, named = Parameters(*np.asarray(as_vector(params)).tolist()), named_parameters(params)
    return Parameters(**{name: getattr(p, name) for name in named.given}) if named else p


def as_rows(params: Any) -> Array:
    """Vectors along the last axis: from those, or from a `Cosmology` or mapping of columns."""
    if p := named_parameters(params):
        return to_rows(Parameters(**{name: as_array(name, x) for name, x in p.given.items()}))
    return _with_defaults(namespace_for(rows := as_array("params", params)).atleast_1d(rows))


def as_cosmology(params: Params) -> Cosmology:
    """With its ordering, if it has one."""
    if isinstance(params, Cosmology):
        return params
    if hasattr(params, "keys"):
        return Cosmology(**dict(cast(Mapping[str, Any], params)))
    return Cosmology(**(named_parameters(params) or Parameters.of(as_vector(params))).given)


def with_values(vector: Array, values: Mapping[str, float], xp: Namespace) -> Array:
    """The vector with some parameters replaced."""
    names = list(TABLE)[: vector.shape[-1]]
    replacements = np.array([values.get(name, 0.0) for name in names], vector.dtype)
    return xp.where(np.array([name in values for name in names]), replacements, vector)
