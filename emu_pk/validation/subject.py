"""The emulator being scored, behind one interface whether or not it is ours or written in JAX."""

import hashlib
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk.domain import Range, within
from emu_pk.emulator import PkEmulator
from emu_pk.parameters import NAMES, Array, Parameters
from emu_pk.reference import differences
from emu_pk.weights import load_weights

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


class Subject:
    """Another emulator may narrow its domain with `contains(params)`, `k_range` and `z_range`,
    or by raising `ValueError` or `NotImplementedError`. Ours gets no such excuse.
    """

    def __init__(self, factory: str | None = None, weights: Path | None = None) -> None:
        self.is_foreign = factory is not None
        self.emulator = load_factory(factory)() if factory else PkEmulator(weights)
        self.name = factory or "emu_pk"
        self._source = (
            f"{factory.replace(':', '.')}()"
            if factory
            else (f"PkEmulator({str(weights)!r})" if weights else "PkEmulator()")
        )
        self._jacobians: dict[tuple[str, bytes], Callable[..., Array] | None] = {}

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
        return f"{self._source}.{_METHODS[field or 'm']}([{k:.7g}], {z:g}, {list(map(float, p))})"

    def contains(self, p: Parameters) -> bool:
        return not hasattr(self.emulator, "contains") or bool(self.emulator.contains(np.array(p)))

    def _require(
        self, name: str, p: Parameters, k: Array = 1.0, z: Array = 0.0
    ) -> Callable[..., Array]:
        if self.is_foreign:
            if not hasattr(self.emulator, name):
                raise NotCovered(f"it has no {name}")
            for axis, values in (("k", k), ("z", z)):
                if not np.all(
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
            return np.asarray(method(*arguments, np.array(p), **options), dtype=float)
        except (ValueError, NotImplementedError) as error:
            if self.is_foreign:
                raise NotCovered(f"it raised {type(error).__name__}: {error}") from error
            raise

    def power(self, field: str, k: Array, z: Array, p: Parameters) -> Array:
        """By redshift and wavenumber."""
        self._require(_METHODS[field], p, k, z)
        padded = np.pad(k, (0, -len(k) % _PADDING), mode="edge")
        power = self.call(_METHODS[field], p, padded, np.asarray(z))
        if power.shape != (len(z), len(padded)):
            raise TypeError(
                f"{_METHODS[field]} gave shape {power.shape}, not {(len(z), len(padded))}."
            )
        return power[:, : len(k)]

    def derivative(self, field: str, name: str, k: Array, z: float, p: Parameters) -> Array:
        """dlnP by a parameter or by "z": with autodiff if JAX can trace it, else by differences."""
        self.power(field, k, [z], p)  # refusals show only with concrete values
        if (jacobian := self._jacobian(field, k, z, p)) is not None:
            columns = jacobian(np.append(p, z))
            return np.asarray(columns, dtype=float)[:, (*NAMES, "z").index(name)]
        if name == "z":
            return differences.redshift_stencil(z).apply(
                lambda offset: np.log(self.power(field, k, [z + offset], p)[0])
            )
        return differences.parameter_stencil(p, name).apply(
            lambda offset: np.log(
                self.power(field, k, [z], differences.shifted(p, name, offset))[0]
            )
        )

    def _jacobian(
        self, field: str, k: Array, z: float, p: Parameters
    ) -> Callable[..., Array] | None:
        if (key := (field, k.tobytes())) not in self._jacobians:
            method = getattr(self.emulator, _METHODS[field])
            jacobian = jax.jit(jax.jacfwd(lambda x: jnp.log(method(k, x[-1], x[:-1]))))
            try:
                jacobian.trace(np.append(p, z))
            except (TypeError, ValueError, IndexError, AttributeError):
                if not self.is_foreign:
                    raise
                self._jacobians[key] = None
            else:
                self._jacobians[key] = jacobian
        return self._jacobians[key]
