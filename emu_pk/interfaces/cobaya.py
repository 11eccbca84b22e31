"""A Cobaya theory to stand in for `classy` in linear work. Units are Cobaya's: Mpc, not Mpc/h."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from cobaya.log import LoggedError
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.tools import Pool1D

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import namespace_for
from emu_pk.conversions import build_cosmology
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN, BackgroundDomain
from emu_pk.cosmology.constants import SPEED_OF_LIGHT
from emu_pk.cosmology.container import Cosmology
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.names import (
    OTHERS,
    class_name,
    meanings,
    parameter_set_by,
    spellings,
    unknown_choice,
)
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.cosmology.vectors import as_vector
from emu_pk.cosmology.verdicts import range_problems, refuse
from emu_pk.derived.integrals import RADIUS_RANGE
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.class_names import KEYS, in_our_names
from emu_pk.interfaces.priors import shares_cut_off

_FIELDS = {("delta_tot", "delta_tot"): "m", ("delta_nonu", "delta_nonu"): "cb"}
_NODES_PER_DECADE = 180
_SAME_REDSHIFT = 1e-8  # closer ones differ by rounding, and a spline through both is singular
_MAX_SHARE_CUT_OFF = 0.05
_PRIOR_DRAWS = 4000  # which measure that share to 0.003
_OUTSIDE_DOMAIN = ("error", "reject")

_USUAL_H = (0.5, 0.9)  # a range in Mpc must hold for these; at other h, a point may be rejected

Product = Callable[[PkEmulator, Parameters], Any]

_BY_REDSHIFT: dict[str, Callable[..., Array]] = {
    "Hubble": lambda emu, z, p: emu.hubble(z, p) / SPEED_OF_LIGHT,
    "comoving_radial_distance": PkEmulator.comoving_distance,
    "angular_diameter_distance": PkEmulator.angular_diameter_distance,
    "sigma8_z": PkEmulator.sigma8,
    "fsigma8": PkEmulator.fsigma8,
}
_DERIVED: dict[str, Product] = {
    "h": lambda emu, p: p.h,
    "H0": lambda emu, p: 100 * p.h,
    "Omega_m": lambda emu, p: emu.Omega_m(0.0, p),
    "YHe": lambda emu, p: value_of(p, "YHe", namespace_for(p.h)),
    "z_reio": lambda emu, p: value_of(p, "z_reio"),
    "age": PkEmulator.age,
    "rs_drag": PkEmulator.r_drag,
    "sigma8": lambda emu, p: emu.sigma8(0.0, p),
    "sigma8_cb": lambda emu, p: emu.sigma8(0.0, p, field="cb"),
    "S8": PkEmulator.S8,
}
_OF_THE_SPECTRUM = ("sigma8_z", "fsigma8", "sigma8", "sigma8_cb", "S8")  # and every grid


class _Pooled(NamedTuple):
    z_pool: Pool1D  # what `BoltzmannBase` looks redshifts up in


def _power_grid(
    z: Array, k_max: float, field: str, emu: PkEmulator, p: Parameters
) -> tuple[Array, ...]:
    lowest, top = emu.k_range[0], min(k_max / emu.domain.outer["h"][0], emu.k_range[1])
    k = np.geomspace(lowest, top, int(_NODES_PER_DECADE * np.log10(top / lowest)))
    return k * p.h, z, emu.pk(k, z, p, field=field) / p.h**3


def _sigma_grid(
    z: Array, radii: Array, field: str, emu: PkEmulator, p: Parameters
) -> tuple[Array, ...]:
    return z, radii, emu.sigma(radii, z, p, field=field, h_units=False)


def _with_nodes_between(z: Array) -> Array:
    """As with `classy`, the grid runs from 0, and is fine enough to interpolate."""
    z = z[np.diff(z, prepend=-np.inf) > _SAME_REDSHIFT]
    nodes = np.geomspace(1, 1 + max(z.max(), 1), max(int(13 * np.log1p(z.max())), 24)) - 1
    return np.sort(np.append(z, nodes[np.abs(nodes[:, None] - z).min(axis=1) > 0.005]))


def _parameter_of(name: str) -> str | None:
    return parameter_set_by(min(meanings(name), default=""))


class EmuPk(BoltzmannBase):
    """Takes `classy`'s parameter names and `extra_args`, or this package's own."""

    weights: str | None = None
    backend: str = "jax"
    outside_domain: str = "error"
    extra_args: dict[str, Any] | None = None
    renames: ClassVar[dict[str, str]] = {
        spelling: class_name(name) for spelling, name in spellings("cosmomc").items()
    } | {"rdrag": "rs_drag"}

    def initialize(self) -> None:
        super().initialize()
        if self.outside_domain not in _OUTSIDE_DOMAIN:
            problem = unknown_choice(self.outside_domain, _OUTSIDE_DOMAIN, "outside_domain")
            raise LoggedError(self.log, "%s", problem)
        self._emulator = PkEmulator(self.weights, self.backend)
        self._on_numpy = PkEmulator(self.weights, "numpy")
        self._products: dict[Any, Product] = {}
        self._points = self._rejections = 0
        self._k_max = 0.0

    def get_can_support_params(self) -> list[str]:
        """Cobaya would give one that a likelihood also requires to that likelihood alone."""
        others = (each.spellings.split() for each in OTHERS.values() if not each.follows_from)
        return [*KEYS, *spellings(), *(name for names in others for name in names), "w0wa"]

    def get_can_provide_params(self) -> list[str]:
        return [*_DERIVED, *(name for name, ours in self.renames.items() if ours in _DERIVED)]

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        try:
            for key, request in self.requested().items():
                name = key if request else self.translate_param(key)
                self._products[name] = self._product(key, request)
        except ValueError as error:
            raise LoggedError(self.log, "%s", error) from None
        self.__dict__.pop("_compiled", None)

    def _product(self, key: Any, request: Any) -> Product:
        domain = self._emulator.domain
        h_low, h_high = _USUAL_H
        if request is None and (name := self.translate_param(key)) in _DERIVED:
            return _DERIVED[name]
        if key in _BY_REDSHIFT:
            method, covered = (
                _BY_REDSHIFT[key],
                domain if key in _OF_THE_SPECTRUM else BACKGROUND_DOMAIN,
            )
            self.collectors[key] = _Pooled(pool := Pool1D(request["z"]))
            refuse(range_problems("z", pool.values, covered.z))
            return lambda emu, p: method(emu, pool.values, p)
        if not isinstance(key, tuple) or key[-2:] not in _FIELDS:
            raise ValueError(f"emu_pk cannot provide {key}.")
        z, field = np.array(request["z"], dtype=float), _FIELDS[key[-2:]]
        refuse(range_problems("z", z, domain.z))
        if key[0] == "sigma_R":
            radii = np.array(request["R"], dtype=float)
            in_mpc = (RADIUS_RANGE[0] / h_low, RADIUS_RANGE[1] / h_high)
            refuse(range_problems("R", radii, in_mpc, " Mpc"))
            return partial(_sigma_grid, z, radii, field)
        if request["nonlinear"]:
            raise ValueError(
                "This theory has only the linear spectrum. Cobaya's default is the non-linear one, "
                "so ask with `nonlinear: False`."
            )
        in_mpc = (10 * domain.k[0], domain.k[1] * h_low)
        refuse(range_problems("k_max", np.array(request["k_max"]), in_mpc, " /Mpc"))
        self._k_max = max(self._k_max, request["k_max"])
        return partial(_power_grid, _with_nodes_between(z), request["k_max"], field)

    @property
    def _domain(self) -> Domain | BackgroundDomain:
        """A run that needs no spectrum, as with BAO alone, has the background's larger one."""
        names = [*self._products, *map(self.translate_param, self.input_params)]
        if any(isinstance(name, tuple) or name in _OF_THE_SPECTRUM for name in names):
            return self._emulator.domain
        return BACKGROUND_DOMAIN

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        # A sampled `logA` is no input of ours if `A_s` is worked out from it.
        sources = provider.model.parameterization.input_dependencies
        self._superseded = {
            source
            for name in self.input_params
            for source in sources.get(name, ())
            if self.translate_param(source) not in KEYS
            or (_parameter_of(name) and _parameter_of(source) == _parameter_of(name))
        }
        try:
            self._check_prior(provider.model)
        except (TypeError, ValueError) as error:
            raise LoggedError(self.log, "%s", error) from None

    def _in_our_names(self, values: Mapping[str, Any]) -> dict[str, Any]:
        inputs = dict(self.extra_args or {})
        for name in self.input_params:
            if name not in self._superseded:
                if (key := self.translate_param(name)) in inputs:
                    raise ValueError(f"{key} is given twice, once as {name}.")
                inputs[key] = values[name]
        return in_our_names(inputs)

    def _prior_draws(self, model: Any) -> Iterator[tuple[dict[str, Any], float]]:
        """Seeded, so that every chain, and every run, comes to the same verdict."""
        prior, rng = model.prior, np.random.default_rng(0)
        points = prior.sample(_PRIOR_DRAWS, True, rng) if prior.d() else np.empty((1, 0))
        draws, ln_weights = [], []
        for point in points:
            values = model.parameterization.to_input(point)
            if (ln_weight := sum(prior.logps_external(values))) > -math.inf:
                draws.append(self._in_our_names(values))
                ln_weights.append(ln_weight)
        return zip(draws, np.exp(np.subtract(ln_weights, max(ln_weights, default=0))), strict=True)

    def _check_prior(self, model: Any) -> None:
        """A posterior that ends at the domain's wall looks like a measurement."""
        if self.outside_domain == "reject":
            return
        share, causes = shares_cut_off(self._domain, self._prior_draws(model))
        if share > _MAX_SHARE_CUT_OFF:
            listed = "".join(f"\n  {part:.1%} by {cause}" for cause, part in causes.items())
            raise ValueError(
                f"{share:.1%} of the prior on {', '.join(self._varied(model)) or 'no parameter'} "
                f"is physical, but outside the emulator's domain:{listed}\nThe domain's wall would "
                "act as a prior. Narrow yours, or set `outside_domain: reject` for this theory to "
                "accept that."
            )

    def _varied(self, model: Any) -> list[str]:
        sources = model.parameterization.input_dependencies
        ours = {*self.input_params, *(s for p in self.input_params for s in sources.get(p, ()))}
        return [name for name in model.parameterization.sampled_params() if name in ours]

    def _evaluate(self, emulator: PkEmulator, vector: Array) -> list[Any]:
        return [product(emulator, Parameters.of(vector)) for product in self._products.values()]

    @cached_property
    def _compiled(self) -> Callable[[Array], list[Any]]:
        """In float64: a spline through close redshifts would magnify float32's rounding."""
        import jax

        return jax.enable_x64(True)(jax.jit(partial(self._evaluate, self._emulator)))

    def _reject(self, reason: object) -> None:
        self._rejections += 1
        self.log.debug("Rejected. %s", reason)
        if math.log10(self._rejections).is_integer():
            self.log.info("%s The latest: %s", self._tally(), reason)

    def _tally(self) -> str:
        return f"Rejected {self._rejections} of {self._points} points as outside the domain."

    def close(self, *args: Any) -> None:
        if self._rejections:
            self.log.info("%s", self._tally())

    def _results(self, cosmology: Cosmology) -> list[Any]:
        vector, highest = as_vector(cosmology), self._emulator.k_range[1]
        refuse(self._domain.problems(p := Parameters(*vector.tolist())))
        refuse(range_problems("k_max", np.array(self._k_max), (0, highest * float(p.h)), " /Mpc"))
        if self._emulator.backend == "jax":
            results = self._compiled(vector)
            # Compiled, a refusal is only a NaN. NumPy then gives its cause.
            if all(np.isfinite(x[-1] if isinstance(x, tuple) else x).all() for x in results):
                return results
        return self._evaluate(self._on_numpy, vector)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        self._points += 1
        try:
            results = self._results(build_cosmology(self._in_our_names(values), self._on_numpy))
        except OutsideDomain as error:
            if self.stop_at_error:
                raise
            self._reject(error)
            return False
        except (TypeError, ValueError) as error:
            raise LoggedError(self.log, "%s", error) from None

        for name, result in zip(self._products, results, strict=True):
            is_grid = isinstance(result, tuple)
            state[name] = tuple(map(np.array, result)) if is_grid else np.array(result)[()]
        state["derived_extra"] = {name: float(state[name]) for name in _DERIVED if name in state}
        if want_derived:
            state["derived"] = {
                p: float(state[self.translate_param(p)]) for p in self.output_params
            }
        return True

    def get_param(self, name: str) -> float:
        known = self.current_state["derived_extra"] | self.current_state["params"]
        return known[name] if name in known else super().get_param(name)
