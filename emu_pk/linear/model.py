"""The spectrum from the weights: closed forms, a shape in k r_drag, and growth in k and z."""

from typing import NamedTuple

from emu_pk._arrays import Array, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.domain import Domain
from emu_pk.linear import features
from emu_pk.linear.axes import Axes
from emu_pk.linear.closed_form import curvature_factor
from emu_pk.linear.features import Inputs
from emu_pk.linear.network import Network


class Weights(NamedTuple):
    shape: Network  # spline coefficients along the shape axis
    growth: Network  # those along ln k: cold matter's growth, then ln(P_m / P_cb) per neutrino
    drag: Array  # the coefficients of ln(1 + z_drag)
    domain: Domain
    axes: Axes
    features: int  # their version

    def inputs(self, vector: Array, z: Array, xp: Namespace) -> Inputs:
        def prepare(vector: Array, z: Array) -> Inputs:
            return features.VERSIONS[self.features](vector, z, self.axes.shape_redshift, xp)

        return xp.serially(prepare, vector, z)


def falloff(u: Array) -> Array:
    """One over a crude transfer function, chosen by trial to keep the shape small for float32."""
    return 1 + u * u / 9


def top_spectrum(
    axes: Axes, shape: Array, k: Array, ln_k: Array, inputs: Inputs, xp: Namespace
) -> Array:
    """P_cb at the shape's redshift and the wavenumbers `k`, from the coefficients `shape`."""
    scale, scalars = inputs.scale, inputs.scalars
    if scalars.ndim > 1:
        scale, scalars = scale[:, None], scalars.T[..., None]
    ln_scale, ln_amplitude, n_s, omega_k = (scalars[i] for i in range(4))
    u = k * scale
    position = axes.shape_position(u, ln_k + ln_scale, xp)
    ln_power = splines.evaluate(shape, position, xp) + ln_amplitude + n_s * ln_k
    # Ending on a division keeps XLA from repeating all of this for each redshift.
    return xp.exp(ln_power) * curvature_factor(k, omega_k, xp) ** 2 / falloff(u) ** 2


def with_neutrinos(both: Array, inputs: Inputs) -> Array:
    """Total matter's growth coefficients, from all that the growth network gives."""
    half = both.shape[-1] // 2
    return both[..., :half] + inputs.neutrino_shares[..., None] * both[..., half:]


def from_coefficients(
    axes: Axes,
    shape: Array,
    growth: Array,
    k: Array,
    inputs: Inputs,
    xp: Namespace,
    constant_k: bool = False,
) -> Array:
    """P by redshift and wavenumber. If `k` has two axes, each redshift has its own row of it."""
    ln_k = xp.log(k)
    at_top = top_spectrum(axes, shape, k.ravel(), ln_k.ravel(), inputs, xp)
    position = axes.growth_position(ln_k)
    if k.ndim == 2:
        return at_top.reshape(k.shape) * xp.exp(splines.evaluate(growth, position, xp))
    return at_top[..., None, :] * xp.exp(splines.evaluate_rows(growth, position, constant_k, xp))


def power(
    weights: Weights, field: str, k: Array, inputs: Inputs, xp: Namespace, constant_k: bool = False
) -> Array:
    shape, network = weights.shape(inputs.shape, xp), weights.growth
    growth_inputs = xp.after(shape, inputs.growth(xp))
    if field == "cb":
        cold = network._replace(output=network.output[:, : weights.axes.growth_nodes])
        growth = cold(growth_inputs, xp)
    else:
        growth = with_neutrinos(network(growth_inputs, xp), inputs)
    return from_coefficients(weights.axes, shape, growth, k, inputs, xp, constant_k)
