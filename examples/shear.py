"""Five-bin cosmic shear in a flat universe, with intrinsic alignments and baryon feedback."""

import jax.numpy as jnp
import numpy as np
from numpy.polynomial import legendre

CENTRES, WIDTH, Z_MAX = np.array([[0.3], [0.5], [0.75], [1.0], [1.4]]), 0.12, 3.0
LIGHT = 299792.458  # km/s
ALIGNMENT = 5e-14 * 2.775366e11  # C_1 times the critical density (Bridle & King 2007)

# Gauss's rule in sqrt(z), and the matrix that integrates from each of its nodes to the last.
nodes, weights = legendre.leggauss(NODES := 96)
Z, SLOPE = Z_MAX * ((1 + nodes) / 2) ** 2, Z_MAX * (1 + nodes) / 2
series = legendre.legint(np.linalg.inv(legendre.legvander(nodes, NODES - 1)), lbnd=1)
BEYOND, DZ = -legendre.legval(nodes, series) * SLOPE[:, None], weights * SLOPE
SOURCES = Z**2 * np.exp(-(((Z - CENTRES) / (WIDTH * (1 + CENTRES))) ** 2) / 2)
SOURCES /= (SOURCES @ DZ)[:, None]


def shear(emu, ell, cosmo, log10T_AGN, A_IA, eta_IA):
    """C_ell by bin, bin and multipole, in Limber's approximation."""
    chi, rate = emu.comoving_distance(Z, cosmo), emu.hubble(Z, cosmo) / LIGHT
    matter, today = emu.Omega_m(0.0, cosmo), 100 * cosmo.h / LIGHT
    behind = SOURCES @ BEYOND - chi[None] * ((SOURCES / chi[None]) @ BEYOND)
    lensing = 1.5 * matter * today**2 * (1 + Z) * chi
    strength = A_IA * ((1 + Z) / 1.62) ** eta_IA / emu.growth_factor(0.1, Z, cosmo)
    kernel = lensing[None] * behind - (ALIGNMENT * matter * strength * rate)[None] * SOURCES

    # The nearest nodes, which hold no signal, would ask for wavenumbers past any model.
    k = jnp.minimum((ell[None] + 0.5) / chi[:, None], 1e4)
    power = emu.pk_nonlinear(
        k, Z[:, None], cosmo, log10T_AGN=log10T_AGN, paired=True, h_units=False, extrapolate=True
    )
    spin = (ell - 1) * ell * (ell + 1) * (ell + 2) / (ell + 0.5) ** 4
    return jnp.einsum(
        "iz,jz,zl->ijl", kernel, kernel * (DZ / rate / chi**2)[None], power * spin[None]
    )
