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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade emu_pk"),
        ({"conventions": {"T_cmb": 3}}, "other conventions"),
        ({"domain": {}}, "other domain"),
        ({"format": "emu_pk solve"}, "not an emu_pk weights"),
    ],
)
def test_weights_for_something_else_are_refused(tmp_path, change, message):
    header, arrays = read_archive(SHIPPED, "emu_pk weights", 1)
    write_archive(tmp_path / "w.npz", "emu_pk weights", 1, header | change, arrays)
    with pytest.raises(ValueError, match=message):
        PkEmulator(tmp_path / "w.npz")


def test_a_file_that_is_no_weights(tmp_path):
    np.savez(tmp_path / "w.npz", x=np.ones(3))
    with pytest.raises(DamagedFile, match=r"w\.npz"):
        PkEmulator(tmp_path / "w.npz")
