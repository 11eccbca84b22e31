"""Under `jit`, wavenumbers and redshifts that are not traced become part of the program."""

import jax
import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk.linear import model
from emu_pk.linear.weights import SHIPPED

AXES = {
    "one of each": (0.1, 0.5),
    "the domain's ends": ([1e-4 * (1 - 1e-6), 300 * (1 + 1e-6)], [0.0, 200.0]),
    "its last cell": ([299.0], [1.0, 2.0, 3.0]),
    "unsorted": ([[5.0, 0.02], [0.3, 0.002]], [7.0, 0.1]),
    "no wavenumbers": (np.empty(0), [0.0, 1.0]),
    "no redshifts": ([0.1, 1.0], np.empty(0)),
}


@pytest.mark.parametrize("field", ["m", "cb"])
@pytest.mark.parametrize("axes", AXES.values(), ids=AXES)
def test_they_give_what_numpy_gives(emu, on_numpy, cosmo, axes, field):
    with jax.enable_x64(True), jax.numpy_dtype_promotion("strict"):
        found = jax.jit(lambda c: emu.pk(*axes, c, field=field))(cosmo)
    expected = on_numpy.pk(*axes, cosmo, field=field)
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-9, strict=True)


def test_axes_of_one_shape_do_not_share_a_program(emu, on_numpy, cosmo):
    k, found = np.array([0.1, 1.0]), []

    def both(c):
        found.append(emu.pk(k, 0.0, c))
        k[:] = 0.2, 2.0
        return [*found, emu.pk(k, 0.0, c)]

    expected = on_numpy.pk([[0.1, 1.0], [0.2, 2.0]], 0.0, cosmo)
    np.testing.assert_allclose(jax.jit(both)(cosmo), expected, rtol=1e-5)


def test_an_axis_that_is_differentiated_is_guarded_even_without_jit(emu, cosmo):
    with jax.disable_jit():
        assert np.isnan(jax.jvp(lambda z: emu.hubble(z, cosmo), (3000.0,), (1.0,))).all()


def test_a_gradient_outside_jit_does_not_compile_for_each_redshift(cosmo, monkeypatch):
    emu, traces, prepare = PkEmulator(SHIPPED), [], model.prepare
    monkeypatch.setattr(model, "prepare", lambda *each: traces.append(1) or prepare(*each))
    slopes = {jax.grad(lambda c, z=z: emu.pk(0.1, z, c))(cosmo).h.item() for z in (0.0, 1.0, 2.0)}
    assert len(slopes) == 3 and len(traces) == 1
