"""Derived quantities of core cosmologies: each one's largest error over its scales and redshifts.

Those of the spectrum are compared with converged integrals over a densely solved one, and those of
the background with the installed CLASS.
"""

from functools import cache

import numpy as np

from emu_pk.cosmology.constants import SPEED_OF_LIGHT
from emu_pk.reference import samples
from emu_pk.reference.thermal import thermal_history
from emu_pk.validation.claims import claim
from emu_pk.validation.integrals import bessel, per_ln_a, top_hat_squared_slope

REPORT_ORDER = 3
Z = np.array([0.0, 0.5, 1.0, 2.0, 5.0])
BACKGROUND_Z = np.array([0.01, 0.5, 1.0, 2.0, 5.0, 1100.0])
RADII = np.geomspace(0.05, 100, 12)
SEPARATIONS = np.array([1.0, 3, 10, 30, 60, 80, 90, 100, 110, 120, 150, 200])


def quantity(name, fields=("m", "cb")):
    return claim(
        title="Derived quantities", metric="quantity", samples={name: samples.dense},
        fields=fields, backends=("jax", "numpy"),
    )  # fmt: skip


def against(ours, theirs):
    """`theirs` is a function of the redshift."""
    return abs(ours / np.array([theirs(z) for z in Z]) - 1).max()


@cache
def background(p):
    with thermal_history(p) as cosmo:
        return {
            "H": cosmo.Hubble(BACKGROUND_Z) * SPEED_OF_LIGHT,
            "chi": cosmo.comoving_distance(BACKGROUND_Z),
            "D_A": cosmo.angular_distance(BACKGROUND_Z),
            "Omega_m": cosmo.Om_m(Z),
            "r_drag": cosmo.rs_drag,
        }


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


@quantity("hubble", fields=[None])
def test_hubble(emulator, solve):
    """At six redshifts from 0.01 to 1100.

    Limits: far under any BAO measurement's error.
    """
    return abs(
        emulator.hubble(BACKGROUND_Z, solve.params) / background(solve.params)["H"] - 1
    ).max()


@quantity("comoving_distance", fields=[None])
def test_comoving_distance(emulator, solve):
    """Likewise.

    Limits: as for H.
    """
    ours = emulator.comoving_distance(BACKGROUND_Z, solve.params)
    return abs(ours / background(solve.params)["chi"] - 1).max()


@quantity("angular_diameter_distance", fields=[None])
def test_angular_diameter_distance(emulator, solve):
    """Likewise.

    Limits: as for H.
    """
    ours = emulator.angular_diameter_distance(BACKGROUND_Z, solve.params)
    return abs(ours / background(solve.params)["D_A"] - 1).max()


@quantity("Omega_m", fields=[None])
def test_matter_fraction(emulator, solve):
    """For z up to 5, with the massive neutrinos as CLASS counts them.

    Limits: as for H.
    """
    return abs(emulator.Omega_m(Z, solve.params) / background(solve.params)["Omega_m"] - 1).max()


@quantity("r_drag", fields=[None])
def test_r_drag(emulator, solve):
    """The sound horizon at the drag epoch.

    Limits: as for H.
    """
    return abs(emulator.r_drag(solve.params) / background(solve.params)["r_drag"] - 1)
