"""Making a call: read its arguments, refuse bad ones, and choose who evaluates it."""

import math
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from emu_pk._arrays import Array, is_traced, within
from emu_pk._arrays.inputs import as_array
from emu_pk._arrays.namespace import NUMPY, namespace_for, with_jax
from emu_pk.calling import batch, forks
from emu_pk.calling.call import (
    MAX_VALUES,
    Call,
    axis_problems,
    integral_problems,
    parameter_problems,
    result_problems,
)
from emu_pk.calling.evaluation import Arguments, evaluate, x_in_h_units
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import Params, as_vector
from emu_pk.cosmology.verdicts import range_problems, refuse
from emu_pk.linear.model import Knowledge
from emu_pk.linear.primordial import Primordial, RunningSpectrum, sample, sample_problems
from emu_pk.linear.weights import AnyWeights
from emu_pk.nonlinear.domain import FEEDBACK

if TYPE_CHECKING:
    from emu_pk.calling.compiled import Programs

BACKENDS = ("jax", "numpy")
EXACT_SHAPES = 4  # a plain call compiles for this many shapes, and pads any others to round sizes


def _round_size(size: int) -> int:
    """The next power of two; or at most an eighth more, if it is large."""
    step = 1 << (max(size - 1, 0).bit_length() - (4 if size > 4096 else 0))
    return size + -size % step


def _padded(values: Array) -> Array:
    widths = [(0, _round_size(size) - size) for size in values.shape]
    return np.pad(values, widths, mode="edge") if values.ndim else values


