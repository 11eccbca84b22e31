"""A Cobaya theory that stands in for `camb` or `classy`. Units are Cobaya's: Mpc, not Mpc/h."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, ClassVar, NamedTuple

import numpy as np
from cobaya.log import LoggedError
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.tools import Pool1D, Pool2D

import emu_pk
from emu_pk._arrays import Array, Real
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN, BackgroundDomain
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.names import OTHERS, spellings, unknown_choice
from emu_pk.emulator import PkEmulator
from emu_pk.interfaces.codes import camb, classy, requests
from emu_pk.interfaces.codes.choosing import CODES, choose_code, read_by
from emu_pk.interfaces.codes.code import Code, slot_of
from emu_pk.interfaces.codes.outputs import BY_REDSHIFT, DERIVED, Point
from emu_pk.interfaces.codes.steps import Rejections, Steps, admitted
from emu_pk.interfaces.priors import shares_cut_off

_MAX_SHARE_CUT_OFF = 0.05
_PRIOR_DRAWS = 4000  # which measure that share to 0.003
_H = ("h",)  # a key that no request has


class _Pooled(NamedTuple):
    z_pool: Pool1D | Pool2D  # what `BoltzmannBase` looks redshifts up in


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        problems += [line for line in str(error).splitlines() if line not in problems]


class EmuPk(BoltzmannBase):
    """Takes the parameters and `extra_args` of `camb` or `classy`, or this package's own names."""

    stands_in_for: str | None = None
    weights: str | None = None
    backend: str = "jax"
    outside_domain: str = "error"
    extra_args: dict[str, Any] | None = None
    # The other options of those two theories.
    path: Any = None
    ignore_obsolete: bool = False
    external_primordial_pk: bool = False
    use_non_linear_ratio: bool = False
    renames: ClassVar[dict[str, str]] = classy.COBAYA_RENAMES

    def initialize(self) -> None:
        super().initialize()
        self._spectrum_domain = PkEmulator(self.weights, self.backend).domain
        self._rejections = Rejections(self.log.info)
        self._said: set[str] = set()

    def get_version(self) -> str:
        return emu_pk.__version__

    def get_can_support_params(self) -> list[str]:
        """Cobaya would give one that a likelihood also requires to that likelihood alone."""
        others = (each.spellings.split() for each in OTHERS.values() if not each.follows_from)
        spelt = [*spellings(), *(name for names in others for name in names), "w0wa"]
        return [*classy.PHYSICS, *camb.PHYSICS, "yhe", *spelt]

    def get_can_provide_params(self) -> list[str]:
        return [name for name in DERIVED if name not in BY_REDSHIFT]

    def get_can_provide(self) -> list[str]:
        """So that what it lacks is refused with all else, and not by Cobaya alone."""
        return list(requests.LACKING)

    def must_provide(self, **requirements: Any) -> None:
        self.requested().update(dict.fromkeys(requirements.keys() & requests.LACKING))
        others = {name: x for name, x in requirements.items() if name not in requests.LACKING}
        super().must_provide(**deepcopy(others))  # which takes them apart

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        problems = self._option_problems()
        with _noting(problems):
            self._choose_inputs(provider.model)
            self._plan(provider.model, problems)
        if problems:
            listed = "".join(f"\n{'' if x[0] == ' ' else '- '}{x}" for x in problems)
            raise LoggedError(self.log, "This input needs these edits:%s", listed)
        self._steps = Steps(self._evaluate, self.weights, self.backend)

    def _option_problems(self) -> list[str]:
        choices = {"outside_domain": ("error", "reject"), "stands_in_for": (*CODES, None)}
        return [
            unknown_choice(getattr(self, name), filter(None, valid), name)
            for name, valid in choices.items()
            if getattr(self, name) not in valid
        ] + [
            f"Remove {name}, which is not supported."
            for name in ("external_primordial_pk", "use_non_linear_ratio")
            if getattr(self, name)
        ]

    def _choose_inputs(self, model: Any) -> None:
        sources, settings = model.parameterization.input_dependencies, self.extra_args or {}
        self._code: Code = CODES.get(self.stands_in_for or "") or choose_code(
            self.input_params, settings, sources
        )
        names = [
            name
            for name in read_by(self._code, self.input_params, sources)
            if self._code.knows(name) or name not in model.prior.external_dependence
        ]
        constants = model.parameterization.constant_params()
        self._fixed = settings | {name: constants[name] for name in names if name in constants}
        self._varying = [name for name in names if name not in constants]

    def _say(self, remark: str | None, log: Callable[..., None]) -> None:
        if remark and remark not in self._said:
            self._said.add(remark)
            log("%s", remark)

    def _pooled(self) -> dict[Any, Any]:
        requested = dict.fromkeys(self.output_params) | self.requested()
        for key, request in requested.items():
            if request and (key in BY_REDSHIFT or key == requests.PAIRED_DISTANCE):
                pool = Pool1D(request["z"]) if "z" in request else Pool2D(request["z_pairs"])
                self.collectors[key], requested[key] = _Pooled(pool), {"z": pool.values}
        return requested

    def _plan(self, model: Any, problems: list[str]) -> None:
        requested, code, self._products = self._pooled(), self._code, {}
        for key in requested:
            with _noting(problems):
                self._products[key] = requests.product(key, requested, code, self._spectrum_domain)
        draws, weights = self._prior_draws(model)
        inputs = self._fixed | draws
        # A run that needs no spectrum, as with BAO alone, has the background's larger domain.
        has_spectrum = any(map(requests.needs_spectrum, [*requested, *inputs]))
        self._domain: Domain | BackgroundDomain = (
            self._spectrum_domain if has_spectrum else BACKGROUND_DOMAIN
        )
        if has_spectrum and "ln10A_s" not in map(slot_of, inputs):
            problems.append("Give the amplitude, as A_s, As or sigma8: a spectrum is asked for.")
        nonlinear = None
        if any(map(requests.is_nonlinear, requested)):
            with _noting(problems):
                nonlinear, remark = code.nonlinear(inputs)
                self._say(remark, self.mpi_warning)
        if has_spectrum and code is camb.CAMB and camb.has_fluid(inputs):
            self._say(camb.FLUID_REMARK, self.mpi_warning)
        if idle := ", ".join(filter(code.is_idle, inputs)):
            self._say(f"These do nothing here, since no solver runs: {idle}.", self.mpi_info)
        with np.errstate(all="ignore"):
            cut = shares_cut_off(self._domain, code.read(inputs), weights, nonlinear)
        self._check_prior(model, *cut)

    def _prior_draws(self, model: Any) -> tuple[dict[str, Array], Array]:
        """Seeded, so that every chain, and every run, comes to the same verdict."""
        prior, rng = model.prior, np.random.default_rng(0)
        points = prior.sample(_PRIOR_DRAWS, True, rng) if prior.d() else np.empty((1, 0))
        rows, ln_weights = [], []
        for point in points:
            values = model.parameterization.to_input(point)
            rows.append([values[name] for name in self._varying])
            ln_weights.append(sum(prior.logps_external(values)))
        columns = dict(zip(self._varying, np.array(rows, dtype=float).T, strict=True))
        return columns, np.exp(np.nan_to_num(np.subtract(ln_weights, max(ln_weights)), nan=-np.inf))

    def _check_prior(self, model: Any, share: float, causes: Mapping[str, float]) -> None:
        """A posterior that ends at the domain's wall looks like a measurement."""
        if share > _MAX_SHARE_CUT_OFF and self.outside_domain != "reject":
            sources = model.parameterization.input_dependencies
            ours = {each for name in self._varying for each in (name, *sources.get(name, ()))}
            varied = [name for name in model.parameterization.sampled_params() if name in ours]
            listed = "".join(f"\n    {part:.1%} by {cause}" for cause, part in causes.items())
            raise ValueError(
                f"{share:.1%} of the prior on {', '.join(varied) or 'no parameter'} is physical, "
                f"but outside the emulator's domain:{listed}\n  The domain's wall would act as a "
                "prior. Narrow yours, or set `outside_domain: reject` for this theory."
            )

    def _evaluate(self, emulator: PkEmulator, varying: Mapping[str, Real]) -> dict[Any, Real]:
        inputs = {**self._fixed, **varying}
        p = admitted(self._code.read(inputs), emulator, self._domain)
        at = Point(emulator, p, self._code, inputs)
        return {_H: p.h} | {key: each.compute(at) for key, each in self._products.items()}

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        self._rejections.points += 1
        try:
            results = self._steps({name: values[name] for name in self._varying})
        except OutsideDomain as error:
            if self.stop_at_error:
                raise
            self.log.debug("Rejected. %s", error)
            self._rejections.add(error)
            return False
        except (TypeError, ValueError) as error:
            raise LoggedError(self.log, "%s", error) from None
        h = results[_H].item()
        found = {key: each.finish(results[key], h) for key, each in self._products.items()}
        state |= found
        state["derived_extra"] = {key: x for key, x in found.items() if isinstance(x, float)}
        if want_derived:
            state["derived"] = {name: found[name] for name in self.output_params}
        return True

    def get_param(self, name: str) -> float:
        known = self.current_state["derived_extra"] | self.current_state["params"]
        return known[name] if name in known else super().get_param(name)

    def close(self, *args: Any) -> None:
        self._rejections.tally()
