"""The non-linear spectrum against CAMB 2.1.0, whose models it follows.

A sample such as `core_in_feedback` names a region or a parameter, and then the model: HMcode-2020
without feedback, HMcode-2020 with it, or halofit. Wavenumbers are in h/Mpc.
"""

import runpy
from functools import cache, partial

import jax
import numpy as np

from emu_pk import Cosmology
from emu_pk.reference import nonlinear_samples as samples
from emu_pk.reference import shear
from emu_pk.reference.camb_nonlinear import VERSIONS
from emu_pk.reference.folders import EXAMPLES
from emu_pk.reference.nonlinear_samples import DAWN, EARLY, LATE, MAIN, SLOPE_K, SMALL
from emu_pk.validation.claims import claim
from emu_pk.validation.metrics import largest, median
from emu_pk.validation.nonlinear import HALF_THE_STEP, ONE_LEVEL_UP, camb_slope, side_by_side, slope
from emu_pk.validation.subject import NotCovered

REPORT_ORDER = 5
NONLINEAR = {"title": "The non-linear spectrum", "backends": ("jax", "numpy")}


def in_each_model(sample, *names, models=VERSIONS):
    return {f"{name}_in_{model}": sample(name) for name in names for model in models}


def boost_departure(emulator, solve, band, z):
    ours, theirs = side_by_side(emulator, solve, band, z)
    return largest(ours.boost / theirs.boost - 1, ours.k, z)


@claim(samples=in_each_model(samples.spectra, "survey", "core", "lensing", "extended", "broad",
       "extreme"), floor=ONE_LEVEL_UP, **NONLINEAR)  # fmt: skip
def test_boost(emulator, solve):
    """The largest departure of P_nl / P_lin from CAMB's, over k from 0.01 to 10 h/Mpc and z to 3.
    Survey has `ln10A_s` from 2.8 to 3.3. Extreme is core, with amplitudes, tilts and runnings out
    to the bounds of what is accepted. These figures are against the models, and HMcode is itself
    about 2.5 % from simulations.

    Limits: near the scatter that CAMB's own tables leave in its boost.
    """
    return boost_departure(emulator, solve, MAIN, LATE)


@claim(samples=in_each_model(samples.spectra, "survey"), **NONLINEAR)
def test_nonlinear_tail(emulator, solve):
    """That of P_nl itself, from 10 to 100 h/Mpc, where CLASS's gas is heated and CAMB's is not.

    Limits: far under what baryons leave uncertain there.
    """
    ours, theirs = side_by_side(emulator, solve, SMALL, LATE)
    return largest(ours.nonlinear / theirs.nonlinear - 1, ours.k, LATE)


@claim(samples=in_each_model(samples.spectra, "survey"), **NONLINEAR)
def test_early_boost(emulator, solve):
    """That of the boost for z from 3 to 10, where halofit comes to find no non-linear scale.

    Limits: like the boost's.
    """
    return boost_departure(emulator, solve, MAIN, EARLY)


@claim(samples=in_each_model(samples.spectra, "survey"), **NONLINEAR)
def test_dawn_boost(emulator, solve):
    """The same at z = 15, 30 and 80, and up to 100 h/Mpc, where only the rarest peaks collapse.

    Limits: what the weights achieve.
    """
    return boost_departure(emulator, solve, (MAIN[0], SMALL[1]), DAWN)


IN_PARAMETERS = in_each_model(samples.slopes, *list(samples.SLOPE_STEPS)[:-1])
IN_PARAMETERS |= in_each_model(samples.slopes, "log10T_AGN", models=["feedback"])


@claim(title="Non-linear derivatives", samples=IN_PARAMETERS, statistics=["median"],
       floor=HALF_THE_STEP)  # fmt: skip
def test_nonlinear_derivative(emulator, solve):
    """The fractional error in dln P_nl against differences of CAMB, for survey cosmologies: its
    median over twelve wavenumbers from 0.01 to 10 h/Mpc, and z = 0, 1 and 3.

    Limits: the project's target, or what the weights achieve if that is less.
    """
    ours, theirs = slope(emulator, solve), camb_slope(solve)
    departure = (ours - theirs) / np.maximum(abs(theirs), 1e-30)
    return median(departure.ravel(), np.tile(SLOPE_K, len(departure)))


@cache
def example(subject):
    limber = runpy.run_path(str(EXAMPLES / "shear.py"))["shear"]
    limber = partial(limber, subject.emulator, np.array(shear.ELL), **shear.ALIGNMENT)
    return jax.jit(limber)


@claim(title="Cosmic shear", samples={"five_bins": shear.sample}, statistics=["max"])
def test_shear(emulator, solve):
    """The largest departure of the example's C_ell from that of CCL on CAMB, over all pairs of bins
    and multipoles from 20 to 3,000, for cosmologies of the lensing prior. A cross-spectrum, which
    alignments can make zero, is measured against the geometric mean of its two bins' own.

    Limits: the project's target.
    """
    if emulator.subject.is_foreign:
        raise NotCovered("the example is written for emu_pk")
    request = solve.requests[0]
    ours = example(emulator.subject)(Cosmology(**solve.params.given), request.log10T_AGN)
    theirs = solve.truth.load(request).power
    own = np.sqrt(np.einsum("iil->il", theirs))
    return abs((np.asarray(ours) - theirs) / (own[:, None] * own)).max()
