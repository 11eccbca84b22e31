import os
import subprocess
import sys
from pathlib import Path

import pytest

from emu_pk import Cosmology, PkEmulator


@pytest.fixture(scope="session")
def emu():
    return PkEmulator()


@pytest.fixture(scope="session")
def cosmo():
    return Cosmology(
        omega_b=0.02237, omega_cdm=0.12, h=0.6736, n_s=0.9649, ln10A_s=3.044, sum_mnu=0.06
    )


@pytest.fixture(scope="session")
def on_numpy():
    return PkEmulator(backend="numpy")


@pytest.fixture
def run_script():
    """In a new interpreter, for whatever depends on the state of the process."""

    def run(script, **environment):
        done = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | environment, timeout=600,
            cwd=Path(__file__).parents[1], capture_output=True, text=True,
        )  # fmt: skip
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
