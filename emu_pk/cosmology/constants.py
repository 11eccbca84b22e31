"""The standard physics, the part of it that is held fixed, and the constants that follow."""

CLASSY_VERSION = "3.4.5.0"
# These five are CLASS's defaults.
T_CMB = 2.7255  # K
N_EFF = 3.044
T_NCDM = 0.71611  # in units of T_CMB
Z_REIO = 7.6711
K_PIVOT = 0.05  # 1/Mpc

N_EFF_PER_STATE = (T_NCDM / (4 / 11) ** (1 / 3)) ** 4
SPEED_OF_LIGHT = 299792.458  # km/s
HUBBLE_DISTANCE = 2997.92458  # c / (100 km/s/Mpc), in Mpc
OMEGA_PHOTONS = 2.4729753e-5  # the physical density, Omega h^2, of a black body at T_CMB
OMEGA_PER_N_EFF = 7 / 8 * (4 / 11) ** (4 / 3) * OMEGA_PHOTONS
NEUTRINO_TEMPERATURE = 8.617343e-5 * T_CMB * T_NCDM  # eV, with CLASS's Boltzmann constant
MEAN_NEUTRINO_MOMENTUM = 3.15137437  # 7 pi^4 / (180 zeta(3)), in units of the temperature

HELIUM_TABLE = (0.0073, 0.03289)  # the omega_b that CLASS's table of BBN spans

# What every run of CLASS is told, unless the cosmology says otherwise.
CLASS_SETTINGS: dict[str, float | str] = {
    "Omega_Lambda": 0,  # so that the fluid of w0 and wa is all of the dark energy
    "use_ppf": "yes",
    "cs2_fld": 1.0,
    "T_cmb": T_CMB,
    "z_reio": Z_REIO,
    "k_pivot": K_PIVOT,
    "YHe": "BBN",
    "recombination": "HyRec",
}
# All that is fixed, in CLASS's names.
FIXED_PHYSICS: dict[str, float | str] = {
    name: value for name, value in CLASS_SETTINGS.items() if name not in ("T_cmb", "z_reio", "YHe")
} | {"gauge": "synchronous", "fluid_equation_of_state": "CLP", "non_linear": "none"}
# Weights and records carry a copy.
CONVENTIONS = (
    {"classy": CLASSY_VERSION, **CLASS_SETTINGS, "N_eff": N_EFF, "T_ncdm": T_NCDM, "alpha_s": 0.0}
    | FIXED_PHYSICS
    | {"units": "k in h/Mpc, P in (Mpc/h)^3"}
)
