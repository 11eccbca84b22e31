from pathlib import Path

import jax
import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk.archive import DamagedFile, read_archive, write_archive
from emu_pk.weights import SHIPPED, load_weights, save_weights


def test_round_trip(tmp_path):
    weights, header = load_weights(SHIPPED)
    save_weights(tmp_path / "w.npz", weights, header["provenance"])
    again, again_header = load_weights(tmp_path / "w.npz")
    assert again_header == header
    jax.tree.map(np.testing.assert_array_equal, again, weights)


def test_version_1_weights_give_the_spectrum_that_they_gave():
    emulator = PkEmulator(Path(__file__).parent / "data" / "weights-v1.npz")
    params = [0.0224, 0.12, 0.67, 0.96, 3.04, 0.1, -0.95, 0.1, 0.01, 0.01, 0.3]
    then = [[3643.1919, 4985.6899, 3.9608209e-4], [372.25714, 520.51068, 4.1705836e-5]]
    np.testing.assert_allclose(emulator.pk([1e-3, 0.1, 100], [0, 3], params), then, rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade emu_pk"),
        ({"conventions": {"T_cmb": 3}}, "other conventions"),
        ({"domain": {}}, "other domain"),
        ({"format": "emu_pk solve"}, "not an emu_pk weights"),
    ],
)
def test_weights_for_something_else_are_refused(tmp_path, change, message):
    header, arrays = read_archive(SHIPPED, "emu_pk weights", 2)
    write_archive(tmp_path / "w.npz", "emu_pk weights", 2, header | change, arrays)
    with pytest.raises(ValueError, match=message):
        PkEmulator(tmp_path / "w.npz")


def test_a_file_that_is_no_weights(tmp_path):
    np.savez(tmp_path / "w.npz", x=np.ones(3))
    with pytest.raises(DamagedFile, match=r"w\.npz"):
        PkEmulator(tmp_path / "w.npz")
