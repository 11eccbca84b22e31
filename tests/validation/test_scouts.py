from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from camb import CAMBError

from emu_pk import PkEmulator
from emu_pk.cosmology.container import to_rows
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import completed
from emu_pk.reference.camb_solver import camb_power
from emu_pk.reference.folders import TEACHER_FILE
from emu_pk.training.teacher import load_teacher
from emu_pk.validation.scouts import Z, scouted_errors

ORDINARY = completed(Parameters(0.022, 0.12, 0.67, 1.0, 3.0, 0.06, -1.0, 0.0, 0.0, 1 / 3, 1 / 3))
PAST_THE_ANTIPODE = ORDINARY._replace(omega_b=0.0096, omega_cdm=0.028, h=1.0, w0=-1.5, Omega_k=-0.1)


def test_a_cosmology_that_camb_refuses_is_scouted_all_the_same():
    with pytest.raises(CAMBError, match="chi >= pi"):
        camb_power(PAST_THE_ANTIPODE, np.array([0.01, 0.1]), Z)
    rows = np.vstack([to_rows(ORDINARY), to_rows(PAST_THE_ANTIPODE)])
    emulator, teacher = PkEmulator(backend="numpy"), load_teacher(TEACHER_FILE)
    with ThreadPoolExecutor(1) as pool:
        ordinary, closed = scouted_errors(emulator, teacher, rows, pool)
    assert 0 < ordinary < 0.02 and 0 < closed < 5
