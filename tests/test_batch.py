import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk.calling import batch

K = np.geomspace(1e-3, 10, 7)
H = np.linspace(0.6, 0.8, 11)


@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_chunks_give_what_single_calls_give(backend, cosmo, monkeypatch):
    emu = PkEmulator(backend=backend)
    monkeypatch.setattr(batch, "_VALUES_PER_CHUNK", 4000)  # four rows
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


def test_rows_keep_their_numbers_across_threads(emu, cosmo, monkeypatch):
    monkeypatch.setattr(batch, "_ROWS_PER_CHECK", 4)
    # Only its dark energy is wrong, and every row before its piece is in the core box.
    w0 = np.where(np.arange(11) == 9, -0.01, -1.0)
    with pytest.raises(ValueError, match=r"domain:\n  Row 9: With w0 = -0.01[^\n]*$"):
        emu.pk_batch(K, 0, cosmo.replace(h=H, w0=w0))


def test_byte_order_does_not_matter(emu, cosmo):
    rows = cosmo.replace(h=H).to_vector()
    swapped = (np.array(values, ">f8") for values in (K, [1.0], rows))  # as from a FITS file
    np.testing.assert_array_equal(emu.pk_batch(*swapped), emu.pk_batch(K, [1.0], rows))
