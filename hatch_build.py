"""Puts the suite in the wheel, so that `python -m emu_pk.validate` works anywhere."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SuiteHook(BuildHookInterface):
    """A committed shard is never rewritten, so the wheel gets copies in the most compact format."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.copies = TemporaryDirectory()
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from emu_pk.reference.shards import SUFFIX, read_shard, write_shard

        for path in self.suite_files():
            source = path
            if path.name.endswith(SUFFIX):
                write_shard(source := Path(self.copies.name, path.name), read_shard(path))
            build_data["force_include"][str(source)] = f"emu_pk/{path.relative_to(self.root)}"

    def suite_files(self) -> list[Path]:
        paths = Path(self.root, "accuracy_tests").rglob("*")
        return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.copies.cleanup()
