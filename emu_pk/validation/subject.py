"""The emulator being scored, behind one interface whether or not it is ours or written in JAX."""

import dis
import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, Range, Real, within
from emu_pk.cosmology.parameters import NAMES, Parameters
from emu_pk.emulator import PkEmulator
from emu_pk.linear.weights import load_weights
from emu_pk.reference import differences
from emu_pk.reference.designs import REDSHIFTS

_METHODS = {"m": "pk", "cb": "pk_cb"}
_PADDING = 256  # every request has this many wavenumbers, so a JAX emulator compiles once
_EVERYWHERE: Range = (0.0, 1e30)


class NotCovered(Exception):
    """The emulator does not claim to answer this."""


def load_factory(name: str) -> Callable[[], Any]:
    module, colon, attribute = name.partition(":")
    if not (module and colon and attribute):
        raise ValueError(f"--emulator takes package.module:factory, not {name!r}.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    return getattr(importlib.import_module(module), attribute)


def _is_a_refusal(error: Exception) -> bool:
    """Whether the emulator chose to raise it. NumPy's errors of shape are ValueErrors too."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    assert trace
    package = trace.tb_frame.f_globals.get("__name__", "").partition(".")[0]
    is_raise = trace.tb_frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    return is_raise and package not in ("numpy", "jax", "jaxlib")


def _padded(values: Array) -> Array:
    return values.take(np.arange(-(-len(values) // _PADDING) * _PADDING), mode="clip")


def as_argument(names: Sequence[str], values: Any) -> Any:
    """A vector, unless there are optional parameters, which go by name."""
    return values if len(names) == len(NAMES) else dict(zip(names, values, strict=True))


def _argument(p: Parameters) -> Any:
    return as_argument(list(p.given), np.array([*p.given.values()]))


class Subject:
    """Another emulator may narrow its domain with `contains(params)`, `k_range` and `z_range`,
    or by raising `ValueError` or `NotImplementedError` itself. Ours gets no such excuse. Another is
    asked about optional parameters only if its `optional` names them.
    """

    def __init__(
        self, factory: str | None = None, weights: Path | None = None, backend: str = "jax"
    ) -> None:
        self.is_foreign = factory is not None
        self.emulator = load_factory(factory)() if factory else PkEmulator(weights, backend)
        self.name = factory or "emu_pk"
        if not callable(getattr(self.emulator, "pk", None)):
            raise ValueError(f"{self.name}() has no method pk(k, z, params), so nothing to score.")
        self._source = f"PkEmulator({weights and str(weights)!r}, {backend!r})"
        if factory:
            self._source = f"{factory.replace(':', '.')}()"
        self.contains, self.rows = cache(self._contains), cache(self._rows)
        self._jacobian_at = cache(self._evaluate_jacobian)
        self._jacobians: dict[object, Callable[..., Array] | None] = {}

    def identity(self) -> dict[str, Any]:
        if self.is_foreign:
            return {"name": self.name, "weights_sha256": None, "provenance": None}
        path = self.emulator.weights_path
        return {
            "name": self.name,
            "weights_sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "provenance": load_weights(path)[1]["provenance"],
        }

    def reproduction(self, field: str | None, k: float, z: float, p: Parameters) -> str:
        listed = as_argument(list(p.given), [float(value) for value in p.given.values()])
        return f"{self._source}.{_METHODS[field or 'm']}([{k:.7g}], {z:g}, {listed})"

    def _contains(self, p: Parameters) -> bool:
        if self.is_foreign and p.given.keys() - {*NAMES, *getattr(self.emulator, "optional", ())}:
            return False
        return not hasattr(self.emulator, "contains") or bool(self.emulator.contains(_argument(p)))

    def _require(
        self, name: str, p: Parameters, k: Real | None = None, z: Real | None = None
    ) -> Callable[..., Array]:
        if self.is_foreign:
            if not hasattr(self.emulator, name):
                raise NotCovered(f"it has no {name}")
            for axis, values in (("k", k), ("z", z)):
                if values is not None and not np.all(
                    within(np.asarray(values), getattr(self.emulator, f"{axis}_range", _EVERYWHERE))
                ):
                    raise NotCovered(f"outside its {axis}_range")
            if not self.contains(p):
                raise NotCovered("outside its domain")
        return getattr(self.emulator, name)

    def call(self, name: str, p: Parameters, *arguments: Array, **options: Any) -> Array:
        """Any method that takes the cosmology last."""
        method = self._require(name, p)
        try:
            return np.asarray(method(*arguments, _argument(p), **options), dtype=float)
        except (ValueError, NotImplementedError) as error:
            if self.is_foreign and _is_a_refusal(error):
                raise NotCovered(f"it raised {type(error).__name__}: {error}") from error
            raise

    def power(self, field: str, k: Array, z: Array, p: Parameters) -> Array:
        """By redshift and wavenumber."""
        self._require(_METHODS[field], p, k, z)
        padded = _padded(k)
        power = self.call(_METHODS[field], p, padded, np.asarray(z))
        if power.shape != (len(z), len(padded)):
            raise TypeError(
                f"{_METHODS[field]} gave shape {power.shape}, not {(len(z), len(padded))}."
            )
        return power[:, : len(k)]

    def nonlinear(self, k: Array, z: Array, p: Parameters, options: dict[str, Any]) -> Array:
        """Total matter's, by redshift and wavenumber."""
        accepted = inspect.signature(self._require("pk_nonlinear", p, k, z)).parameters.values()
        if not any(each.kind is each.VAR_KEYWORD for each in accepted) and (
            lacking := options.keys() - {each.name for each in accepted}
        ):
            raise NotCovered(f"its pk_nonlinear takes no {min(lacking)}")
        return self.call("pk_nonlinear", p, _padded(k), z, **options)[:, : len(k)]

    def _rows(self, field: str, k: bytes, p: Parameters) -> dict[float, Array]:
        """At every scored redshift that it covers: one call costs little more than one row."""
        covered = getattr(self.emulator, "z_range", _EVERYWHERE)
        if not (z := [value for value in REDSHIFTS if within(value, covered)]):
            return {}
        return dict(zip(z, self.power(field, np.frombuffer(k), np.array(z), p), strict=True))

    def _evaluate_jacobian(self, field: str, k: bytes, z: float, p: Parameters) -> Array | None:
        wavenumbers = np.frombuffer(k)
        self.power(field, wavenumbers, np.array([z]), p)  # refusals show only with concrete values
        jacobian = self._jacobian(field, wavenumbers, z, p)
        return jacobian and np.asarray(jacobian(np.array([*p.given.values(), z])), dtype=float)

    def derivative(self, field: str, name: str, k: Array, z: float, p: Parameters) -> Array:
        """dlnP by a parameter or by "z": with autodiff if JAX can trace it, else by differences."""
        if (columns := self._jacobian_at(field, k.tobytes(), z, p)) is not None:
            if name == differences.ORDERED_MASS:
                ahead, behind = (differences.shifted(p, name, step) for step in (1e-8, -1e-8))
                change = np.array([*ahead.given.values()]) - [*behind.given.values()]
                return columns[:, :-1] @ change / 2e-8
            return columns[:, (*p.given, "z").index(name)]
        if name == "z":
            return differences.redshift_stencil(z).apply(
                lambda offset: np.log(self.power(field, k, np.array([z + offset]), p)[0])
            )
        return differences.parameter_stencil(p, name).apply(
            lambda offset: np.log(
                self.power(field, k, np.array([z]), differences.shifted(p, name, offset))[0]
            )
        )

    def _jacobian(
        self, field: str, k: Array, z: float, p: Parameters
    ) -> Callable[..., Array] | None:
        if (key := (field, k.tobytes(), names := tuple(p.given))) not in self._jacobians:
            method = getattr(self.emulator, _METHODS[field])
            jacobian = jax.jit(
                jax.jacfwd(lambda x: jnp.log(method(k, x[-1], as_argument(names, x[:-1]))))
            )
            try:
                jacobian.trace(np.array([*p.given.values(), z]))
            except TypeError, ValueError, IndexError, AttributeError:
                if not self.is_foreign:
                    raise
                self._jacobians[key] = None
            else:
                self._jacobians[key] = jacobian
        return self._jacobians[key]


class View(NamedTuple):
    """What a claim's formula gets as `emulator`: the subject, for one field or for none."""

    subject: Subject
    field: str | None

    def pk(self, k: Array, z: float | tuple[float, ...], p: Parameters) -> Array:
        field, wanted = self.field or "m", z if isinstance(z, tuple) else (z,)
        rows = self.subject.rows(field, k.tobytes(), p) if wanted[0] in REDSHIFTS else {}
        if not all(each in rows for each in wanted):
            rows = dict(zip(wanted, self.subject.power(field, k, np.array(wanted), p), strict=True))
        return np.array([rows[each] for each in z]) if isinstance(z, tuple) else rows[z]

    def slope(self, name: str, k: Array, z: float, p: Parameters) -> Array:
        """dlnP in a parameter, or in "z"."""
        return self.subject.derivative(self.field or "m", name, k, z, p)

    def __getattr__(self, name: str) -> Callable[..., Array]:
        """Any other method of the emulator that takes the cosmology last."""
        options = {"field": self.field} if self.field else {}

        def method(*arguments: Any) -> Array:
            *axes, p = arguments
            if len(axes) < 2:
                return self.subject.call(name, p, *axes, **options)
            scales, z = axes
            return self.subject.call(name, p, _padded(scales), z, **options)[..., : len(scales)]

        return method
