"""What new weights are trained for. They carry these values, so changing one harms no old file."""

from emu_pk._arrays import Array
from emu_pk._arrays.jax_namespace import JAX
from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.linear import features
from emu_pk.linear.axes import AcousticAxis, Axes
from emu_pk.linear.features import Inputs

FEATURES = 1
# The densities of nodes were chosen by trial; the budget's "interpolation" is what they cost.
AXES = Axes(
    acoustic=AcousticAxis(per_efold=3.5, low_per_efold=0.0, per_radian=2.3, damping=55.0),
    shape_nodes=192,
    shape_origin=22.0,
    shape_redshift=5.6,
    growth_nodes=48,
    growth_k=DOMAIN.k,
)


def inputs_of(row: Array, z: Array) -> Inputs:
    """The networks' inputs, with the masses as they are given."""
    return features.prepare(Parameters.of(row), z, AXES.shape_redshift, JAX)