class Caller:
    def __init__(self, weights: AnyWeights, backend: str) -> None:
        self.weights, self._backend = weights, backend
        self._exact_shapes: dict[Call, set[object]] = defaultdict(set)

    @property
    def backend(self) -> str:
        """That of calls on concrete values."""
        return "numpy" if forks.jax_is_inherited else self._backend

    @cached_property
    def programs(self) -> Programs:
        if self._backend == "numpy":
            raise TypeError("The NumPy back end takes no traced values. Use `PkEmulator()`.")
        from emu_pk.calling.compiled import Programs

        return Programs(self.weights)

    def __call__(
        self,
        call: Call,
        x: Any,
        z: Any,
        params: Params,
        primordial: Primordial | None = None,
        log10T_AGN: Array | None = None,
    ) -> Array:
        x, z = as_array(call.scale.name if call.scale else "x", x), as_array("z", z)
        result = self._result(
            call, Arguments(x, z, as_vector(params), None, log10T_AGN), primordial
        )
        if call.is_nonlinear:
            refuse(result_problems(call, x, z, result))
        return result

    def _result(self, call: Call, arguments: Arguments, primordial: Primordial | None) -> Array:
        x, z, vector, _, log10T_AGN = arguments
        if (size := math.prod(call.shape(x, z))) > MAX_VALUES:
            raise ValueError(f"That is {size:,} values; one call returns at most {MAX_VALUES:,}.")
        traced = is_traced(x) or is_traced(z) or is_traced(vector) or is_traced(log10T_AGN)
        if traced or self.backend == "numpy":
            return self._checked_first(call, arguments, primordial)
        if not self._compiles_exactly(call, (x.shape, z.shape)):
            return self._at_round_sizes(call, arguments, primordial)
        if primordial is not None:
            return self._checked_first(call, arguments, primordial)
        # Dispatch first, so that the checks run while XLA works. No input can make it unsafe.
        result = self.programs.plain(call, arguments, self._known(call, z))
        self._check(call, arguments, has_power_law=True)
        return result

    def over_rows(self, call: Call, x: Array, z: Array, rows: Array) -> Array:
        """For concrete values, as a NumPy array by row, `z` and `x`."""
        domain, fitting = self.weights.domain, batch.fitting_rows(call, x, z, rows)
        refuse(axis_problems(domain, call, x, z, None) + batch.row_problems(domain, call, rows))
        known = self._known(call, z, constant_k=True)
        if self.backend == "jax":
            return self.programs.over_rows(call, Arguments(x, z, rows), known, fitting)
        output = np.empty((len(rows), *z.shape, *x.shape))
        for start in range(0, len(rows), fitting):
            chunk = Arguments(x, z, rows[start : start + fitting])
            output[start : start + fitting] = evaluate(self.weights, NUMPY, call, chunk, known)
        return output

    def _known(self, call: Call, z: Array, constant_k: bool = False) -> Knowledge:
        if call.of_background or not z.size:
            return Knowledge(constant_k, False)
        if is_traced(z):
            return Knowledge(constant_k, None)
        return Knowledge(constant_k, z.item(int(z.argmax())) > self.weights.early_from)

    def _check(self, call: Call, arguments: Arguments, has_power_law: bool) -> None:
        """Whichever arguments are not traced."""
        x, z, vector, _, log10T_AGN = arguments
        domain, problems, h = self.weights.domain, [], None
        if not is_traced(vector):
            p = Parameters(*vector.tolist())
            integrates = has_power_law and call.grid is not None
            problems, h = parameter_problems(call.conditions(domain), p, integrates), float(p.h)
        if log10T_AGN is not None and not is_traced(log10T_AGN):
            problems += range_problems("log10T_AGN", log10T_AGN, FEEDBACK)
        refuse(problems + axis_problems(domain, call, x, z, h))

    def _checked_first(
        self, call: Call, arguments: Arguments, primordial: Primordial | None
    ) -> Array:
        self._check(call, arguments, has_power_law=primordial is None)
        if primordial is not None:
            arguments = arguments._replace(primordial=self._sample(call, arguments, primordial))
        if any(map(is_traced, arguments)):
            known = self._known(call, arguments.z, constant_k=not is_traced(arguments.x))
            return self.programs.guarded(call, arguments, known)
        known = self._known(call, arguments.z)
        if self.backend == "jax":
            return self.programs.plain(call, arguments, known)
        return evaluate(self.weights, NUMPY, call, arguments, known)[()]

    def _sample(self, call: Call, arguments: Arguments, primordial: Primordial) -> Array:
        """The user's function runs here, outside our programs, which so never depend on it."""
        x, _, vector, *_ = arguments
        p, xp = Parameters.of(vector), namespace_for(x, vector)
        scaled = x_in_h_units(call, x, vector)
        if call.grid:
            k = call.grid.probed_k * p.h
        else:  # a bad traced k must not spoil the derivatives in the function's own parameters
            bounds = (call.scale and call.scale.bounds) or self.weights.domain.k
            k = xp.where(within(scaled, bounds), scaled, 1.0) * p.h
        needs_jax = self.backend == "jax" and type(primordial) is not RunningSpectrum
        ratio = sample(primordial, with_jax().from_host(k) if needs_jax else k)
        if not is_traced(ratio):
            refuse(sample_problems(np.full(k.shape, np.nan) if is_traced(k) else k, ratio))
            if call.grid and xp is NUMPY:
                refuse(integral_problems(call.grid, ratio, p, scaled))
        return ratio

    def _compiles_exactly(self, call: Call, shapes: object) -> bool:
        known = self._exact_shapes[call]
        if len(known) < EXACT_SHAPES:
            known.add(shapes)
        return shapes in known

    def _at_round_sizes(
        self, call: Call, arguments: Arguments, primordial: Primordial | None
    ) -> Array:
        x, z, *_ = arguments
        self._check(call, arguments, has_power_law=primordial is None)
        if not math.prod(shape := call.shape(x, z)):
            return with_jax().from_host(np.empty(shape))
        if not call.paired:
            x, z = x.ravel(), z.ravel()
        kept = tuple(map(slice, call.shape(x, z)))
        padded = arguments._replace(x=_padded(x), z=_padded(z))
        result = self._checked_first(call, padded, primordial)
        if is_traced(result):
            return result[kept].reshape(shape)
        # Slicing on the device would compile for each shape.
        return with_jax().from_host(np.asarray(result)[kept].reshape(shape))
