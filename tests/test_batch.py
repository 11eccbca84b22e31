import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from emu_pk import batch

K = np.geomspace(1e-3, 10, 7)
H = np.linspace(0.6, 0.8, 11)


def test_chunks_give_what_single_calls_give(emu, cosmo, monkeypatch):
    monkeypatch.setattr(batch, "_VALUES_PER_DEVICE", 4000)  # four rows
    expected = [emu.pk_cb(K, [0, 1], cosmo.replace(h=h)) for h in H]
    columns = cosmo.replace(h=H)
    for params in (
        columns,
        vars(columns),
        columns.to_vector(),
        columns.to_vector()[:, :8].tolist(),
    ):
        np.testing.assert_allclose(emu.pk_batch(K, [0, 1], params, field="cb"), expected, rtol=1e-5)
    assert emu.pk_batch(K, 0, np.empty((0, 11))).shape == (0, 7)


def test_a_bad_row_is_named(emu, cosmo):
    with pytest.raises(ValueError, match=r"Row 1: h = 70 is outside"):
        emu.pk_batch(K, 0, cosmo.replace(h=np.array([0.7, 70])))
    with pytest.raises(ValueError, match="one row a cosmology"):
        emu.pk_batch(K, 0, cosmo)


def test_it_shards_over_devices():
    script = """
import jax, numpy as np
from emu_pk import PLANCK_2018, PkEmulator
emu, used = PkEmulator(), []
over_rows = emu._call.over_rows
emu._call.over_rows = lambda *args: used.append(result := over_rows(*args)) or result
h = np.linspace(0.6, 0.8, 10)
values = emu.pk_batch([0.1], 0, PLANCK_2018.replace(h=h))
expected = [emu.pk([0.1], 0, PLANCK_2018.replace(h=x)) for x in h]
np.testing.assert_allclose(values, expected, rtol=1e-5)
assert [shard.data.shape for shard in used[0].addressable_shards] == [(4, 1)] * 3
"""
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "3", "JAX_PLATFORMS": "cpu"}
    assert (
        subprocess.run(
            [sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[1]
        ).returncode
        == 0
    )
