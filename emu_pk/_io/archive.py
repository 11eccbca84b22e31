"""The container of solves and weights: plain arrays and a versioned JSON header in an `.npz`."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emu_pk._io.files import replacing


class DamagedFile(ValueError):
    """A stored file is not what was written."""


def check_format(path: object, found: str, found_version: int, kind: str, version: int) -> None:
    if found != kind:
        raise ValueError(f"{path} is an {found} file, not an {kind} file.")
    if found_version > version:
        raise ValueError(
            f"{path} has format version {found_version}, and this release of emu_pk reads up to "
            f"version {version}. Upgrade emu_pk."
        )


def write_archive(
    path: Path,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    compress: bool = True,
) -> None:
    text = json.dumps({"format": kind, "format_version": version, **header}, allow_nan=False)
    save = np.savez_compressed if compress else np.savez
    with replacing(path) as file:
        save(file, allow_pickle=False, header=np.bytes_(text), **arrays)


def read_archive(
    path: Path, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays. The zip format's checksums catch a changed byte."""
    content = io.BytesIO(path.read_bytes())
    try:
        if (member := zipfile.ZipFile(content).testzip()) is not None:
            raise ValueError(f"bad checksum for {member}")
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").item())
        found, found_version = header["format"], header["format_version"]
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise DamagedFile(f"{path} is damaged, or is no {kind} file: {error}") from error
    check_format(path, found, found_version, kind, version)
    return header, arrays
