"""A shard: the solves of one design in one immutable file, with shared settings stored once."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Floats
from emu_pk._io.archive import read_archive, write_archive

SUFFIX = ".shard.npz"
_FORMAT = "emu_pk shard"
_VERSION = 1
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
        "power": np.concatenate([entry.power.ravel() for entry in entries.values()]),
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
    powers = _pieces(arrays["power"], [math.prod(shape) for shape in shapes])
    for (key, header), shape, k, power in zip(solves.items(), shapes, ks, powers, strict=True):
        runs = [[shared[index] | own, keeps] for index, own, keeps in header.pop("runs")]
        header["description"] = shared[header["description"]] | {"runs": runs}
        entries[key] = Entry(header, k, power.reshape(shape))
    return entries
