"""Making a class a JAX pytree without importing JAX."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_waiting: list[type] = []


def _register() -> None:
    while _waiting:
        sys.modules["jax"].tree_util.register_pytree_with_keys_class(_waiting.pop())


class _OnceJaxIsImported:
    """An import hook, since a user may import JAX after us and differentiate straight away."""

    searching = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != "jax" or self.searching:
            return None
        self.searching = True
        try:
            spec = find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register()

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


def pytree[Class: type](cls: Class) -> Class:
    """For a class with `tree_flatten_with_keys` and `tree_unflatten`."""
    _waiting.append(cls)
    if sys.modules.get("jax"):
        _register()
    elif not any(isinstance(finder, _OnceJaxIsImported) for finder in sys.meta_path):
        sys.meta_path.insert(0, _OnceJaxIsImported())
    return cls


def keyed_attributes(instance: object) -> Sequence[tuple[Any, Any]]:
    key = sys.modules["jax"].tree_util.GetAttrKey
    return [(key(name), value) for name, value in vars(instance).items()]
