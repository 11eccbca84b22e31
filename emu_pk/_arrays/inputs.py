"""Users' numbers as arrays, refusing whatever would lose its meaning on the way."""

from typing import Any

import numpy as np

from emu_pk._arrays import Array, Floats, Real, is_traced
from emu_pk._arrays.namespace import with_jax

_BARE = {float, int, np.float64, np.float32, np.ndarray}


def require_bare(name: str, value: Any) -> None:
    """`numpy.asarray` would drop a unit or a mask in silence."""
    if type(value) in _BARE:
        return
    if isinstance(value, list | tuple):
        if not _BARE.issuperset(map(type, value)):
            for item in value:
                require_bare(name, item)
        return
    for unit in (getattr(value, "unit", None), getattr(value, "units", None)):
        if unit is not None and str(unit) not in ("", "dimensionless"):
            raise TypeError(
                f"{name} carries the unit {unit}. Convert it to the unit that emu_pk uses, and "
                "give the bare numbers, as with `quantity.to_value(unit)`."
            )
    if hasattr(value, "filled") and np.any(value.mask):
        raise TypeError(f"{name} has masked entries. Leave them out, or fill them.")


def real_array(name: str, value: Any) -> Floats:
    """In float64, whatever its precision or byte order."""
    require_bare(name, value)
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, but is {value!r:.80}.")
    return array.astype(float, copy=False)


def _holds_tracer(value: object) -> bool:
    if isinstance(value, list | tuple):
        return not _BARE.issuperset(map(type, value)) and any(map(_holds_tracer, value))
    return is_traced(value)


def as_array(name: str, value: Any) -> Array:
    """A NumPy array, unless some of it is traced."""
    if type(value) is float:
        return np.array(value)
    if type(value) in _BARE or not _holds_tracer(value):
        return real_array(name, value)
    if is_traced(value):
        return value
    xp = with_jax()
    return xp.stack([xp.asarray(as_array(name, item), dtype=float) for item in value])


def unwrapped(value: Real) -> Real:
    """One concrete number as a Python float; anything else as it is."""
    return value if is_traced(value) or np.ndim(value) else float(value)
