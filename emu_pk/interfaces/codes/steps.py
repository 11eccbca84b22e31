"""One step of a sampler, from the code's own parameters to all of its results, as one program."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real, is_traced
from emu_pk._arrays.namespace import namespace_for
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import as_vector
from emu_pk.cosmology.verdicts import Conditions, refuse
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes.code import Inputs
from emu_pk.interfaces.codes.implicit import resolve

type Results = dict[Any, Array]
type Evaluate = Callable[[PkEmulator, Mapping[str, Real]], Mapping[Any, Real]]


def admitted(values: Inputs, emulator: PkEmulator, domain: Conditions) -> Parameters:
    """Outside the domain: an error, or NaN if it is traced."""
    vector = as_vector(resolve(values, emulator))
    if not is_traced(vector):
        refuse(domain.problems(Parameters(*vector.tolist())))
        return Parameters.of(vector)
    xp = namespace_for(vector)
    return Parameters.of(xp.nan_unless(domain.contains(Parameters.of(vector), xp), vector))


class Steps:
    """In float64: a spline through close redshifts, or a minimiser, would magnify rounding."""

    def __init__(self, evaluate: Evaluate, weights: str | None, backend: str) -> None:
        self._evaluate, self._programs = evaluate, dict[Hashable, Callable[[Array], Any]]()
        self._emulator, self._on_numpy = PkEmulator(weights, backend), PkEmulator(weights, "numpy")
        self._shapes: dict[Hashable, dict[Any, tuple[int, ...]]] = {}

    def _flat(self, names: tuple[str, ...], vector: Array) -> Array:
        """One array, since each costs a hand-over between threads."""
        results = self._evaluate(self._emulator, dict(zip(names, vector, strict=True)))
        self._shapes[names] = {key: np.shape(value) for key, value in results.items()}
        xp = namespace_for(vector)
        return xp.concatenate([vector[:0], *map(xp.ravel, results.values())])

    def _compiled(self, varying: Mapping[str, float]) -> Results | None:
        if (names := tuple(varying)) not in self._programs:
            import jax

            self._programs[names] = jax.enable_x64(True)(jax.jit(partial(self._flat, names)))
        flat = np.array(self._programs[names](np.array([*varying.values()], dtype=float)))
        if not np.isfinite(flat).all():
            return None
        results, start = dict[Any, Array](), 0
        for key, shape in self._shapes[names].items():
            results[key] = flat[start : (start := start + math.prod(shape))].reshape(shape)
        return results

    def __call__(self, varying: Mapping[str, float]) -> Results:
        if varying and self._emulator.backend == "jax" and (results := self._compiled(varying)):
            return results
        # Compiled, a refusal is only a NaN. NumPy gives its cause.
        evaluated = self._evaluate(self._on_numpy, {n: float(x) for n, x in varying.items()})
        return {key: np.asarray(value, dtype=float) for key, value in evaluated.items()}


class Rejections:
    """A count of the points outside the domain, reported at the first, the tenth, and so on."""

    def __init__(self, report: Callable[[str], object]) -> None:
        self._report, self.points, self._rejected = report, 0, 0

    def add(self, reason: object) -> None:
        self._rejected += 1
        if math.log10(self._rejected).is_integer():
            self.tally(f" The latest: {reason}")

    def tally(self, more: str = "") -> None:
        if self._rejected:
            counts = f"{self._rejected} of {self.points} points"
            self._report(f"Rejected {counts} as outside the domain.{more}")
