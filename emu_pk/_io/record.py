"""Reading `validation.json`, the record of what the accuracy suite asserted."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from emu_pk._io.archive import check_format

SHIPPED_RECORD = Path(__file__).parents[1] / "data" / "validation.json"
RECORD_FORMAT = "emu_pk validation"
RECORD_VERSION = 2  # adds optional fields to version 1, which therefore opens as it is

Record = dict[str, Any]


def validation_record(path: str | PathLike[str] = SHIPPED_RECORD) -> Record:
    """The record of the shipped weights, or the one at `path`. Errors in it are in per cent."""
    try:
        record = json.loads(Path(path).read_bytes())
        kind, version = record["format"], record["format_version"]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is no validation record: {error}") from error
    check_format(path, kind, version, RECORD_FORMAT, RECORD_VERSION)
    return record
