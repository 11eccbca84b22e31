from pathlib import Path

import jax
import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk.linear.weights import SHIPPED, load_weights, save_weights

DATA = Path(__file__).parent / "data"


def test_round_trip(tmp_path):
    weights, header = load_weights(SHIPPED)
    save_weights(tmp_path / "w.npz", weights, header["provenance"])
    again, again_header = load_weights(tmp_path / "w.npz")
    assert again_header["provenance"] == header["provenance"]
    jax.tree.map(np.testing.assert_array_equal, again, weights)


# What releases 0.1.0 and 0.2.1 gave.
THEN = {
    1: [[3643.1919, 4985.6899, 3.9608209e-4], [372.25714, 520.51068, 4.1705836e-5]],
    2: [[3643.1655, 4985.7134, 0.0003960779], [372.27786, 520.51276, 4.1705785e-05]],
}
R_DRAG_THEN = 147.06965
PARAMS = [0.0224, 0.12, 0.67, 0.96, 3.04, 0.1, -0.95, 0.1, 0.01, 0.01, 0.3]


@pytest.mark.parametrize("backend", ["jax", "numpy"])
@pytest.mark.parametrize("version", THEN)
def test_earlier_weights_give_the_spectrum_that_they_gave(version, backend):
    emulator = PkEmulator(DATA / f"weights-v{version}.npz", backend)
    np.testing.assert_allclose(
        emulator.pk([1e-3, 0.1, 100], [0, 3], PARAMS), THEN[version], rtol=1e-5
    )
    assert (emulator.k_range, emulator.z_range) == ((1e-4, 300), (0, 5))


def test_earlier_weights_keep_their_own_domain_and_r_drag(cosmo):
    emulator = PkEmulator(DATA / "weights-v2.npz", "numpy")
    assert emulator.r_drag(PARAMS) == pytest.approx(R_DRAG_THEN, rel=1e-5)
    assert not emulator.contains(cosmo.replace(h=0.95))
    with pytest.raises(ValueError, match=r"N_eff = 3\.2, but these weights were trained only for"):
        emulator.pk(0.1, 0, cosmo.replace(N_eff=3.2))
    standard = emulator.pk(0.1, 0, cosmo.replace(N_eff=3.044, T_cmb=2.7255, alpha_s=0.0))
    assert standard == pytest.approx(emulator.pk(0.1, 0, cosmo), rel=1e-12)


def test_weights_are_used_over_their_own_domain_and_axes(tmp_path, cosmo, on_numpy):
    weights, _ = load_weights(SHIPPED)
    domain = weights.domain._replace(z=(0, 5.5), outer=weights.domain.outer | {"h": (0.5, 0.88)})
    save_weights(tmp_path / "w.npz", weights._replace(domain=domain), {})
    other = PkEmulator(tmp_path / "w.npz")
    assert other.pk(0.1, 5.4, cosmo) > 0 and other.z_range == (0, 5.5)
    assert not other.contains(cosmo.replace(h=0.89)) and on_numpy.contains(cosmo.replace(h=0.89))
    assert np.isnan(jax.jit(other.pk)(0.1, 0.0, cosmo.replace(h=0.89)))

    moved = weights.axes.shape._replace(origin=weights.axes.shape.origin + 1)
    save_weights(tmp_path / "w.npz", weights._replace(axes=weights.axes._replace(shape=moved)), {})
    assert (
        abs(
            PkEmulator(tmp_path / "w.npz", "numpy").sigma8(0, cosmo) / on_numpy.sigma8(0, cosmo) - 1
        )
        > 0.005
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 5}, "Upgrade emu_pk"),
        ({"conventions": {"T_cmb": 3}}, "other conventions"),
        ({"domain": {}}, "damaged"),
        ({"format": "emu_pk solve"}, "not an emu_pk weights"),
    ],
)
def test_weights_for_something_else_are_refused(tmp_path, change, message):
    save_weights(tmp_path / "w.npz", load_weights(SHIPPED)[0], {})
    header, arrays = read_archive(tmp_path / "w.npz", "emu_pk weights", 4)
    write_archive(tmp_path / "w.npz", "emu_pk weights", 4, header | change, arrays)
    with pytest.raises(ValueError, match=message):
        PkEmulator(tmp_path / "w.npz")


def test_a_file_that_is_no_weights(tmp_path):
    np.savez(tmp_path / "w.npz", x=np.ones(3))
    with pytest.raises(DamagedFile, match=r"w\.npz"):
        PkEmulator(tmp_path / "w.npz")
