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
