"""A shard: the solves of one design in one immutable file, with shared settings stored once."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Array, Floats
from emu_pk._io.archive import read_archive, write_archive

SUFFIX = ".shard.npz"
_FORMAT = "emu_pk shard"
_VERSION = 2
_SHARED_UP_TO = 8  # a CLASS input with at most this many values in a shard counts as a setting


class Entry(NamedTuple):
    """One solve as it is stored."""

    header: dict[str, Any]  # its `params` by name, `description`, `seconds` and `retries`
    k: Floats
    power: Floats


class _Pool(dict[str, int]):
    """Numbers each distinct value."""

    def index(self, value: object) -> int:
        return self.setdefault(json.dumps(value, sort_keys=True), len(self))


def _differenced(power: Floats) -> Array:
    """Its bits as whole numbers, differenced along every axis. That loses nothing."""
    bits: Array = np.asarray(power, "<f4").view("<i4")
    for axis in range(bits.ndim):
        bits = np.diff(bits, axis=axis, prepend=np.int32(0))
    return bits.ravel()


def _summed(differences: Any) -> Floats:
    for axis in range(differences.ndim):
        differences = differences.cumsum(axis, np.int32)
    return differences.view(np.float32)


def _to_planes(differences: Array) -> Array:
    """By byte, with the sign in the lowest bit. The high bytes are then mostly 0, and compress."""
    return (
        ((differences << 1) ^ (differences >> 31)).astype("<i4").view("u1").reshape(-1, 4).T.copy()
    )


def _from_planes(planes: Array) -> Any:
    folded = planes.T.copy().view("<u4")[:, 0]
    return ((folded >> 1) ^ -(folded & 1)).view(np.int32)


def write_shard(path: Path, entries: dict[str, Entry]) -> None:
    seen = defaultdict(set)
    for entry in entries.values():
        for inputs, _ in entry.header["description"]["runs"]:
            for name, value in inputs.items():
                seen[name].add(value)
    pool, solves = _Pool(), {}

    def split(inputs: dict[str, Any], keeps_own_grid: bool) -> list[Any]:
        own = {name: value for name, value in inputs.items() if len(seen[name]) > _SHARED_UP_TO}
        return [pool.index({n: v for n, v in inputs.items() if n not in own}), own, keeps_own_grid]

    for key, (header, _, power) in entries.items():
        common = dict(header["description"])
        runs = [split(*run) for run in common.pop("runs")]
        solves[key] = header | {
            "description": pool.index(common),
            "runs": runs,
            "shape": power.shape,
        }
    arrays = {
        "k": np.concatenate([entry.k for entry in entries.values()]),
        "planes": _to_planes(np.concatenate([_differenced(e.power) for e in entries.values()])),
    }
    content = {"shared": [json.loads(text) for text in pool], "solves": solves}
    write_archive(path, _FORMAT, _VERSION, content, arrays)


def _pieces(values: Floats, sizes: Sequence[int]) -> list[Floats]:
    return [values[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]


def read_shard(path: Path) -> dict[str, Entry]:
    """By key."""
    content, arrays = read_archive(path, _FORMAT, _VERSION)
    shared, solves, entries = content["shared"], content["solves"], {}
    shapes = [stored.pop("shape") for stored in solves.values()]
    ks = _pieces(arrays["k"], [shape[-1] for shape in shapes])
    is_plain = content["format_version"] == 1
    values = arrays["power"] if is_plain else _from_planes(arrays["planes"])
    powers = _pieces(values, [math.prod(shape) for shape in shapes])
    for (key, header), shape, k, power in zip(solves.items(), shapes, ks, powers, strict=True):
        runs = [[shared[index] | own, keeps] for index, own, keeps in header.pop("runs")]
        header["description"] = shared[header["description"]] | {"runs": runs}
        power = power.reshape(shape)
        entries[key] = Entry(header, k, power if is_plain else _summed(power))
    return entries
