"""The drag epoch and last scattering, from a small network fitted to CLASS's thermal history."""

from functools import cache
from pathlib import Path

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk._io.archive import read_archive, write_archive
from emu_pk.cosmology.background import Background, warmth
from emu_pk.cosmology.distances import sound_horizon, transverse_distance
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.linear.network import Network, packed, unpacked

SHIPPED_FIT = Path(__file__).parents[1] / "data" / "recombination.npz"
_FORMAT, _VERSION = "emu_pk recombination", 1
_EPOCHS = np.array([1 / 1060, 1 / 1600, 1 / 700, 1 / 200, 1 / 30])
USUAL_REDSHIFT = 1075.0


def save_fit(path: Path, network: Network, provenance: dict[str, object]) -> None:
    layers, arrays = packed({"epochs": network})
    write_archive(path, _FORMAT, _VERSION, layers | {"provenance": provenance}, arrays)


@cache
def _network() -> Network:
    return unpacked(*read_archive(SHIPPED_FIT, _FORMAT, _VERSION))["epochs"]


def thermal_inputs(p: Parameters, xp: Namespace) -> Array:
    """All that sets the thermal history: the gas, and the expansion rate at each temperature."""
    one = xp.ones_like(p.h)
    a = _EPOCHS.astype(one.dtype) * warmth(p)
    ln_rates = xp.log(Background(p, xp).total(a) / (0.19 * a * warmth(p) ** 3))
    gas = [one, xp.log(p.omega_b / (0.0224 * warmth(p) ** 3)), value_of(p, "YHe", xp) - 0.245 * one]
    # HyRec's correction for radiative transfer is a fit in these, and not in the rate itself.
    gas += [(p.omega_b + p.omega_cdm) / warmth(p) ** 3, value_of(p, "N_eff") * one]
    # CLASS counts the drag on the reionized gas too.
    late_drag = ((1 + value_of(p, "z_reio")) / 31) ** 2.5 * xp.exp(-ln_rates[-1:] / 2)
    return xp.concatenate([xp.stack(gas), late_drag, ln_rates[:1], ln_rates[1:] - ln_rates[:1]])


def _scale_factors(p: Parameters, xp: Namespace) -> Array:
    """At the drag epoch, and where the optical depth without reionization is 1."""
    return warmth(p) / USUAL_REDSHIFT * xp.exp(_network()(thermal_inputs(p, xp), xp))


def r_drag(p: Parameters, _: Array, xp: Namespace) -> Array:
    return sound_horizon(p, _scale_factors(p, xp)[0], xp)[None]


def z_star(p: Parameters, _: Array, xp: Namespace) -> Array:
    return 1 / _scale_factors(p, xp)[1:] - 1


def r_star(p: Parameters, _: Array, xp: Namespace) -> Array:
    return sound_horizon(p, _scale_factors(p, xp)[1], xp)[None]


def theta_star(p: Parameters, z: Array, xp: Namespace) -> Array:
    return r_star(p, z, xp) / transverse_distance(p, z_star(p, z, xp), xp)
