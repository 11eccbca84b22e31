"""Run the accuracy suite. Every argument goes to pytest, as in `--emulator module:factory`."""

import sys
from importlib.util import find_spec


def main(arguments: list[str]) -> int:
    if absent := [
        name for name in ("pytest", "scipy", "hypothesis", "tqdm") if not find_spec(name)
    ]:
        sys.exit(
            f"The suite needs {', '.join(absent)}. "
            'Run `pip install ".[validate]"` in the emu_pk folder.'
        )
    import pytest

    from emu_pk.reference.catalogue import SUITE

    # Whatever project the user stands in, its configuration is not ours.
    isolation = ["-c", str(SUITE / "standalone.ini"), "--rootdir", str(SUITE), "--noconftest"]
    return pytest.main([str(SUITE), *isolation, "-p", "emu_pk.validation.plugin", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
