"""The teacher: a physical approximation, what CAMB adds to it, and what CLASS adds to that.

Its answers are by quantity, redshift and k r_drag. The two quantities are cold matter's reduced
spectrum, and ln(P_m / P_cb). Everything here is for one cosmology, and needs float64.
"""

from pathlib import Path
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk._io.archive import read_archive, write_archive
from emu_pk.cosmology.background import acoustic_scale
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear.features import Features
from emu_pk.linear.network import Network, packed, unpacked
from emu_pk.reference.training_design import AXIS, U
from emu_pk.training.approximate import LN_A, approximate
from emu_pk.training.resampling import lagrange, spline_matrix

_GAS_INPUTS = np.array([0, 1, 2, 4, 5, 6, 16])
_FORMAT, _VERSION = "emu_pk teacher", 1
SMOOTH_LN_U = np.linspace(np.log(2e-3), np.log(1.3e5), 72)  # where the approximation is solved
_FROM_SMOOTH, _FROM_NODES = spline_matrix(SMOOTH_LN_U, 7), spline_matrix(AXIS.position(U), 5)


def smooth(row: Array, z: Array, heated: bool) -> Array:
    """The approximation, at `SMOOTH_LN_U`."""
    p = Parameters.of(row)
    k = np.exp(SMOOTH_LN_U) / (acoustic_scale(p, JAX) * p.h)
    return lagrange(LN_A, -jnp.log1p(z)).T @ approximate(p, k, heated)


def from_smooth(u: Array) -> Array:
    return _FROM_SMOOTH(np.log(u))


def from_nodes(u: Array) -> Array:
    """The matrix from `U`. Past its ends, what the networks add is taken to be constant."""
    return _FROM_NODES(AXIS.position(np.clip(u, U[0], 1.2 * U[-1])))


def all_inputs(f: Features) -> Array:
    return jnp.concatenate([f.early(JAX), f.growth(JAX)[:, 1 : f.late.shape[-1]]], axis=-1)


def gas_inputs(f: Features) -> Array:
    """The densities, N_eff, helium, and dark energy's share at recombination."""
    return f.shape[_GAS_INPUTS]


def envelopes(f: Features) -> tuple[Array, Array]:
    """The usual sizes of what CAMB adds away from the pivot, and of what CLASS adds.

    A network's outputs are in these units, so that large values at early times do not set its
    noise at late ones. Both are by quantity and redshift.
    """
    radiation, relativistic = f.evolving[:, -2], f.evolving[:, -1]
    camb = [0.004 + radiation, relativistic + 0.03 * f.counted]
    class_ = [jnp.full_like(radiation, 1e-3), relativistic + 0.002 * f.counted]
    return jnp.stack(camb)[..., None], jnp.stack(class_)[..., None]


def _by_quantity(network: Network, inputs: Array) -> Array:
    return network(inputs, JAX).reshape(len(inputs), 2, len(U)).swapaxes(0, 1)


class Teacher(NamedTuple):
    shape: Network  # CAMB less the unheated approximation: cold matter's, at the pivot
    change: Network  # the rest of that
    # CLASS less those and the heated approximation: first what the two codes' recombination does
    # whatever the masses, which only massless solves have the nodes to show, and then the rest.
    wiggle: Network | None = None
    difference: Network | None = None

    def from_camb(self, f: Features) -> Array:
        change = envelopes(f)[0] * _by_quantity(self.change, all_inputs(f))
        return jnp.asarray(change).at[0].add(self.shape(f.shape, JAX))

    def from_class(self, f: Features) -> Array:
        """As far as it has been fitted."""
        added = jnp.zeros((2, len(f.counted), len(U)))
        if self.wiggle:
            added = added.at[0].add(self.wiggle(gas_inputs(f), JAX))
        if self.difference:
            added += envelopes(f)[1] * _by_quantity(self.difference, all_inputs(f))
        return added


def save_teacher(path: Path, teacher: Teacher) -> None:
    write_archive(path, _FORMAT, _VERSION, *packed(teacher._asdict()))


def load_teacher(path: Path) -> Teacher:
    return Teacher(**unpacked(*read_archive(path, _FORMAT, _VERSION)))
