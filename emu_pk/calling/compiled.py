"""Compiling calls with JAX, and bounding how many programs that leaves in memory."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from emu_pk._arrays import Array, is_traced
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.calling.batch import threads
from emu_pk.calling.call import Call
from emu_pk.calling.evaluation import Arguments, evaluate
from emu_pk.calling.guarded import evaluate_guarded
from emu_pk.linear.model import Knowledge
from emu_pk.linear.weights import AnyWeights

MAX_PROGRAMS = 64  # each holds about 6 MB, and 150 of the 65,000 memory maps that Linux allows
_MAX_CONSTANT = 2**14  # values of k or z
_ACCELERATOR_CHUNKS = 64  # how many times as large a batch's chunks are off the CPU


class _Constant(NamedTuple):
    """An axis that is part of a program, and so of the key under which that is kept."""

    content: bytes
    shape: tuple[int, ...]

    @classmethod
    def of(cls, values: Array) -> _Constant | None:
        if is_traced(values) or values.size > _MAX_CONSTANT:
            return None
        return cls(values.tobytes(), values.shape)

    @property
    def values(self) -> Array:
        return np.frombuffer(self.content).reshape(self.shape)


def _is_compiling() -> bool:
    """Whether the caller is inside `jit` or a loop, and not only inside `grad` or `vmap`."""
    return is_traced(jax.lax.stop_gradient(jnp.zeros(())))


def _as_floats(arguments: Any) -> Arguments:
    return Arguments(*jax.tree.map(partial(jnp.asarray, dtype=float), arguments))


@jax.numpy_rank_promotion("allow")  # the formulas broadcast, whatever the caller's setting
def _plain(weights: AnyWeights, call: Call, known: Knowledge, *arguments: Array) -> Array:
    return evaluate(weights, JAX, call, _as_floats(arguments), known)


@jax.numpy_rank_promotion("allow")
def _guarded(
    weights: AnyWeights, call: Call, known: Knowledge, x: _Constant | None, z: _Constant | None,
    *arguments: Array,
) -> Array:  # fmt: skip
    constants = {name: axis.values for name, axis in {"x": x, "z": z}.items() if axis}
    return evaluate_guarded(weights, call, _as_floats(arguments)._replace(**constants), known)


def _over_rows(weights: AnyWeights, call: Call, known: Knowledge, *arguments: Array) -> Array:
    return jax.vmap(partial(_plain, weights, call, known), (None, None, 0))(*arguments)


def _on_their_mesh(function: Callable[..., Array], arguments: Arguments) -> Array:
    """With explicit sharding, JAX needs the mesh, and to be told that XLA may place our arrays."""
    meshes = (jax.typeof(value).sharding.mesh for value in arguments if value is not None)
    if (mesh := next((mesh for mesh in meshes if mesh.explicit_axes), None)) is None:
        return function(*arguments)
    with jax.sharding.use_abstract_mesh(mesh):
        automatic = jax.sharding.auto_axes(
            function, axes=mesh.explicit_axes, out_sharding=PartitionSpec()
        )
        return automatic(*arguments)


def _shapes(arguments: Arguments) -> object:
    x, z, vector, primordial, log10T_AGN = arguments
    return x.shape, z.shape, vector.shape, primordial is None, log10T_AGN is None


class Programs:
    """One set of weights' compiled calls. The least recently used are let go."""

    def __init__(self, weights: AnyWeights) -> None:
        # Each shape has a function of its own, since JAX keeps a program as long as its function.
        @lru_cache(MAX_PROGRAMS)
        def program(_shapes: object, function: Callable[..., Array], *fixed: Any) -> Any:
            return jax.jit(partial(function, weights, *fixed))

        self._program = program

    def plain(self, call: Call, arguments: Arguments, known: Knowledge) -> Array:
        return self._program(_shapes(arguments), _plain, call, known)(*arguments)

    def guarded(self, call: Call, arguments: Arguments, known: Knowledge) -> Array:
        """If the caller is compiling, what depends on `x` and `z` alone is worked out now."""
        axes = map(_Constant.of, arguments[:2]) if _is_compiling() else (None, None)
        program = self._program(_shapes(arguments), _guarded, call, known, *axes)
        # As views, since JAX would remember an array's precision from a call with another.
        fresh = jax.tree.map(lambda x: x.view() if isinstance(x, np.ndarray) else x, arguments)
        return _on_their_mesh(program, fresh)

    def over_rows(self, call: Call, arguments: Arguments, known: Knowledge, fitting: int) -> Array:
        """On all local devices, in chunks of one size; `fitting` rows suit one CPU."""
        x, z, rows, *_ = arguments
        devices = jax.local_devices()
        fitting *= 1 if devices[0].platform == "cpu" else _ACCELERATOR_CHUNKS
        needed = 1 << max(-(-len(rows) // len(devices)) - 1, 0).bit_length()
        chunk = len(devices) * min(fitting, needed)
        program = self._program((x.shape, z.shape, chunk, rows.shape[1]), _over_rows, call, known)
        mesh = Mesh(devices, "rows")
        output = np.empty((len(rows), *z.shape, *x.shape), jax.dtypes.canonicalize_dtype(float))
        sharding, copying = NamedSharding(mesh, PartitionSpec("rows")), deque[Future[None]]()

        def copy(start: int, result: Array) -> None:
            output[start : start + chunk] = np.asarray(result)[: len(rows) - start]

        # Only this thread has the caller's JAX settings, so it launches, and the others copy.
        with ThreadPoolExecutor(threads()) as pool, jax.set_mesh(None):  # the user's would clash
            for start in range(0, len(rows), chunk):
                part = rows[start : start + chunk].astype(output.dtype)
                padded = np.pad(part, ((0, chunk - len(part)), (0, 0)), mode="edge")
                result = program(x, z, jax.device_put(padded, sharding))
                copying.append(pool.submit(copy, start, result))
                if len(copying) > threads():
                    copying.popleft().result()
            for each in copying:
                each.result()
        return output
