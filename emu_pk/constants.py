"""The physics that is held fixed, and the constants that follow from it."""

CLASSY_VERSION = "3.4.5.0"
T_CMB = 2.7255  # K
N_EFF = 3.044
T_NCDM = 0.71611  # in units of T_CMB
Z_REIO = 7.6711
K_PIVOT = 0.05  # 1/Mpc
DARK_ENERGY_SOUND_SPEED_SQUARED = 1.0

N_EFF_PER_STATE = (T_NCDM / (4 / 11) ** (1 / 3)) ** 4
HUBBLE_DISTANCE = 2997.92458  # c / (100 km/s/Mpc), in Mpc
OMEGA_PHOTONS = 2.4729753e-5  # the physical density, Omega h^2
OMEGA_PER_N_EFF = 7 / 8 * (4 / 11) ** (4 / 3) * OMEGA_PHOTONS
NEUTRINO_TEMPERATURE = 8.617343e-5 * T_CMB * T_NCDM  # eV
MEAN_NEUTRINO_MOMENTUM = 3.15137437  # in units of the temperature

CONVENTIONS = {
    "classy": CLASSY_VERSION,
    "gauge": "synchronous",
    "T_cmb": T_CMB,
    "N_eff": N_EFF,
    "T_ncdm": T_NCDM,
    "z_reio": Z_REIO,
    "k_pivot": K_PIVOT,
    "recombination": "HyRec",
    "YHe": "BBN",
    "dark_energy": "w0 + wa (1 - a), PPF",
    "cs2_fld": DARK_ENERGY_SOUND_SPEED_SQUARED,
    "units": "k in h/Mpc, P in (Mpc/h)^3",
}
