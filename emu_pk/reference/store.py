"""Solves on disk, each known by the hash of everything that decides it.

A new solve is a file of its own. Files appear by atomic rename, so any number of processes can
share a folder without locks. `pack` gathers them into shards, which is how they are committed.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk._io.files import write_atomically
from emu_pk.cosmology.parameters import NAMES, Parameters
from emu_pk.reference.request import Request, key_of
from emu_pk.reference.shards import SUFFIX, Entry, read_shard, write_shard
from emu_pk.reference.solver import Solve

_FORMAT = "emu_pk solve"
_VERSION = 1


class MissingSolve(LookupError):
    """The store has no such solve."""


@lru_cache(maxsize=64)
def _shard(path: Path, _modified: int) -> dict[str, Entry] | DamagedFile:
    try:
        return read_shard(path)
    except DamagedFile as error:
        return error


def _as_solve(entry: Entry) -> Solve:
    header, k, power = entry
    z = np.array(header["description"]["z"])
    return Solve(k, z, power, header["seconds"], header["retries"])


class Store:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._read_shards()

    def _read_shards(self) -> None:
        paths = sorted(self.folder.glob(f"*{SUFFIX}"))
        shards = {path.name: _shard(path, path.stat().st_mtime_ns) for path in paths}
        self._damage = [shard for shard in shards.values() if isinstance(shard, DamagedFile)]
        self._shards = {name: shard for name, shard in shards.items() if isinstance(shard, dict)}
        self._packed = {key: entry for s in self._shards.values() for key, entry in s.items()}

    def path(self, request: Request) -> Path:
        """That of the solve as a file of its own."""
        return self.folder / request.key[:2] / f"{request.key}.npz"

    def _failure_path(self, request: Request) -> Path:
        return self.folder / "failed" / f"{request.key}.json"

    def has(self, request: Request) -> bool:
        """Whether an intact solve is there."""
        try:
            self.load(request)
        except MissingSolve, DamagedFile:
            return False
        return True

    def _entry(self, request: Request) -> Entry:
        if request.key in self._packed:
            return self._packed[request.key]
        if (path := self.path(request)).exists():
            header, arrays = read_archive(path, _FORMAT, _VERSION)
            if arrays.keys() != {"k", "power"}:
                raise DamagedFile(f"{path} does not hold the solve that its name stands for.")
            kept = {name: header[name] for name in ("description", "seconds", "retries")}
            params = Parameters(*header["params"], **header.get("optional", {})).given
            return Entry({"params": params, **kept}, arrays["k"], arrays["power"])
        if self._damage:
            raise self._damage[0]
        failure = self.failure(request)
        cause = f"CLASS failed on it: {failure}" if failure else "It has not been solved."
        raise MissingSolve(f"{self.folder} has no solve of {request.params}. {cause}")

    def load(self, request: Request) -> Solve:
        entry = self._entry(request)
        if key_of(entry.header["description"]) != request.key:
            raise DamagedFile(f"{self.folder} holds another solve under the key {request.key}.")
        return _as_solve(entry)

    def save(self, request: Request, solve: Solve) -> None:
        header = {
            "params": [float(request.params.given[name]) for name in NAMES],
            "optional": {n: float(x) for n, x in request.params.given.items() if n not in NAMES},
            "description": request.description,
            "seconds": round(solve.seconds, 2),
            "retries": solve.retries,
        }
        arrays = {"k": solve.k, "power": solve.power}
        write_archive(self.path(request), _FORMAT, _VERSION, header, arrays)
        self._failure_path(request).unlink(missing_ok=True)

    def pack(self, design: str, requests: Iterable[Request]) -> int:
        """Move those that are single files into a new shard, and return their number."""
        loose = {r.key: r for r in requests if r.key not in self._packed and self.has(r)}
        if not loose:
            return 0
        paths = (self.folder / f"{design}.{part}{SUFFIX}" for part in count(1))
        path = next(path for path in paths if not path.exists())
        write_shard(path, {key: self._entry(request) for key, request in loose.items()})
        self._read_shards()
        for request in loose.values():
            if request.key in self._packed:
                self.load(request)  # only what reads back may go
                self.path(request).unlink()
        return len(loose)

    def cosmologies(self, design: str) -> list[Parameters]:
        """Those in a design's shards."""
        if self._damage:
            raise self._damage[0]
        shards = (shard for name, shard in self._shards.items() if name.startswith(f"{design}."))
        return [Parameters(**entry.header["params"]) for s in shards for entry in s.values()]

    def everything(self) -> list[tuple[Parameters, Solve]]:
        """All that is in shards."""
        if self._damage:
            raise self._damage[0]
        return [(Parameters(**e.header["params"]), _as_solve(e)) for e in self._packed.values()]

    def record_failure(self, request: Request, error: str) -> None:
        record = {"format_version": _VERSION, "description": request.description, "error": error}
        write_atomically(self._failure_path(request), json.dumps(record, indent=1).encode())

    def failure(self, request: Request) -> str | None:
        path = self._failure_path(request)
        return json.loads(path.read_bytes())["error"] if path.exists() else None
