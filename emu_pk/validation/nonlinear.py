"""The non-linear spectra of the emulator and of CAMB, for a case whose sample names a model."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from emu_pk._arrays import Array, Range, within
from emu_pk.cosmology.parameters import NAMES
from emu_pk.reference import nonlinear_samples as samples
from emu_pk.reference.camb_nonlinear import SPECTRA, NonlinearRequest
from emu_pk.reference.differences import with_half
from emu_pk.validation.claims import Floor
from emu_pk.validation.subject import Subject, View
from emu_pk.validation.truth import Case


class Spectra(NamedTuple):
    k: Array
    z: tuple[float, ...]
    linear: Array  # by `z` and `k`
    nonlinear: Array

    @property
    def boost(self) -> Array:
        return self.nonlinear / self.linear

    def part(self, band: Range, z: tuple[float, ...]) -> Spectra:
        kept = np.ix_([self.z.index(each) for each in z], np.asarray(within(self.k, band)))
        return Spectra(self.k[kept[1][0]], z, self.linear[kept], self.nonlinear[kept])


def _options(model: str, log10T_AGN: Any) -> dict[str, Any]:
    return {"halofit": {"model": model}, "feedback": {"log10T_AGN": log10T_AGN}}.get(model, {})


def _request(case: Case, index: int = 0) -> NonlinearRequest:
    request = case.requests[index]
    assert isinstance(request, NonlinearRequest)
    return request


def of_camb(case: Case, request: NonlinearRequest | None = None) -> Spectra:
    solve = case.truth.load(request or _request(case))
    power = solve.power.astype(float)
    return Spectra(solve.k, tuple(solve.z.tolist()), power[0], power[SPECTRA.index(case.model)])


@lru_cache(maxsize=4096)
def _emulated(
    subject: Subject, model: str, request: NonlinearRequest, k: bytes, z: tuple[float, ...]
) -> Spectra:
    at, p = np.frombuffer(k), request.params
    nonlinear = subject.nonlinear(at, np.array(z), p, _options(model, request.log10T_AGN))
    return Spectra(at, z, subject.power("m", at, np.array(z), p), nonlinear)


class Converged(NamedTuple):
    """CAMB at the reference's precision, in a case of `nonlinear_samples.precision_pairs`."""

    case: Case


class HalfStep(NamedTuple):
    """CAMB, differenced with half the step."""

    case: Case


ONE_LEVEL_UP = Floor(Converged, samples.precision_pairs)
HALF_THE_STEP = Floor(HalfStep)


def side_by_side(
    emulator: View | Converged, case: Case, band: Range, z: tuple[float, ...]
) -> tuple[Spectra, Spectra]:
    """The emulator's and CAMB's, at CAMB's own wavenumbers in the band."""
    theirs = of_camb(case).part(band, z)
    if isinstance(emulator, Converged):
        return of_camb(case, _request(case, 1)).part(band, z), theirs
    return _emulated(emulator.subject, case.model, _request(case), theirs.k.tobytes(), z), theirs


def camb_slope(case: Case, half: bool = False) -> Array:
    """dln P_nl in the case's parameter, by `SLOPE_REDSHIFTS` and `SLOPE_K`."""
    request, stencil = _request(case), with_half(samples.stencil(case.varied))[half]
    return stencil.apply(
        lambda offset: np.log(of_camb(case, samples.moved(request, case.varied, offset)).nonlinear)
    )


@cache
def _jacobian(subject: Subject, model: str) -> Callable[[Array], Array]:
    def ln_power(x: Array) -> Array:
        k, z = samples.SLOPE_K, np.array(samples.SLOPE_REDSHIFTS)
        return jnp.log(subject.emulator.pk_nonlinear(k, z, x[:-1], **_options(model, x[-1])))

    return jax.jit(jax.jacfwd(ln_power))


def slope(emulator: View | HalfStep, case: Case) -> Array:
    """The same of the emulator: ours by autodiff, and another's by differences."""
    if isinstance(emulator, HalfStep):
        return camb_slope(case, half=True)
    subject, request, k = emulator.subject, _request(case), samples.SLOPE_K.tobytes()
    if subject.is_foreign:

        def ln_power(offset: float) -> Array:
            there = samples.moved(request, case.varied, offset)
            return np.log(_emulated(subject, case.model, there, k, samples.SLOPE_REDSHIFTS)[-1])

        return samples.stencil(case.varied).apply(ln_power)
    columns = _jacobian(subject, case.model)(
        np.array([*case.params[: len(NAMES)], request.log10T_AGN])
    )
    return np.asarray(columns, float)[..., (*NAMES, "log10T_AGN").index(case.varied)]
