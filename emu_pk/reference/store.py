"""Solves on disk: one immutable file each, named by the hash of everything that decides it.

Files appear by atomic rename, so any number of processes can share a folder without locks.
"""

import json
from pathlib import Path

import numpy as np

from emu_pk.archive import DamagedFile, read_archive, write_archive
from emu_pk.files import write_atomically
from emu_pk.reference.request import Request, key_of
from emu_pk.reference.solver import Solve

_FORMAT = "emu_pk solve"
_VERSION = 1


class MissingSolve(LookupError):
    """The store has no such solve."""


class Store:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)

    def path(self, request: Request) -> Path:
        return self.folder / request.key[:2] / f"{request.key}.npz"

    def _failure_path(self, request: Request) -> Path:
        return self.folder / "failed" / f"{request.key}.json"

    def has(self, request: Request) -> bool:
        """Whether an intact solve is there."""
        try:
            self.load(request)
        except (MissingSolve, DamagedFile):
            return False
        return True

    def load(self, request: Request) -> Solve:
        path = self.path(request)
        if not path.exists():
            failure = self.failure(request)
            cause = f"CLASS failed on it: {failure}" if failure else "It has not been solved."
            raise MissingSolve(f"{self.folder} has no solve of {request.params}. {cause}")
        header, arrays = read_archive(path, _FORMAT, _VERSION)
        if key_of(header["description"]) != request.key or arrays.keys() != {"k", "power"}:
            raise DamagedFile(f"{path} does not hold the solve that its name stands for.")
        z = np.array(header["description"]["z"])
        return Solve(arrays["k"], z, arrays["power"], header["seconds"], header["retries"])

    def save(self, request: Request, solve: Solve) -> None:
        header = {
            "params": [float(value) for value in request.params],
            "description": request.description,
            "seconds": round(solve.seconds, 2),
            "retries": solve.retries,
        }
        arrays = {"k": solve.k, "power": solve.power}
        write_archive(self.path(request), _FORMAT, _VERSION, header, arrays)
        self._failure_path(request).unlink(missing_ok=True)

    def record_failure(self, request: Request, error: str) -> None:
        record = {"format_version": _VERSION, "description": request.description, "error": error}
        write_atomically(self._failure_path(request), json.dumps(record, indent=1).encode())

    def failure(self, request: Request) -> str | None:
        path = self._failure_path(request)
        return json.loads(path.read_bytes())["error"] if path.exists() else None
