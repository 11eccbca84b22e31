"""Integrals over the spectrum: each one's largest error over its scales and redshifts.

They are compared with converged integrals over a densely solved spectrum, in core unless the
sample's name says otherwise.
"""

import numpy as np

from emu_pk.reference import samples
from emu_pk.reference.thermal import background
from emu_pk.validation.claims import claim
from emu_pk.validation.integrals import bessel, per_ln_a, top_hat_squared_slope

REPORT_ORDER = 3
Z = np.array([0.0, 0.5, 1.0, 2.0, 5.0])
RADII = np.geomspace(0.05, 100, 12)
SEPARATIONS = np.array([1.0, 3, 10, 30, 60, 80, 90, 100, 110, 120, 150, 200])


def quantity(name):
    elsewhere = {
        f"{name}_in_{r}": samples.dense(f"{r}_quantities") for r in ("extended", "lensing")
    }
    return claim(
        title="Derived quantities", metric="quantity", fields=("m", "cb"),
        backends=("jax", "numpy"), samples={name: samples.dense("quantities"), **elsewhere},
    )  # fmt: skip


def against(ours, theirs):
    """`theirs` is a function of the redshift."""
    return abs(ours / np.array([theirs(z) for z in Z]) - 1).max()


@quantity("sigma")
def test_sigma(emulator, solve):
    """At twelve radii from 0.05 to 100 Mpc/h, and z = 0, 0.5, 1, 2 and 5.

    Limits: half the spectrum's, since sigma is its square root.
    """
    return against(
        emulator.sigma(RADII, Z, solve.params), lambda z: solve.integrals.sigma(RADII, z)
    )


@quantity("sigma_slope")
def test_sigma_slope(emulator, solve):
    """d ln sigma / d ln R, likewise.

    Limits: near sigma's, since a mass function is proportional to it.
    """

    def slope(z):
        variance = solve.integrals.sigma(RADII, z) ** 2
        return solve.integrals.of(top_hat_squared_slope, RADII, z) / variance / 2

    return against(emulator.sigma_slope(RADII, Z, solve.params), slope)


@quantity("sigma8")
def test_sigma8(emulator, solve):
    """At the same redshifts.

    Limits: as for sigma.
    """
    return against(emulator.sigma8(Z, solve.params), lambda z: solve.integrals.sigma(8.0, z))


@quantity("S8")
def test_s8(emulator, solve):
    """sigma8 sqrt(Omega_m / 0.3) today.

    Limits: as for sigma.
    """
    theirs = solve.integrals.sigma(8.0, 0.0) * (background(solve.params)["Omega_m"][0] / 0.3) ** 0.5
    return abs(emulator.S8(solve.params) / theirs - 1)


@quantity("fsigma8")
def test_fsigma8(emulator, solve):
    """d sigma8 / d ln a.

    Limits: those of a slope in z, which is one-sided at the ends.
    """

    def rate(z):
        return per_ln_a(lambda z: solve.integrals.sigma(8.0, z), z)

    return against(emulator.fsigma8(Z, solve.params), rate)


@quantity("growth_factor")
def test_growth_factor(emulator, solve):
    """sqrt(P(k, z) / P(k, 0)), for k from 1e-3 to 10 h/Mpc.

    Limits: under the spectrum's, since the shape cancels.
    """
    k, ln_pk = solve.between(1e-3, 10), solve.integrals.ln_pk
    ours = emulator.growth_factor(k, Z, solve.params)
    return against(ours, lambda z: np.exp((ln_pk(k, z) - ln_pk(k, 0)) / 2))


@quantity("growth_rate")
def test_growth_rate(emulator, solve):
    """Its d ln / d ln a.

    Limits: those of a slope in z, here at its worst k.
    """
    k, ln_pk = solve.between(1e-3, 10), solve.integrals.ln_pk
    ours = emulator.growth_rate(k, Z, solve.params)
    return against(ours, lambda z: per_ln_a(lambda z: ln_pk(k, z), z) / 2)


@quantity("correlation")
def test_correlation(emulator, solve):
    """r^2 xi from 1 to 200 Mpc/h. It crosses zero, so the error is relative to its peak.

    Limits: the spectrum's.
    """
    ours = emulator.correlation(SEPARATIONS, Z, solve.params) * SEPARATIONS**2
    theirs = np.array([solve.integrals.of(bessel, SEPARATIONS, z) for z in Z]) * SEPARATIONS**2
    return (abs(ours - theirs) / abs(theirs).max(axis=1, keepdims=True)).max()
