def test_calls_work_on_a_mesh_of_devices(run_script):
    script = """
import jax, numpy as np
from jax.sharding import NamedSharding, PartitionSpec as P
from emu_pk import PLANCK_2018, PkEmulator

emu, k, z = PkEmulator(), np.array([0.1, 0.2, 0.5, 1.0]), np.arange(4.0)
rows = PLANCK_2018.replace(h=np.linspace(0.6, 0.8, 4)).to_vector()
expected = np.array([PkEmulator(backend="numpy").pk(k, z, row) for row in rows])
mesh = jax.make_mesh((2,), ("x",))
sharded = lambda values: jax.device_put(values, NamedSharding(mesh, P("x")))
over_z = jax.shard_map(
    lambda z, p: emu.pk(k, z, p), mesh=mesh, in_specs=(P("x"), P()), out_specs=P("x")
)

def check(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=2e-5)
    print(end=".")

by_row = jax.jit(jax.vmap(lambda p: emu.pk(k, z, p)))(sharded(rows))
assert [shard.data.shape for shard in by_row.addressable_shards] == [(2, 4, 4)] * 2
check(by_row, expected)
check(jax.jit(over_z)(sharded(z), rows[0]), expected[0])
check(jax.jit(emu.pk)(sharded(k), z, rows[0]), expected[0])
with jax.set_mesh(mesh):
    check(emu.pk_batch(k, z, rows), expected)
    slopes = jax.jit(jax.grad(lambda p, z: over_z(z, p).sum()))(rows[0], sharded(z))
    check(np.array(slopes)[4], expected[0].sum())

used, put = [], jax.device_put
jax.device_put = lambda *args: used.append(result := put(*args)) or result
check(emu.pk_batch(k, z, rows), expected)
assert [shard.data.shape for shard in used[0].addressable_shards] == [(2, 11)] * 2
"""
    assert run_script(script, JAX_NUM_CPU_DEVICES="2", JAX_PLATFORMS="cpu") == "." * 6
