"""A NUTS fit to a mock spectrum. The prior on sum_mnu touches the domain's edge at 0."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from matplotlib.figure import Figure
from numpyro.infer import MCMC, NUTS

from emu_pk import PLANCK_2018, PkEmulator

K, Z, NOISE = np.geomspace(0.005, 0.5, 40), np.array([0.0, 1.0]), 0.01
PRIORS = {"omega_cdm": (0.08, 0.16), "sigma8": (0.6, 1.0), "sum_mnu": (0.0, 0.6)}
TRUTH = {"omega_cdm": 0.12, "sigma8": 0.82, "sum_mnu": 0.02}

emu = PkEmulator()


def spectrum(sigma8, **others):
    return emu.pk(K, Z, emu.with_sigma8(sigma8, PLANCK_2018.replace(**others)))


data = np.log(spectrum(**TRUTH)) + np.random.default_rng(1).normal(0, NOISE, (len(Z), len(K)))


def model():
    drawn = {name: numpyro.sample(name, dist.Uniform(*ends)) for name, ends in PRIORS.items()}
    theory = jnp.log(spectrum(**drawn))
    numpyro.sample("ln_power", dist.Normal(theory, NOISE), obs=data)


kernel = NUTS(model, dense_mass=True, target_accept_prob=0.99)
mcmc = MCMC(kernel, num_warmup=1000, num_samples=2000, progress_bar=False)
mcmc.run(jax.random.key(0))
mcmc.print_summary()
samples = mcmc.get_samples()

figure = Figure(figsize=(8, 2.6), layout="constrained")
for axes, name in zip(figure.subplots(1, 3), PRIORS, strict=True):
    axes.hist(samples[name], bins=30)
    axes.axvline(TRUTH[name], color="k")
    axes.set(xlabel=name, yticks=[])
    axes.locator_params(axis="x", nbins=4)
figure.savefig(sys.argv[1] if sys.argv[1:] else "nuts_fit.png")
