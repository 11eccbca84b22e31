"""`PkEmulator`, the public face of the model."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from emu_pk._arrays import Array, Real, Truth, is_traced
from emu_pk._arrays.inputs import as_array, unwrapped
from emu_pk._arrays.namespace import Namespace, namespace_for, with_jax
from emu_pk.calling.call import Call, Scale
from emu_pk.calling.caller import BACKENDS, Caller
from emu_pk.cosmology import distances
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.names import unknown_choice
from emu_pk.cosmology.parameters import FIELDS, Parameters
from emu_pk.cosmology.vectors import Params, as_cosmology, as_rows, as_vector
from emu_pk.derived import growth, integrals, no_wiggle, recombination
from emu_pk.derived.grids import CORRELATION_GRID, SIGMA_GRID
from emu_pk.linear.legacy import LegacyWeights
from emu_pk.linear.primordial import Primordial, RunningSpectrum
from emu_pk.linear.spectrum import CONTINUED_K_RANGE, Spectrum
from emu_pk.linear.weights import SHIPPED, load_weights
from emu_pk.nonlinear import spectrum as nonlinear
from emu_pk.nonlinear.domain import require_model

_K = Scale("k", None, 1)
_POWER = Call(Spectrum.__call__, _K, h_power=-3, is_spectrum=True)
_CONTINUED = _POWER._replace(function=Spectrum.continued, scale=Scale("k", CONTINUED_K_RANGE, 1))
_NO_WIGGLE = _POWER._replace(function=no_wiggle.no_wiggle, work=(no_wiggle.NODES,) * 2)
_CORRELATION = Call(
    integrals.correlation, Scale("r", integrals.SEPARATION_RANGE, -1), grid=CORRELATION_GRID
)


@cache
def _in_spheres(function: Callable[..., Array]) -> Call:
    return Call(function, Scale("R", integrals.RADIUS_RANGE, -1), grid=SIGMA_GRID)


@cache
def _of_background(function: Callable[[Parameters, Array, Namespace], Array]) -> Call:
    return Call(
        lambda spectrum, _, z: function(spectrum.params, z, spectrum.xp)[:, None],
        of_background=True,
    )


@cache
def _nonlinear_call(function: Callable[..., Array], model: str, extrapolate: bool) -> Call:
    return (_CONTINUED if extrapolate else _POWER)._replace(
        function=partial(function, model=model, continued=extrapolate),
        h_power=0 if function is nonlinear.boost else _POWER.h_power,
        work=(0, nonlinear.WORK),
        is_nonlinear=True,
    )


def _legacy_r_drag(spectrum: Spectrum, *_: Array) -> Array:
    assert isinstance(spectrum.weights, LegacyWeights)
    return spectrum.weights.r_drag(spectrum.params, spectrum.xp).reshape(1, 1)


@lru_cache(maxsize=256)
def _with_options(call: Call, field: str, h_units: bool, paired: bool, is_smooth: bool) -> Call:
    if field not in FIELDS:
        raise ValueError(unknown_choice(field, FIELDS, "field"))
    grid = call.grid if is_smooth or call.grid is None else call.grid.refined()
    return call._replace(field=field, h_units=bool(h_units), paired=bool(paired), grid=grid)


@cache
def _shipped(backend: str) -> Caller:
    """Shared, so that a second emulator compiles nothing again."""
    return Caller(load_weights(SHIPPED)[0], backend)


class PkEmulator:
    """The matter power spectrum, linear or not, and what follows from it.

    `params` is a `Cosmology`, a mapping, or a vector of length 8 or 11. A result has the shape of
    `z` followed by that of the first argument. Outside the domain, concrete input raises
    `ValueError` and traced input gives NaN.

    Options that several methods share:

    - `field`: "m" for total matter, "cb" for cold dark matter and baryons.
    - `h_units`: if false, wavenumbers are in 1/Mpc, lengths in Mpc and P in Mpc^3.
    - `primordial`: a function from k in 1/Mpc to the dimensionless curvature spectrum. It
      replaces the power law of `ln10A_s` and `n_s`.
    """

    k_range, z_range = TRAINING_DOMAIN.k, TRAINING_DOMAIN.z  # an instance has its weights' own

    def __init__(self, weights: str | PathLike[str] | None = None, backend: str = "jax") -> None:
        """`weights` is a file from `python -m emu_pk.training`; the default is the shipped one.

        With `backend="numpy"`, results are NumPy arrays in float64, and JAX is never imported.
        """
        if backend not in BACKENDS:
            raise ValueError(unknown_choice(backend, BACKENDS, "backend"))
        self._given = (Path(weights).resolve() if weights else None, backend)
        self.weights_path = self._given[0] or SHIPPED
        self._caller = (
            Caller(load_weights(self.weights_path)[0], backend) if weights else _shipped(backend)
        )
        self.domain = self._caller.weights.domain
        self.k_range, self.z_range = self.domain.k, self.domain.z

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._given  # for samplers that use multiprocessing

    @property
    def backend(self) -> str:
        """In a process that was forked from one with JAX, it is always "numpy"."""
        return self._caller.backend

    def contains(self, params: Params, *, background: bool = False) -> Truth:
        """Whether the cosmology is in the domain. Traceable, for use in a prior.

        With `background`, that is the larger domain of H, the distances and the sound horizon.
        """
        domain = BACKGROUND_DOMAIN if background else self.domain
        try:
            vector = as_vector(params)
        except OutsideDomain:  # a mass that its ordering forbids
            return np.False_
        if is_traced(vector):
            return domain.contains(Parameters.of(vector.astype(float)), with_jax())
        return np.bool_(not domain.problems(Parameters(*vector.tolist())))

    def pk(
        self,
        k: Real,
        z: Real,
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
        call = _with_options(_CONTINUED if extrapolate else _POWER, field, h_units, paired, True)
        return self._caller(call, k, z, params, primordial)

    def pk_cb(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """`pk` for cold dark matter and baryons."""
        return self.pk(k, z, params, field="cb", **options)

    def pk_nonlinear(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """The non-linear P, as CAMB 2.1.0 gives it. It has the options of `pk` but `primordial`.

        `model` is "hmcode2020", the default, or "halofit". `log10T_AGN`, from 7.3 to 8.3, turns
        on HMcode's baryon feedback.
        """
        return self._nonlinear(nonlinear.power, k, z, params, **options)

    def boost(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """`pk_nonlinear` over `pk`, with the same options. It is the same for both fields."""
        return self._nonlinear(nonlinear.boost, k, z, params, **options)

    def pk_batch(self, k: Real, z: Real, params: Any, *, field: str = "m") -> Array:
        """`pk` for each row of a table, as a NumPy array, in bounded memory and on all devices.

        `params` has shape (n, 8) or (n, 11), or is a `Cosmology` or mapping of columns.
        """
        k, z, rows = as_array("k", k), as_array("z", z), as_rows(params)
        if any(map(is_traced, (k, z, rows))):
            raise TypeError("pk_batch takes concrete values. Under a JAX transformation, use vmap.")
        if rows.ndim != 2:
            raise ValueError(f"params must have one row a cosmology, but has shape {rows.shape}.")
        return self._caller.over_rows(_with_options(_POWER, field, True, False, True), k, z, rows)

    def pk_no_wiggle(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """`pk` with the BAO smoothed away, by the method of Vlah et al. (2016, appendix A)."""
        return self._derived(_NO_WIGGLE, k, z, params, **options)

    def correlation(self, r: Real, z: Real, params: Params, **options: Any) -> Array:
        """The linear correlation function, for `r` from 1 to 200 Mpc/h."""
        return self._derived(_CORRELATION, r, z, params, **options)

    def sigma(self, R: Real, z: Real, params: Params, **options: Any) -> Array:
        """The rms contrast in spheres of radius `R`, from 0.05 to 100 Mpc/h."""
        return self._derived(_in_spheres(integrals.sigma), R, z, params, **options)

    def sigma_slope(self, R: Real, z: Real, params: Params, **options: Any) -> Array:
        """d ln sigma / d ln R."""
        return self._derived(_in_spheres(integrals.sigma_slope), R, z, params, **options)

    def sigma8(
        self, z: Real, params: Params, *, field: str = "m", primordial: Primordial | None = None
    ) -> Array:
        """`sigma` at 8 Mpc/h."""
        return self.sigma(8.0, z, params, field=field, primordial=primordial)

    def fsigma8(
        self, z: Real, params: Params, *, field: str = "m", primordial: Primordial | None = None
    ) -> Array:
        """d sigma8 / d ln a. For CAMB's definition, see `fsigma8_velocity`."""
        call = _in_spheres(integrals.sigma_rate)
        return self._derived(call, 8.0, z, params, field=field, primordial=primordial)

    def fsigma8_velocity(self, z: Real, params: Params) -> Array:
        """f sigma8 as CAMB defines it: the covariance of density and velocity, over sigma8."""
        return self._derived(_in_spheres(integrals.sigma_velocity), 8.0, z, params)

    def S8(
        self, params: Params, *, field: str = "m", primordial: Primordial | None = None
    ) -> Array:
        """sigma8 sqrt(Omega_m / 0.3) today."""
        call = _in_spheres(integrals.s8)
        return self._derived(call, 8.0, 0.0, params, field=field, primordial=primordial)

    def growth_factor(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """sqrt(P(k, z) / P(k, 0))."""
        return self._derived(Call(growth.growth_factor, _K), k, z, params, **options)

    def growth_rate(self, k: Real, z: Real, params: Params, **options: Any) -> Array:
        """d ln `growth_factor` / d ln a."""
        return self._derived(Call(growth.growth_rate, _K), k, z, params, **options)

    def hubble(self, z: Real, params: Params) -> Array:
        """H in km/s/Mpc. Like the distances, it is valid to z = 2000."""
        return self._caller(_of_background(distances.hubble), 1.0, z, params)

    def comoving_distance(self, z: Real, params: Params) -> Array:
        """Along the line of sight, in Mpc."""
        return self._caller(_of_background(distances.comoving_distance), 1.0, z, params)

    def transverse_distance(self, z: Real, params: Params) -> Array:
        """The comoving angular-diameter distance D_M, in Mpc."""
        return self._caller(_of_background(distances.transverse_distance), 1.0, z, params)

    def angular_diameter_distance(self, z: Real, params: Params) -> Array:
        """D_M / (1 + z), in Mpc."""
        return self._caller(_of_background(distances.angular_diameter_distance), 1.0, z, params)

    def Omega_m(self, z: Real, params: Params) -> Array:
        """The matter fraction, massive neutrinos included."""
        return self._caller(_of_background(distances.matter_fraction), 1.0, z, params)

    def r_drag(self, params: Params) -> Array:
        """The sound horizon at the drag epoch, in Mpc."""
        if isinstance(self._caller.weights, LegacyWeights):  # they hold a fit of their own
            return self._caller(Call(_legacy_r_drag), 1.0, 0.0, params)
        return self._caller(_of_background(recombination.r_drag), 1.0, 0.0, params)

    def z_star(self, params: Params) -> Array:
        """The redshift of last scattering, where the optical depth without reionization is 1."""
        return self._caller(_of_background(recombination.z_star), 1.0, 0.0, params)

    def r_star(self, params: Params) -> Array:
        """The sound horizon there, in Mpc."""
        return self._caller(_of_background(recombination.r_star), 1.0, 0.0, params)

    def theta_star(self, params: Params) -> Array:
        """The angle that `r_star` subtends, in radians."""
        return self._caller(_of_background(recombination.theta_star), 1.0, 0.0, params)

    def age(self, params: Params) -> Array:
        """That of the universe today, in Gyr."""
        return self._caller(_of_background(distances.age), 1.0, 0.0, params)

    def with_sigma8(self, sigma8: Real, params: Params, *, field: str = "m") -> Cosmology:
        """The cosmology with `ln10A_s` changed to give this `sigma8` today. Both may be columns."""
        wanted, cosmology = as_array("sigma8", sigma8), as_cosmology(params)
        if not is_traced(wanted) and not np.all(valid := (wanted > 0) & (wanted < np.inf)):
            raise OutsideDomain(f"sigma8 = {wanted[~valid][0]} must be positive and finite.")
        rows = as_rows(cosmology)
        flat = rows.reshape(-1, rows.shape[-1])
        if rows.ndim == 1:
            found = self.sigma8(0.0, Parameters.of(rows), field=field)
        elif is_traced(rows):
            found = with_jax().vmap(lambda row: self.sigma8(0.0, Parameters.of(row), field=field))(
                flat
            )
        else:
            call = _with_options(_in_spheres(integrals.sigma), field, True, False, True)
            found = self._caller.over_rows(call, np.array(8.0), np.array(0.0), flat)
        found = as_array("sigma8", found).reshape(rows.shape[:-1])
        amplitude = cosmology.ln10A_s + 2 * namespace_for(wanted, found).log(wanted / found)
        return cosmology.replace(ln10A_s=unwrapped(amplitude))

    def _nonlinear(
        self,
        function: Callable[..., Array],
        k: Real,
        z: Real,
        params: Params,
        *,
        model: str = "hmcode2020",
        log10T_AGN: Real | None = None,
        field: str = "m",
        h_units: bool = True,
        paired: bool = False,
        extrapolate: bool = False,
        primordial: Primordial | None = None,
    ) -> Array:
        require_model(model, has_feedback=log10T_AGN is not None)
        if primordial is not None:
            raise ValueError(
                "The non-linear spectrum takes no `primordial`: its models were fitted to power "
                "laws. For a running, set the cosmology's alpha_s."
            )
        feedback = None if log10T_AGN is None else as_array("log10T_AGN", log10T_AGN)
        if feedback is not None and feedback.ndim:
            raise ValueError("log10T_AGN must be one number. For many, use `jax.vmap`.")
        call = _nonlinear_call(function, model, bool(extrapolate))
        return self._caller(
            _with_options(call, field, h_units, paired, True), k, z, params, None, feedback
        )

    def _derived(
        self,
        call: Call,
        x: Real,
        z: Real,
        params: Params,
        *,
        field: str = "m",
        h_units: bool = True,
        primordial: Primordial | None = None,
    ) -> Array:
        is_smooth = primordial is None or type(primordial) is RunningSpectrum
        call = _with_options(call, field, h_units, False, is_smooth)
        return self._caller(call, x, z, params, primordial)
