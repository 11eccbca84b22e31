"""The drag epoch and last scattering, from a small network fitted to CLASS's thermal history.

Each result ends with an axis of length 1, as must any columns of parameters.
"""

from pathlib import Path

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.background import Background, warmth
from emu_pk.cosmology.distances import sound_horizon, transverse_distance
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.linear.network import SmallFit

FIT = SmallFit(
    Path(__file__).parents[1] / "data" / "recombination.npz", "emu_pk recombination", "epochs"
)
# The baryons' release; an optical depth of 1, without reionization; and the visibility's peak.
EPOCHS = ("drag", "star", "peak")
_SAMPLED_AT = np.array([1 / 1060, 1 / 1600, 1 / 700, 1 / 200, 1 / 30])
USUAL_REDSHIFT = 1075.0


def thermal_inputs(p: Parameters, xp: Namespace) -> Array:
    """All that sets the thermal history: the gas, and the expansion rate at each temperature."""
    a = _SAMPLED_AT.astype(xp.asarray(p.h).dtype) * warmth(p)
    ln_rates = xp.log(Background(p, xp).total(a) / (0.19 * a * warmth(p) ** 3))
    gas = [1, xp.log(p.omega_b / (0.0224 * warmth(p) ** 3)), value_of(p, "YHe", xp) - 0.245]
    # HyRec's correction for radiative transfer is a fit in these, and not in the rate itself.
    gas += [(p.omega_b + p.omega_cdm) / warmth(p) ** 3, value_of(p, "N_eff")]
    # CLASS counts the drag on the reionized gas too.
    late_drag = ((1 + value_of(p, "z_reio")) / 31) ** 2.5 * xp.exp(-ln_rates[..., -1:] / 2)
    first = ln_rates[..., :1]
    columns = [value * xp.ones_like(first) for value in gas]
    return xp.concatenate([*columns, late_drag, first, ln_rates[..., 1:] - first], axis=-1)


def _scale_factor(epoch: str, p: Parameters, xp: Namespace) -> Array:
    index = EPOCHS.index(epoch)
    learnt = FIT.network(thermal_inputs(p, xp), xp)[..., index : index + 1]
    return warmth(p) / USUAL_REDSHIFT * xp.exp(learnt)


def redshift(epoch: str, p: Parameters, xp: Namespace) -> Array:
    return 1 / _scale_factor(epoch, p, xp) - 1


def horizon(epoch: str, p: Parameters, xp: Namespace) -> Array:
    return sound_horizon(p, _scale_factor(epoch, p, xp), xp)


def angle(epoch: str, p: Parameters, xp: Namespace) -> Array:
    """That which the sound horizon subtends, in radians."""
    a = _scale_factor(epoch, p, xp)
    return sound_horizon(p, a, xp) / transverse_distance(p, 1 / a - 1, xp)


def cosmomc_angle(p: Parameters, xp: Namespace) -> Array:
    """CosmoMC's stand-in for that, with the redshift of Hu and Sugiyama (1996, appendix E)."""
    baryons, background = p.omega_b * xp.ones(1), Background(p, xp)
    matter = background.cold(1.0) + background.massive_neutrinos(1.0)
    factor, power = 0.0783 * baryons**-0.238 / (1 + 39.5 * baryons**0.763), baryons**1.81
    z = (
        1048
        * (1 + 0.00124 * baryons**-0.738)
        * (1 + factor * matter ** (0.56 / (1 + 21.1 * power)))
    )
    return sound_horizon(p, 1 / (1 + z), xp, loading=3e4) / transverse_distance(p, z, xp)


def r_drag(p: Parameters, _: Array, xp: Namespace) -> Array:
    return horizon("drag", p, xp)


def z_star(p: Parameters, _: Array, xp: Namespace) -> Array:
    return redshift("star", p, xp)


def r_star(p: Parameters, _: Array, xp: Namespace) -> Array:
    return horizon("star", p, xp)


def theta_star(p: Parameters, _: Array, xp: Namespace) -> Array:
    return angle("star", p, xp)
