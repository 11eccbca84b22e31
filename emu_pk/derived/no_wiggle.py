"""The spectrum without its acoustic oscillations."""

import math
from functools import cache

import numpy as np

from emu_pk._arrays import Array, Range
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.vectors import with_values
from emu_pk.linear.closed_form import ln_smooth_transfer
from emu_pk.linear.spectrum import Spectrum

NODES = 384
_WIDTH = 0.25 * math.log(10)  # that of Vlah et al.
_FIRST_WIGGLE = 1.0  # k r_drag: a longer wave has not begun to oscillate by the drag epoch
_LAST_WIGGLE = 3.0  # h/Mpc, well past Silk damping
_COSMOLOGICAL_CONSTANT = {"w0": -1.0, "wa": 0.0}


def _gaussian(nodes: Array, k: Array, xp: Namespace) -> Array:
    """The matrix that takes values at `nodes` to their smoothed ones at `k`."""
    kernel = xp.exp(-(((np.log(nodes)[:, None] - xp.log(k)[None]) / _WIDTH) ** 2) / 2)
    return kernel / kernel.sum(axis=0, keepdims=True)


@cache
def _at_nodes(bounds: Range) -> Array:
    nodes = np.geomspace(*bounds, NODES)
    return _gaussian(nodes, nodes, NUMPY)


def no_wiggle(spectrum: Spectrum, k: Array, z: Array) -> Array:
    """Gaussian smoothing of the ratio to a smooth spectrum (Vlah et al. 2016, appendix A).

    Only the spectrum at high redshift is smoothed, and only where it has BAO. What curvature, dark
    energy, neutrinos and gas pressure do to it elsewhere, or later, stays.
    """
    p, xp = spectrum.params, spectrum.xp
    nodes = np.geomspace(*spectrum.weights.domain.k, NODES, dtype=z.dtype)
    both = xp.concatenate([nodes, k])
    at_nodes, at_k = _at_nodes(spectrum.weights.domain.k), _gaussian(nodes, k, xp)
    ln_power = xp.log(spectrum.at_top(both))

    # Eisenstein & Hu know no early dark energy, so its broad effect comes from the emulator. The
    # second smoothing, of what the first has missed, keeps the bends in it.
    usual = spectrum._replace(vector=with_values(spectrum.vector, _COSMOLOGICAL_CONSTANT, xp))
    effect = ln_power[:NODES] - xp.log(usual.at_top(nodes))
    effect = 2 * effect - xp.product(effect, at_nodes)
    effect = xp.concatenate([xp.product(effect, at_nodes), xp.product(effect, at_k)])

    ln_smooth = p.n_s * xp.log(both) + 2 * ln_smooth_transfer(both, p, xp) + effect
    ratio = xp.exp(ln_power - ln_smooth - spectrum.ln_running(both))
    u = k * p.h * acoustic_scale(p, xp)
    acoustic = xp.exp(-((_FIRST_WIGGLE / u) ** 4) - (k / _LAST_WIGGLE) ** 4)
    change = xp.product(ratio[:NODES], at_k) / ratio[NODES:] - 1
    return spectrum(k, z) * (1 + acoustic * change)[None]
