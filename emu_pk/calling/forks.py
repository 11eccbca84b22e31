"""Noticing a fork. JAX's threads do not survive one, so its calls in the child wait forever."""

import os
import sys


def _began_by_forking() -> bool:
    """For a worker that imports this package only once it has started."""
    module = sys.modules.get("multiprocessing")
    return bool(module and module.parent_process() and module.get_start_method(True) == "fork")


# JAX has no public way to say whether it has started, so having imported it counts.
jax_is_inherited = "jax" in sys.modules and _began_by_forking()


def _note_fork() -> None:
    global jax_is_inherited
    jax_is_inherited = "jax" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
