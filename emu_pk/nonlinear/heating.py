"""What reionization's heating of the gas does to the spectrum. CLASS has it, and CAMB has not.

It is a fit to `emu_pk.training.approximate`, good to about 3 % of the effect near Planck.
"""

from typing import NamedTuple

from emu_pk._arrays import Array, Real
from emu_pk.cosmology.constants import Z_REIO
from emu_pk.cosmology.standard import value_of
from emu_pk.nonlinear.universe import Growth, Universe


class Heating(NamedTuple):
    universe: Universe
    strength: Array  # by redshift, at 1 h/Mpc

    @classmethod
    def of(cls, universe: Universe, growth: Growth, z: Array) -> Heating:
        p, xp = universe.params, universe.xp
        reionized, ln_stretch = 1 + value_of(p, "z_reio"), xp.log1p(z)
        early, dense = xp.log(reionized / (1 + Z_REIO)), xp.log((p.omega_b + p.omega_cdm) / 0.14)
        ln_size: Real = early * (1.512 - 0.59 * early + 0.217 * dense) - 1.566 * dense - 0.314
        ln_size += 0.778 * (growth.ln_growth + ln_stretch) - 0.727 * (
            value_of(p, "YHe", xp) - 0.245
        )
        since = -xp.expm1(-0.469 * xp.maximum(xp.log(reionized) - ln_stretch, 0))
        # At first the sudden rise in temperature lowers the sound speed.
        rise = since * (1 - 0.323 * since - 0.105 * early + 0.124 * dense)
        course = since**2 / (since + 0.05) * (rise - 0.165 * xp.exp(-0.271 * early))
        return cls(universe, (xp.exp(ln_size) * course * (p.h / 100) ** 2)[:, None])

    def ln_removal(self, k_squared: Array) -> Array:
        """ln of P without it over P with it, by redshift and wavenumber."""
        pressure = self.strength * k_squared
        return self.universe.baryons * pressure / (1 + 0.244 * self.universe.xp.abs(pressure))
