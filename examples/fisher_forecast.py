"""A Fisher forecast for a galaxy survey, with derivatives by autodiff."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from emu_pk import PLANCK_2018, PkEmulator

NAMES = ["omega_b", "omega_cdm", "h", "n_s", "ln10A_s", "sum_mnu", "w0", "wa"]
K = np.linspace(0.012, 0.244, 30)  # bin centres, h/Mpc
Z = np.array([0.6, 1.0, 1.4, 1.8])
BIAS = np.sqrt(1 + Z)
VOLUME, DENSITY = 8e9, 1e-3  # of each redshift bin, in Mpc/h
BBN_PRIOR, BIAS_PRIOR, BAO_ERROR = 4e-4, 0.02, 0.006

emu = PkEmulator()


def observables(theta):
    """Of the cosmological parameters, then ln(bias) in each redshift bin."""
    cosmo = PLANCK_2018.replace(**dict(zip(NAMES, theta[:8], strict=True)))
    ln_power = 2 * theta[8:, None] + jnp.log(emu.pk_cb(K, Z, cosmo))
    across, along = emu.transverse_distance(Z, cosmo), 1 / emu.hubble(Z, cosmo)
    return jnp.append(ln_power, jnp.log(jnp.append(across, along) / emu.r_drag(cosmo)))


fiducial = np.append(PLANCK_2018.to_vector()[:8], np.log(BIAS))
power = BIAS[:, None] ** 2 * np.array(emu.pk_cb(K, Z, PLANCK_2018))
modes = VOLUME * K**2 * (K[1] - K[0]) / (4 * np.pi**2) / (1 + 1 / (DENSITY * power)) ** 2
weights = np.append(modes, np.full(2 * len(Z), BAO_ERROR**-2))
priors = np.array([BBN_PRIOR, *[np.inf] * 7, *[BIAS_PRIOR] * len(Z)])
derivatives = np.array(jax.jit(jax.jacfwd(observables))(fiducial), dtype=float)
fisher = derivatives.T @ (weights[:, None] * derivatives) + np.diag(priors**-2)
covariance = np.linalg.inv(fisher)
errors = np.sqrt(np.diag(covariance))[:8]
for name, error in zip(NAMES, errors, strict=True):
    print(f"sigma({name}) = {error:.3g}")

figure = Figure(figsize=(8, 3.4), layout="constrained")
for axes, pair in zip(figure.subplots(1, 2), ([6, 7], [1, 2]), strict=True):
    variances, directions = np.linalg.eigh(covariance[np.ix_(pair, pair)])
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    for chi2 in (6.18, 2.30):  # 95 % and 68 %
        axes.add_patch(
            Ellipse(fiducial[pair], *2 * np.sqrt(chi2 * variances), angle=angle, alpha=0.4)
        )
    axes.plot(*fiducial[pair], "k+")
    axes.set(xlabel=NAMES[pair[0]], ylabel=NAMES[pair[1]])
figure.savefig(sys.argv[1] if sys.argv[1:] else "fisher_forecast.png")
