"""A Cobaya theory to stand in for `classy` in linear work. Units are Cobaya's: Mpc, not Mpc/h."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import numpy as np
from cobaya.log import LoggedError
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.tools import Pool1D

from emu_pk import checks
from emu_pk.checks import OutsideDomain
from emu_pk.derived import RADIUS_RANGE
from emu_pk.distances import BACKGROUND_Z_RANGE
from emu_pk.domain import K_RANGE, WIDE, Z_RANGE, Range
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.class_names import from_class
from emu_pk.parameters import Array, Parameters

_SPEED_OF_LIGHT = 299792.458  # km/s
_FIELDS = {("delta_tot", "delta_tot"): "m", ("delta_nonu", "delta_nonu"): "cb"}
_NODES_PER_DECADE = 100
# In Mpc, a range must hold for every h.
_H_LOW, _H_HIGH = WIDE["h"]
_K_MAX_RANGE = (10 * K_RANGE[0], K_RANGE[1] * _H_LOW)
_RADIUS_RANGE = (RADIUS_RANGE[0] / _H_LOW, RADIUS_RANGE[1] / _H_HIGH)

Product = Callable[[PkEmulator, Array], Any]  # of the emulator and the parameter vector

_BY_REDSHIFT: dict[str, tuple[Callable[..., Array], Range]] = {
    "Hubble": (lambda emu, z, p: emu.hubble(z, p) / _SPEED_OF_LIGHT, BACKGROUND_Z_RANGE),
    "comoving_radial_distance": (PkEmulator.comoving_distance, BACKGROUND_Z_RANGE),
    "angular_diameter_distance": (PkEmulator.angular_diameter_distance, BACKGROUND_Z_RANGE),
    "sigma8_z": (PkEmulator.sigma8, Z_RANGE),
    "fsigma8": (PkEmulator.fsigma8, Z_RANGE),
}
_DERIVED: dict[str, Product] = {
    "h": lambda emu, p: Parameters.of(p).h,
    "H0": lambda emu, p: 100 * Parameters.of(p).h,
    "Omega_m": lambda emu, p: emu.Omega_m(0.0, p),
    "rs_drag": PkEmulator.r_drag,
    "sigma8": lambda emu, p: emu.sigma8(0.0, p),
    "sigma8_cb": lambda emu, p: emu.sigma8(0.0, p, field="cb"),
    "S8": PkEmulator.S8,
}


class _Pooled(NamedTuple):
    z_pool: Pool1D  # what `BoltzmannBase` looks redshifts up in


def _power_grid(
    z: Array, k_max: float, field: str, emu: PkEmulator, vector: Array
) -> tuple[Array, ...]:
    top = min(k_max / _H_LOW, K_RANGE[1])
    k = np.geomspace(K_RANGE[0], top, int(_NODES_PER_DECADE * np.log10(top / K_RANGE[0])))
    h = Parameters.of(vector).h
    return k * h, z, emu.pk(k, z, vector, field=field) / h**3


def _sigma_grid(
    z: Array, radii: Array, field: str, emu: PkEmulator, vector: Array
) -> tuple[Array, ...]:
    return z, radii, emu.sigma(radii, z, vector, field=field, h_units=False)


def _with_nodes_between(z: Array) -> Array:
    """As with `classy`, the grid runs from 0, and is fine enough to interpolate."""
    nodes = np.geomspace(1, 1 + max(z.max(), 1), 24) - 1
    return np.sort(np.append(z, nodes[np.abs(nodes[:, None] - z).min(axis=1) > 0.005]))


class EmuPk(BoltzmannBase):
    """Takes `classy`'s parameter names and `extra_args`, or this package's own."""

    weights: str | None = None
    extra_args: dict[str, Any] | None = None
    renames: ClassVar[dict[str, str]] = {
        "As": "A_s", "ns": "n_s", "omegabh2": "omega_b", "omegach2": "omega_cdm", "w": "w0_fld",
        "omegak": "Omega_k", "omegam": "Omega_m", "rdrag": "rs_drag",
    }  # fmt: skip

    def initialize(self) -> None:
        super().initialize()
        self._emulator = PkEmulator(self.weights)
        self._products: dict[Any, Product] = {}

    def get_can_provide_params(self) -> list[str]:
        return [*_DERIVED, *(name for name, ours in self.renames.items() if ours in _DERIVED)]

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        try:
            for key, request in self._must_provide.items():
                self._products[key if request else self.translate_param(key)] = self._product(
                    key, request
                )
        except ValueError as error:
            raise LoggedError(self.log, "%s", error) from None
        products = list(self._products.values())
        self._compute = jax.jit(lambda vector: [each(self._emulator, vector) for each in products])

    def _product(self, key: Any, request: Any) -> Product:
        if request is None and (name := self.translate_param(key)) in _DERIVED:
            return _DERIVED[name]
        if key in _BY_REDSHIFT:
            method, bounds = _BY_REDSHIFT[key]
            self.collectors[key] = _Pooled(pool := Pool1D(request["z"]))
            checks.refuse(checks.range_problems("z", pool.values, bounds))
            return lambda emu, vector: method(emu, pool.values, vector)
        if not isinstance(key, tuple) or key[-2:] not in _FIELDS:
            raise ValueError(f"emu_pk cannot provide {key}.")
        z, field = np.array(request["z"], dtype=float), _FIELDS[key[-2:]]
        checks.refuse(checks.range_problems("z", z, Z_RANGE))
        if key[0] == "sigma_R":
            radii = np.array(request["R"], dtype=float)
            checks.refuse(checks.range_problems("R", radii, _RADIUS_RANGE, " Mpc"))
            return partial(_sigma_grid, z, radii, field)
        if request["nonlinear"]:
            raise ValueError(
                "emu_pk gives only the linear spectrum. Cobaya's default is the non-linear one, "
                "so ask with `nonlinear: False`."
            )
        checks.refuse(
            checks.range_problems("k_max", np.array(request["k_max"]), _K_MAX_RANGE, " /Mpc")
        )
        return partial(_power_grid, _with_nodes_between(z), request["k_max"], field)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        inputs = {self.translate_param(name): value for name, value in values.items()}
        try:
            vector = from_class((self.extra_args or {}) | inputs).to_vector()
            checks.refuse(checks.parameter_problems(Parameters(*vector.tolist())))
        except OutsideDomain as error:
            if self.stop_at_error:
                raise
            self.log.debug("Rejected. %s", error)
            return False
        except (TypeError, ValueError) as error:
            raise LoggedError(self.log, "%s", error) from None

        results = jax.tree.map(lambda x: np.array(x, dtype=float)[()], self._compute(vector))
        state.update(zip(self._products, results, strict=True))
        state["derived_extra"] = {name: float(state[name]) for name in _DERIVED if name in state}
        if want_derived:
            state["derived"] = {
                p: float(state[self.translate_param(p)]) for p in self.output_params
            }
        return True

    def get_param(self, name: str) -> float:
        known = self.current_state["derived_extra"] | self.current_state["params"]
        return known[name] if name in known else super().get_param(name)
