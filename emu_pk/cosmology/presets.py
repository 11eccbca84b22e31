"""Published cosmologies."""

from emu_pk.cosmology.container import Cosmology

# Planck Collaboration 2020, A&A 641, A6, table 2: TT,TE,EE+lowE+lensing.
PLANCK_2018 = Cosmology(
    omega_b=0.02237,
    omega_cdm=0.1200,
    h=0.6736,
    n_s=0.9649,
    ln10A_s=3.044,
    sum_mnu=0.06,
    neutrinos="single",
)
