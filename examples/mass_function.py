"""The Sheth & Tormen (1999) halo mass function, from cold matter's sigma(R) and its slope."""

import sys

import numpy as np
from matplotlib.figure import Figure

from emu_pk import PLANCK_2018, PkEmulator

MASS = np.geomspace(1e8, 3e15, 80)  # solar masses / h
Z = np.array([0.0, 1.0, 3.0, 5.0])

emu, cosmo = PkEmulator(), PLANCK_2018
density = 2.775e11 * (cosmo.omega_b + cosmo.omega_cdm) / cosmo.h**2
radius = (3 * MASS / (4 * np.pi * density)) ** (1 / 3)
sigma = np.array(emu.sigma(radius, Z, cosmo, field="cb"), dtype=float)
slope = np.array(emu.sigma_slope(radius, Z, cosmo, field="cb"), dtype=float)

peak = 0.707 * (1.686 / sigma) ** 2
multiplicity = 0.3222 * np.sqrt(2 * peak / np.pi) * (1 + peak**-0.3) * np.exp(-peak / 2)
abundance = density / MASS * multiplicity * -slope / 3  # dn / dln M

figure = Figure(figsize=(6, 3.8), layout="constrained")
axes = figure.subplots()
axes.loglog(MASS, abundance.T, label=[f"z = {z:g}" for z in Z])
axes.set(xlabel=r"M ($M_\odot$/h)", ylabel="dn / dln M (h/Mpc)$^3$", ylim=(1e-9, 1e2))
axes.legend()
figure.savefig(sys.argv[1] if sys.argv[1:] else "mass_function.png")
