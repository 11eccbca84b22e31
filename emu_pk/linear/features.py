"""The networks' inputs: the physical quantities on which the spectrum depends most simply.

Stored weights were trained on exactly these, so a change here needs a new format of weights.
The epochs and centring constants were chosen by trial, to span the domain.
"""

from functools import partial
from typing import NamedTuple

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.background import Background, Radiation, warmth
from emu_pk.cosmology.neutrinos import is_counted
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.linear import history
from emu_pk.linear.closed_form import Scalars, scalars_of

# A state's mass begins to count at 0.5 meV / a. So these epochs weigh masses from 0.5 eV down.
_FOR_MASSES = slice(0, 19, 3)
_FOR_DARK_ENERGY = slice(0, 19, 6)  # z = 999, 73, 18 and 6.3
_PIVOT = slice(18, 19)
_GROUPS = (4, 5, 10, 11)  # where `constants` is cut
_FEW_NEUTRINOS = 2e-4  # of cold matter: with less, their mixture matters little


class Features(NamedTuple):
    """With many cosmologies, each has one more axis, in front."""

    shape: Array  # the inputs of the shape network
    late: Array  # those that only the growth network adds, and that no redshift changes
    evolving: Array  # by redshift
    ln_growth: Array  # by redshift: ln D^2 on small scales
    counted: Array  # by redshift: the density of the states with any mass, over cold matter's
    scalars: Scalars

    def _with_evolving(self, timeless: Array, xp: Namespace) -> Array:
        shape = (*self.evolving.shape[:-1], timeless.shape[-1])
        return xp.concatenate([xp.broadcast_to(timeless[..., None, :], shape), self.evolving], -1)

    def growth(self, xp: Namespace) -> Array:
        return self._with_evolving(self.late, xp)

    def early(self, xp: Namespace) -> Array:
        return self._with_evolving(self.shape, xp)


class _Epochs(NamedTuple):
    """Densities at each epoch, over cold matter's."""

    neutrinos: Array
    dark_energy: Array
    curvature: Array
    root_fraction: Array  # of cold matter in the total
    constants: Array  # the inputs that need no epoch
    relativistic: Array  # today's, of all radiation and of the counted states were they massless
    scalars: Scalars


def _epochs(xp: Namespace, vector: Array) -> _Epochs:
    """The arithmetic is on a few small arrays, since XLA makes a kernel of every costly scalar."""
    p = Parameters.of(vector[..., None, :])
    a, radiation = history.EPOCHS.astype(vector.dtype), Radiation.of(p)
    masses, per_cold = xp.stack(p.masses), 1 / (p.omega_b + p.omega_cdm)
    first, second, third = xp.asarray(radiation.excess(masses, a, xp))
    neutrinos = (first + second + third) * (per_cold / a)
    massless = (radiation.rest + 3 * radiation.per_state) * per_cold
    curvature = p.Omega_k * p.h**2 * per_cold
    today = p.h**2 * per_cold - curvature - 1 - massless - neutrinos[..., -1:]
    dark_energy = today * Background(p, xp).dark_energy_change(a)
    total = 1 + neutrinos + massless / a + dark_energy + curvature * a

    one, per_photon = xp.ones_like(p.h), warmth(p) ** -3
    reionized = (1 + value_of(p, "z_reio")) / (1 + c.Z_REIO)
    logarithms = [p.omega_b * (per_photon / 0.022), per_cold * (0.15 / per_photon), reionized * one]
    constants = [
        one,
        xp.log(xp.concatenate([*logarithms, p.h**2 * per_cold], -1)),
        p.omega_b * per_cold,
        (value_of(p, "N_eff") - c.N_EFF) * one,
        (value_of(p, "YHe", xp) - 0.245) * one,
        (warmth(p) - 1) * one,
        reionized**2 * one,
        p.w0 + 1,
        p.wa,
    ]
    counted = sum(xp.asarray(is_counted(mass), a.dtype) for mass in p.masses)
    return _Epochs(
        neutrinos, dark_energy, curvature * a, xp.rsqrt(total), xp.concatenate(constants, -1),
        xp.concatenate([massless, counted * radiation.per_state * per_cold], -1),
        scalars_of(Parameters.of(vector), xp),
    )  # fmt: skip


def prepare(vector: Array, z: Array, xp: Namespace) -> Features:
    e = xp.serially(partial(_epochs, xp), vector)
    ln_suppression, rate = history.solve_growth(e.root_fraction, xp)
    a, fraction = history.EPOCHS.astype(z.dtype), e.root_fraction**2
    common, ln_cold_today, thermal, w0, wa = xp.split(e.constants, _GROUPS, axis=-1)
    dark_energy = e.dark_energy * fraction
    pressure, curvature = dark_energy * (w0 - 1 + wa * (1 - a)), e.curvature * fraction
    curves = [
        ln_suppression,
        e.neutrinos,
        pressure,
        curvature,
        dark_energy,
        rate - 1,
        e.root_fraction,
    ]
    at_z = xp.swapaxes(xp.product(xp.stack(curves, -2), history.interpolation(z, xp).T), -1, -2)
    ln_a = xp.broadcast_to(-xp.log1p(z)[:, None], (*at_z.shape[:-1], 1))
    relativistic = e.relativistic[..., None, :] * (1 + z[:, None])
    counted = at_z[..., 1:2] + relativistic[..., 1:]
    # The fractions level off where dark energy rules; their logarithm does not.
    evolving = [
        at_z[..., :-1],
        xp.log(at_z[..., -1:]),
        ln_a,
        relativistic[..., 1:] / (counted + 1e-9),
    ]

    masses, today = e.neutrinos[..., _FOR_MASSES], e.neutrinos[..., -1:]
    early = [
        curve[..., _FOR_DARK_ENERGY] for curve in (dark_energy, e.root_fraction, ln_suppression)
    ]
    early[1] = xp.log(early[1])
    at_pivot = [curve[..., _PIVOT] for curve in (pressure, curvature)]
    mixture = masses / (today + _FEW_NEUTRINOS)
    late = [common, ln_cold_today, thermal, w0, wa, e.curvature[..., -1:], today, mixture]
    return Features(
        shape=xp.concatenate([common, thermal, masses, *early, *at_pivot], -1),
        late=xp.concatenate([*late, *(each[..., -2:] for each in early)], -1),
        evolving=xp.concatenate([*evolving, relativistic], -1),
        ln_growth=2 * (at_z[..., 0] + ln_a[..., 0]),
        counted=counted[..., 0],
        scalars=e.scalars,
    )
