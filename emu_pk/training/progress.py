"""Saved progress, so that an interrupted training takes up where it stopped."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax

from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk.reference.request import key_of

log = logging.getLogger(__name__)
_FORMAT = "emu_pk training progress"
_VERSION = 1


class Progress(NamedTuple):
    """One stage's file, named by the settings of that stage and of all before it."""

    folder: Path
    stage: str = ""
    key: str = ""

    def then(self, stage: str, settings: object) -> Progress:
        return Progress(self.folder, stage, key_of([self.key, stage, settings]))

    @property
    def path(self) -> Path:
        return self.folder / f"{self.stage}-{self.key}.npz"

    def save(self, tree: object) -> None:
        leaves = {str(i): leaf for i, leaf in enumerate(jax.device_get(jax.tree.leaves(tree)))}
        write_archive(self.path, _FORMAT, _VERSION, {}, leaves, compress=False)

    def load[Tree](self, like: Tree) -> Tree | None:
        try:
            _, leaves = read_archive(self.path, _FORMAT, _VERSION)
        except FileNotFoundError, DamagedFile:
            return None
        log.info("resuming from %s", self.path)
        return jax.tree.unflatten(jax.tree.structure(like), list(leaves.values()))

    def load_or_make[Tree](self, like: Tree, make: Callable[[], Tree]) -> Tree:
        if (tree := self.load(like)) is None:
            self.save(tree := make())
        return tree
