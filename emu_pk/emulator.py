"""`PkEmulator`, the public face of the model."""

from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

from emu_pk import batch, checks, derived, distances
from emu_pk.calls import Call, Caller, Scale
from emu_pk.cosmology import Cosmology, Params, as_vector, is_traced, real_array, unknown_name
from emu_pk.domain import K_RANGE, Z_RANGE
from emu_pk.parameters import FIELDS, Array, Parameters
from emu_pk.spectrum import CONTINUED_K_RANGE, Primordial, Spectrum
from emu_pk.weights import SHIPPED, load_weights

_K = Scale("k", K_RANGE, "h/Mpc", 1)
_CONTINUED_K = _K._replace(bounds=CONTINUED_K_RANGE)
_RADIUS = Scale("R", derived.RADIUS_RANGE, "Mpc/h", -1)
_SEPARATION = Scale("r", derived.SEPARATION_RANGE, "Mpc/h", -1)


def _checked(field: str) -> str:
    if field not in FIELDS:
        raise ValueError(unknown_name(field, FIELDS, "field"))
    return field


@lru_cache
def _power_call(field: str, h_units: bool, paired: bool, extrapolate: bool) -> Call:
    function = partial(Spectrum.continued if extrapolate else Spectrum.__call__, paired=paired)
    scale = _CONTINUED_K if extrapolate else _K
    return Call(function, scale, _checked(field), h_power=-3, h_units=h_units, paired=paired)


@lru_cache
def _background_call(function: Any) -> Call:
    return Call(
        lambda spectrum, _, z: function(spectrum.params, z)[:, None],
        z_range=distances.BACKGROUND_Z_RANGE,
    )


def _r_drag(spectrum: Spectrum, *_: Array) -> Array:
    return distances.r_drag(spectrum.params, spectrum.weights.drag)[None, None]


def _s8(spectrum: Spectrum, radius: Array, z: Array) -> Array:
    omega_m = distances.matter_fraction(spectrum.params, z)[:, None]
    return derived.sigma(spectrum, radius, z) * jnp.sqrt(omega_m / 0.3)


@lru_cache(maxsize=1)
def _shipped() -> Caller:
    """Shared, so that a second emulator compiles nothing again."""
    return Caller(load_weights(SHIPPED)[0])


