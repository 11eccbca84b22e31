"""Arrays, whether NumPy's or JAX's. JAX is imported only where its back end is used."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
if TYPE_CHECKING:
    import jax

    type Array = NDArray[Any] | jax.Array
else:
    Array = np.ndarray
type Real = float | Array  # one number, or an array of them
type Truth = bool | np.bool_ | Array
type Range = tuple[float, float]

# A bound stays inside when it is rounded to float32, or is the end of a float32 `logspace`.
ROUNDING = 3e-6


def is_traced(value: object) -> bool:
    """Whether it stands for a value inside `jit`, `vmap` or `grad`."""
    if type(value) is np.ndarray:  # first, since asking JAX takes ten times as long
        return False
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(value, jax.core.Tracer)


def within(value: Real, bounds: Range) -> Truth:
    """Inclusive, and false for NaN."""
    low, high = bounds
    return (value >= low - ROUNDING * abs(low)) & (value <= high + ROUNDING * abs(high))


def zero_unless(holds: Truth, value: Real) -> Real:
    """For Python's floats too. Under strict promotion, JAX does not multiply by a truth."""
    return sys.modules["jax"].numpy.where(holds, value, 0) if is_traced(holds) else value * holds
