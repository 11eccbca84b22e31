"""Memory follows the size of the result, and the number of compiled programs is bounded."""

import gc
import weakref

import jax
import numpy as np
import pytest

from emu_pk import PkEmulator
from emu_pk._arrays.jax_namespace import JAX
from emu_pk._arrays.namespace import NUMPY
from emu_pk.calling import caller, compiled
from emu_pk.linear.weights import SHIPPED

CALLS = {
    "paired": ("pk", (10**7,), (10**7,), {"paired": True}),
    "rows of k": ("pk", (100, 10**5), (100, 1), {"paired": True}),
    "many k": ("pk", (10**7,), (3,), {}),
    "many z": ("pk", (), (10**7,), {}),
    "correlation": ("correlation", (10**6,), (), {}),
    "sigma": ("sigma_slope", (10**6,), (2,), {}),
    "sigma at many z": ("sigma", (), (10**6,), {}),
    "no wiggle": ("pk_no_wiggle", (10**7,), (), {}),
}


@pytest.mark.parametrize(("name", "x", "z", "options"), CALLS.values(), ids=CALLS)
def test_xla_plans_for_little_more_than_the_result(emu, cosmo, name, x, z, options):
    call = jax.jit(lambda x, z: getattr(emu, name)(x, z, cosmo, **options))
    plan = call.lower(*(jax.ShapeDtypeStruct(shape, np.float32) for shape in (x, z))).compile()
    memory = plan.memory_analysis()
    assert memory.temp_size_in_bytes < 5 * memory.output_size_in_bytes + 3e8


@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_chunks_change_no_value(backend, cosmo, monkeypatch):
    k, z = np.geomspace(1, 100, 23), np.linspace(0, 5, 7)

    def results():
        emu = PkEmulator(SHIPPED, backend)
        rows = np.outer(1 + z / 10, k)
        return (
            emu.pk(k, z, cosmo),
            emu.pk(rows, z[:, None], cosmo, paired=True),
            emu.sigma(k[:5], z[:3], cosmo),
        )

    whole = results()
    for xp in (NUMPY, JAX):
        monkeypatch.setattr(xp, "chunk_values", 900)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-5), results(), whole)


def test_padded_shapes_change_no_value(emu, on_numpy, cosmo, monkeypatch):
    monkeypatch.setattr(caller, "EXACT_SHAPES", 0)
    k, z = np.geomspace(0.01, 1, 15).reshape(3, 5), np.array([[0.0], [1.0], [2.0]])
    for arguments, paired in (((k, z), False), ((k, z), True), ((0.1, []), False)):
        found = emu.pk(*arguments, cosmo, paired=paired)
        assert isinstance(found, jax.Array)
        np.testing.assert_allclose(found, on_numpy.pk(*arguments, cosmo, paired=paired), rtol=1e-5)


def test_old_programs_are_let_go(cosmo, monkeypatch):
    made, jit = [], jax.jit
    monkeypatch.setattr(compiled, "MAX_PROGRAMS", 2)
    monkeypatch.setattr(jax, "jit", lambda f: made.append(weakref.ref(f)) or jit(f))
    emu = PkEmulator(SHIPPED)
    for count in range(1, 5):
        emu.hubble(np.ones(count), cosmo)
    gc.collect()
    assert [each() is not None for each in made] == [False, False, True, True]
