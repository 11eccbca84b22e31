"""Run the accuracy suite."""

import argparse
import sys
from importlib.util import find_spec

from emu_pk.cosmology.parameters import INPUT_NAMES
from emu_pk.reference.folders import SUITE
from emu_pk.validation.options import add_options


def main(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        parser = argparse.ArgumentParser(
            prog="python -m emu_pk.validate",
            description=__doc__,
            epilog='Other arguments go to pytest, as in -m "total and survey" or -n auto.',
        )
        add_options(parser.add_argument)
        parser.print_help()
        return 0
    needed = ("pytest", "scipy", "hypothesis", "jsonschema", "tqdm")
    if absent := [name for name in needed if not find_spec(name)]:
        sys.exit(
            f"The suite needs {', '.join(absent)}. "
            'Run `pip install ".[validate]"` in the emu_pk folder.'
        )
    import pytest

    # Whatever project the user stands in, its configuration is not ours.
    isolation = ["-c", str(SUITE / "standalone.ini"), "--rootdir", str(SUITE), "--noconftest"]
    arguments = [
        f"--given={word}"
        if before != "--given" and word.partition("=")[0] in INPUT_NAMES and "=" in word
        else word
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]
    return pytest.main([str(SUITE), *isolation, "-p", "emu_pk.validation.plugin", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
