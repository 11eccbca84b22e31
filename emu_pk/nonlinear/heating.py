"""CAMB's linear spectrum over CLASS's on small scales, which the non-linear models amplify.

Reionization heats the gas in CLASS, and not in CAMB. A small network gives the two numbers that
describe that ratio at each redshift.
"""

from pathlib import Path
from typing import NamedTuple

from emu_pk._arrays import Array
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import warmth
from emu_pk.cosmology.standard import value_of
from emu_pk.linear.network import SmallFit
from emu_pk.nonlinear.universe import Growth, Universe

FIT = SmallFit(Path(__file__).parents[1] / "data" / "heating.npz", "emu_pk heating", "ratio")


def inputs_and_units(universe: Universe, growth: Growth, z: Array) -> tuple[Array, Array]:
    """By redshift. The units, chosen by trial, leave the network's outputs of order one."""
    p, xp = universe.params, universe.xp
    reionized, ln_stretch = 1 + value_of(p, "z_reio"), xp.log1p(z)
    early, dense = xp.log(reionized / (1 + c.Z_REIO)), xp.log((p.omega_b + p.omega_cdm) / 0.14)
    stunting = growth.ln_growth + ln_stretch
    since = 1 - xp.sqrt((1 + z) / reionized)
    since = (since + xp.sqrt(since * since + 1e-3)) / 2
    timeless = [1.0, early, dense, universe.baryons, universe.neutrinos, xp.log(p.h), warmth(p)]
    timeless += [value_of(p, "YHe", xp), value_of(p, "N_eff"), xp.log(universe.Omega_m)]
    evolving = [since, since * since, 1 / (1 + z), stunting, growth.rate, xp.log(growth.matter)]
    first = xp.broadcast_to(xp.stack(timeless), (len(z), len(timeless)))
    inputs = xp.concatenate([first, xp.stack(evolving, -1)], -1)
    return inputs, xp.exp(1.2 * early - 1.5 * dense + 0.7 * stunting) * (p.h / 100) ** 2


class Heating(NamedTuple):
    """Each array is a column, by redshift, and at 1 h/Mpc."""

    rise: Array
    saturation: Array

    @classmethod
    def of(cls, universe: Universe, growth: Growth, z: Array) -> Heating:
        inputs, units = inputs_and_units(universe, growth, z)
        rise, saturation = FIT.network(inputs, universe.xp).T[..., None]
        # The network's small errors must not heat a gas that is still neutral.
        begun = universe.xp.clip(value_of(universe.params, "z_reio") + 1 - z, 0, 1)
        rise *= (universe.baryons * units * begun**2 * (3 - 2 * begun))[:, None]
        return cls(rise, units[:, None] * saturation**2)

    def ln_removal(self, k_squared: Array) -> Array:
        """The ratio's logarithm, by redshift and wavenumber."""
        return self.rise * k_squared / (1 + self.saturation * k_squared)
