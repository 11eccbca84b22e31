import numpy as np

from emu_pk.derived.bbn import abundance
from emu_pk.training.bbn import installed_tables


def test_the_fits_follow_the_codes_own_tables():
    rng, tables = np.random.default_rng(0), list(installed_tables())
    omega_b, species = rng.uniform(0.008, 0.0328, 50), rng.uniform(-2.04, 2.95, 50)
    assert len(tables) == 15
    for key, table, _ in tables:
        fitted = abundance(*key.split(), omega_b, species)
        rtol = 1e-3 if "DH" in key else 3e-4
        np.testing.assert_allclose(fitted, table(omega_b, species), rtol=rtol, err_msg=key)