class PkEmulator:
    """The linear matter power spectrum, and what follows from it.

    `params` is a `Cosmology`, a mapping, or a vector of length 8 or 11. A result has the shape of
    `z` followed by that of the first argument. Outside the domain, concrete input raises
    `ValueError` and traced input gives NaN.

    Options that several methods share:

    - `field`: "m" for total matter, "cb" for cold dark matter and baryons.
    - `h_units`: if false, wavenumbers are in 1/Mpc, lengths in Mpc and P in Mpc^3.
    - `primordial`: a JAX function from k in 1/Mpc to the dimensionless curvature spectrum. It
      replaces the power law of `ln10A_s` and `n_s`.
    """

    k_range = K_RANGE
    z_range = Z_RANGE

    def __init__(self, weights: str | PathLike[str] | None = None) -> None:
        """`weights` is a file from `python -m emu_pk.training`; the default is the shipped one."""
        self._given_path = weights and Path(weights).resolve()
        self.weights_path = Path(self._given_path or SHIPPED)
        self._call = Caller(load_weights(self.weights_path)[0]) if weights else _shipped()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._given_path,)  # for samplers that use multiprocessing

    def contains(self, params: Params) -> Array:
        """Whether the cosmology is in the domain. Traceable, for use in a prior."""
        vector = as_vector(params)
        if is_traced(vector):
            return checks.is_valid(Parameters.of(vector.astype(float)), jnp)
        return np.bool_(not checks.parameter_problems(Parameters(*vector.tolist())))

    def pk(
        self,
        k: Array,
        z: Array,
        params: Params,
        *,
        field: str = "m",
        h_units: bool = True,
        paired: bool = False,
        extrapolate: bool = False,
        primordial: Primordial | None = None,
    ) -> Array:
        """P in (Mpc/h)^3 at `k` in h/Mpc.

        With `paired`, `k` and `z` broadcast against each other instead of forming a grid.
        With `extrapolate`, `k` may run from 1e-8 to 1e5, on asymptotic forms beyond the domain.
        """
        return self._call(
            _power_call(field, h_units, paired, extrapolate), k, z, params, primordial
        )

    def pk_cb(self, k: Array, z: Array, params: Params, **options: Any) -> Array:
        """`pk` for cold dark matter and baryons."""
        return self.pk(k, z, params, field="cb", **options)

    def pk_batch(self, k: Array, z: Array, params: Any, *, field: str = "m") -> Array:
        """`pk` for each row of a table, as a NumPy array, in bounded memory and on all devices.

        `params` has shape (n, 8) or (n, 11), or is a `Cosmology` or mapping of columns.
        """
        k, z, rows = real_array("k", k), real_array("z", z), batch.as_rows(params)
        checks.refuse(
            checks.range_problems("k", k, K_RANGE, " h/Mpc")
            + checks.range_problems("z", z, Z_RANGE)
            + batch.row_problems(rows)
        )
        call = _power_call(field, True, False, False)
        return batch.map_rows(partial(self._call.over_rows, call), k, z, rows)

    def pk_no_wiggle(self, k: Array, z: Array, params: Params, **options: Any) -> Array:
        """`pk` with the BAO smoothed away, by the method of Vlah et al. (2016, appendix A)."""
        return self._derived(derived.no_wiggle, _K, k, z, params, -3, **options)

    def correlation(self, r: Array, z: Array, params: Params, **options: Any) -> Array:
        """The linear correlation function, for `r` from 1 to 200 Mpc/h."""
        return self._derived(derived.correlation, _SEPARATION, r, z, params, 0, **options)

    def sigma(self, R: Array, z: Array, params: Params, **options: Any) -> Array:
        """The rms contrast in spheres of radius `R`, from 0.05 to 100 Mpc/h."""
        return self._derived(derived.sigma, _RADIUS, R, z, params, 0, **options)

    def sigma_slope(self, R: Array, z: Array, params: Params, **options: Any) -> Array:
        """d ln sigma / d ln R."""
        return self._derived(derived.sigma_slope, _RADIUS, R, z, params, 0, **options)

    def sigma8(
        self, z: Array, params: Params, *, field: str = "m", primordial: Any = None
    ) -> Array:
        """`sigma` at 8 Mpc/h."""
        return self.sigma(8.0, z, params, field=field, primordial=primordial)

    def fsigma8(
        self, z: Array, params: Params, *, field: str = "m", primordial: Any = None
    ) -> Array:
        """d sigma8 / d ln a. CAMB's velocity-based f sigma8 is close to that of `field="cb"`."""
        return self._derived(
            derived.sigma_rate, _RADIUS, 8.0, z, params, 0, field=field, primordial=primordial
        )

    def S8(self, params: Params, *, field: str = "m", primordial: Any = None) -> Array:
        """sigma8 sqrt(Omega_m / 0.3) today."""
        return self._derived(_s8, _RADIUS, 8.0, 0.0, params, 0, field=field, primordial=primordial)

    def growth_factor(self, k: Array, z: Array, params: Params, **options: Any) -> Array:
        """sqrt(P(k, z) / P(k, 0))."""
        return self._derived(derived.growth_factor, _K, k, z, params, 0, **options)

    def growth_rate(self, k: Array, z: Array, params: Params, **options: Any) -> Array:
        """d ln `growth_factor` / d ln a."""
        return self._derived(derived.growth_rate, _K, k, z, params, 0, **options)

    def hubble(self, z: Array, params: Params) -> Array:
        """H in km/s/Mpc. Like the distances, it is valid to z = 2000."""
        return self._call(_background_call(distances.hubble), 1.0, z, params)

    def comoving_distance(self, z: Array, params: Params) -> Array:
        """Along the line of sight, in Mpc."""
        return self._call(_background_call(distances.comoving_distance), 1.0, z, params)

    def transverse_distance(self, z: Array, params: Params) -> Array:
        """The comoving angular-diameter distance D_M, in Mpc."""
        return self._call(_background_call(distances.transverse_distance), 1.0, z, params)

    def angular_diameter_distance(self, z: Array, params: Params) -> Array:
        """D_M / (1 + z), in Mpc."""
        return self._call(_background_call(distances.angular_diameter_distance), 1.0, z, params)

    def Omega_m(self, z: Array, params: Params) -> Array:
        """The matter fraction, massive neutrinos included."""
        return self._call(_background_call(distances.matter_fraction), 1.0, z, params)

    def r_drag(self, params: Params) -> Array:
        """The sound horizon at the drag epoch, in Mpc."""
        return self._call(Call(_r_drag), 1.0, 0.0, params)

    def with_sigma8(self, sigma8: Array, params: Params, *, field: str = "m") -> Cosmology:
        """The cosmology with `ln10A_s` changed to give this `sigma8` today."""
        if not is_traced(sigma8) and not 0 < real_array("sigma8", sigma8) < np.inf:
            raise checks.OutsideDomain(f"sigma8 = {sigma8} must be positive and finite.")
        cosmology = Cosmology(**Parameters(*as_vector(params))._asdict())
        shift = 2 * jnp.log(sigma8 / self.sigma8(0.0, cosmology, field=field))
        return cosmology.replace(
            ln10A_s=cosmology.ln10A_s + (shift if is_traced(shift) else float(shift))
        )

    def _derived(
        self,
        function: derived.Quantity,
        scale: Scale,
        x: Array,
        z: Array,
        params: Params,
        h_power: int,
        *,
        field: str = "m",
        h_units: bool = True,
        primordial: Primordial | None = None,
    ) -> Array:
        call = Call(function, scale, _checked(field), h_power=h_power, h_units=h_units)
        return self._call(call, x, z, params, primordial)
