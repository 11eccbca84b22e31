"""A Fisher forecast for the survey of shear.py, and a NUTS fit over the DES Y3 prior."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from matplotlib.figure import Figure
from numpyro.infer import MCMC, NUTS, init_to_value
from shear import shear

from emu_pk import PkEmulator, make_cosmology

SKY, DENSITY, ELLIPTICITY = 0.1, 1.5 * (10800 / np.pi) ** 2, 0.27  # 1.5 a bin and square arcminute
EDGES = np.geomspace(20, 3000, 13)
ELL, PAIRS = np.sqrt(EDGES[1:] * EDGES[:-1]), np.triu_indices(5)
PRIORS = {
    "Omega_m": (0.1, 0.9), "A_s": (0.5e-9, 5e-9), "Omega_b": (0.03, 0.07), "h": (0.55, 0.91),
    "n_s": (0.87, 1.07), "sum_mnu": (0.06, 0.6), "log10T_AGN": (7.3, 8.3), "A_IA": (-5, 5),
    "eta_IA": (-5, 5),
}  # fmt: skip
TRUTH = dict(zip(PRIORS, [0.31, 2.1e-9, 0.048, 0.69, 0.97, 0.2, 7.8, 0.8, 1.0], strict=True))
LOW, HIGH = np.array(list(PRIORS.values())).T
DRAWS = int(sys.argv[2]) if sys.argv[2:] else 240

emu = PkEmulator()


def theory(unit):
    """Of the parameters as shares of their priors. It also gives Omega_m and S8."""
    named = dict(zip(PRIORS, LOW + (HIGH - LOW) * unit, strict=True))
    nuisance = [named.pop(name) for name in ("log10T_AGN", "A_IA", "eta_IA")]
    cosmo = make_cosmology(**named)
    return shear(emu, ELL, cosmo, *nuisance), jnp.stack([named["Omega_m"], emu.S8(cosmo)])


start = (np.array(list(TRUTH.values())) - LOW) / (HIGH - LOW)
(data, truth), (slopes, derived_slopes) = jax.device_get(
    jax.jit(lambda unit: (theory(unit), jax.jacfwd(theory)(unit)))(start)
)

# The Gaussian covariance of each band, as the matrix that makes its residuals unit normal ones.
observed = np.moveaxis(data.astype(float), -1, 0) + ELLIPTICITY**2 / DENSITY * np.eye(5)
i, j = (index[:, None] for index in PAIRS)
covariance = observed[:, i, i.T] * observed[:, j, j.T] + observed[:, i, j.T] * observed[:, j, i.T]
whitening = np.linalg.inv(np.linalg.cholesky(covariance / (SKY * np.diff(EDGES**2))[:, None, None]))


def whitened(spectra):
    return jnp.einsum("lpq,ql...->lp...", whitening, spectra[PAIRS])


design = np.asarray(whitened(slopes), float).reshape(-1, len(PRIORS))
spread = np.linalg.inv(design.T @ design + 12 * np.eye(len(PRIORS)))  # with the priors' variance
forecast = derived_slopes @ spread @ derived_slopes.T
print("Fisher errors on Omega_m and S8:", np.sqrt(np.diag(forecast)).round(4))


def model():
    unit = numpyro.sample("unit", dist.Uniform(0, 1).expand([len(PRIORS)]).to_event())
    spectra, derived = theory(unit)
    numpyro.deterministic("derived", derived)
    # Where the prior leaves the domain, this is NaN, and NUTS turns back.
    numpyro.factor("shear", -jnp.sum(whitened(spectra - data) ** 2) / 2)


# NUTS works in the logit of each share. The forecast saves it from learning the posterior's shape.
stretch = 1 / (start * (1 - start))
kernel = NUTS(
    model, init_strategy=init_to_value(values={"unit": start}), dense_mass=True,
    inverse_mass_matrix=jnp.asarray(spread * np.outer(stretch, stretch)), adapt_mass_matrix=False,
    max_tree_depth=7,
)  # fmt: skip
mcmc = MCMC(kernel, num_warmup=DRAWS // 4, num_samples=DRAWS, progress_bar=False)
mcmc.run(jax.random.key(0))
samples = np.asarray(mcmc.get_samples()["derived"])
print("Input:", truth.round(4), "NUTS:", samples.mean(0).round(4), "+-", samples.std(0).round(4))

figure = Figure(figsize=(4.5, 3.5), layout="constrained")
axes, angle = figure.subplots(), np.linspace(0, 2 * np.pi, 100)
axes.plot(*samples.T, ".", markersize=3, label="NUTS")
circle = 2.45 * np.stack([np.cos(angle), np.sin(angle)])
axes.plot(*(truth[:, None] + np.linalg.cholesky(forecast) @ circle), label="Fisher, 95 %")
axes.plot(*truth, "k+", markersize=12, label="input")
axes.set(xlabel="Omega_m", ylabel="S8")
axes.legend()
figure.savefig(sys.argv[1] if sys.argv[1:] else "shear_fit.png")
