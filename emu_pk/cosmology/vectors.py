"""Any accepted form of `params` as a vector, or as rows of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk._arrays.inputs import as_array
from emu_pk._arrays.namespace import Namespace, namespace_for
from emu_pk.cosmology.container import Cosmology, named_parameters, to_rows
from emu_pk.cosmology.parameters import DEFAULTS, NAMES, VECTOR_LENGTHS, Parameters

type Params = Cosmology | Mapping[str, Any] | Sequence[Real] | Array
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
    return xp.concatenate([vectors.astype(rest.dtype), rest], axis=-1)


def as_vector(params: Params) -> Array:
    """One cosmology, as a NumPy array unless some of it is traced."""
    # The two usual forms come first, since reading them in full costs a tenth of a plain call.
    if type(params) is np.ndarray and params.shape == (len(NAMES),) and params.dtype == float:
        return params
    values = named_parameters(params) or params
    if type(values) is Parameters and {float}.issuperset(map(type, values)):
        return np.array([*values])
    try:
        vector = as_array("params", values)
    except TypeError, ValueError:
        # Only now look for the parameter to blame: that would double the time of every call.
        for name, value in zip(
            NAMES, values if isinstance(values, tuple | list) else (), strict=False
        ):
            if (shape := as_array(name, value).shape) != ():
                raise ValueError(
                    f"{name} must be one number, but has shape {shape}. {_MANY}"
                ) from None
        raise
    if vector.ndim != 1:
        raise ValueError(f"params must be one vector, but has shape {vector.shape}. {_MANY}")
    return _with_defaults(vector)


def as_floats(params: Params) -> Parameters:
    """One concrete cosmology."""
    return Parameters(*np.asarray(as_vector(params)).tolist())


def as_rows(params: Any) -> Array:
    """Vectors along the last axis: from those, or from a `Cosmology` or mapping of columns."""
    if p := named_parameters(params):
        return to_rows(Parameters(*map(as_array, NAMES, p, strict=False)))
    return _with_defaults(namespace_for(rows := as_array("params", params)).atleast_1d(rows))


def as_cosmology(params: Params) -> Cosmology:
    """With its ordering, if it has one."""
    if isinstance(params, Cosmology):
        return params
    if hasattr(params, "keys"):
        return Cosmology(**dict(params))
    return Cosmology(**Parameters.of(as_vector(params))._asdict())


def with_values(vector: Array, values: Mapping[str, float], xp: Namespace) -> Array:
    """The vector with some parameters replaced."""
    replacements = np.array([values.get(name, 0.0) for name in NAMES], vector.dtype)
    return xp.where(np.array([name in values for name in NAMES]), replacements, vector)
