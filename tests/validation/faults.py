"""Emulators with a fault planted in them, and honest ones that are not ours."""

import os

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk import PkEmulator

EMU = PkEmulator()


class Wrapped:
    def pk(self, k, z, params):
        return EMU.pk(k, z, params) * self.error(jnp.asarray(k), jnp.asarray(z)[..., None], params)

    def error(self, k, z, params):
        return 1.0


class AmplitudeShift(Wrapped):
    def error(self, k, z, params):
        return 1.0005


class StrongFeedback(Wrapped):
    def pk_nonlinear(self, k, z, params, log10T_AGN=None):
        heat = log10T_AGN and min(log10T_AGN + 0.02, 8.3)
        return PkEmulator(backend="numpy").pk_nonlinear(k, z, params, log10T_AGN=heat)


class Ripple(Wrapped):
    def error(self, k, z, params):
        return 1 + 0.001 * jnp.sin(105 * (k - 0.05)) * (k > 0.05) * (k < 0.4)


class WrongUnits:
    def pk(self, k, z, params):
        return EMU.pk(k * params[2], z, params)


class ColdForTotal:
    pk = pk_cb = staticmethod(EMU.pk_cb)


class BlockedGradient:
    def pk(self, k, z, params):
        return EMU.pk(k, z, jnp.where(np.arange(11) == 7, jax.lax.stop_gradient(params), params))


class Corner(Wrapped):
    def error(self, k, z, params):
        return 1 + 0.003 * (params[6] + params[7] > -0.15)


class BetweenRedshifts(Wrapped):
    def error(self, k, z, params):
        return 1 + 0.001 * jnp.sin(2 * np.pi * z) ** 2


class Tail(Wrapped):
    def error(self, k, z, params):
        return 1 + 0.001 * (k > 30)


class OneNan(Wrapped):
    spoilt = None

    def error(self, k, z, params):
        self.spoilt = self.spoilt or params[0]
        return jnp.where(
            (params[0] == self.spoilt) & (z == 1) & (np.arange(len(k)) == 40), np.nan, 1
        )


class PlainNumpy:
    def pk(self, k, z, params):
        with jax.enable_x64(True):
            return np.asarray(EMU.pk(np.asarray(k), np.asarray(z), np.asarray(params)))


class Narrow(Wrapped):
    k_range = (1e-3, 10.0)

    def contains(self, params):
        return params[8] == 0


class Interrupting(Wrapped):
    def error(self, k, z, params):
        if params[8] != 0:
            raise KeyboardInterrupt
        return 1.0


class Crashing:
    def pk(self, k, z, params):
        os._exit(1)


class NoSpectrum:
    def power(self, k, z, params):
        return EMU.pk(k, z, params)


class Broadcasting(Wrapped):
    def pk_cb(self, k, z, params):
        return np.asarray(k) * np.asarray(z)


class Declining:
    def pk(self, k, z, params):
        raise ValueError("not today")


class DecliningCurvature(Wrapped):
    def error(self, k, z, params):
        if params[8] != 0:
            raise ValueError("flat only")
        return 1.0
