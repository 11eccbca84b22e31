"""CLASS's keys that set none of our parameters, by what they do to the spectrum."""

import re

from emu_pk.cosmology.constants import FIXED_PHYSICS


def _any_of(patterns: str) -> re.Pattern[str]:
    """In a pattern, ~ stands for an underscore or the space of an older spelling."""
    return re.compile("|".join(patterns.replace("~", "[_\\x20]").split()))


# They set CLASS's precision, what it writes, or what only its other outputs depend on.
IDLE = _any_of(r"""
    output root overwrite_root base_path headers format write~.* .*_verbose z_pk z_max_pk gauge
    (primordial_)?P_k_max_[h1]/Mpc modes lensing A_L lcmb_.* want_lcmb_full_limber
    (temperature|number~count)~contributions early[_/]late~isw~redshift hierarchy
    extra~metric~transfer~functions [nN]body~gauge~transfer~functions compute~damping~scale
    get_perturbations_in_current_gauge (tensor|vector)~method ic_v (r|n_t|alpha_t|r_v|n_v|alpha_v)
    selection.* non_diagonal dNdz_.* (s_)?bias sd_.* include_SZ_effect \w+_nowiggle
    Quadrature~strategy Maximum~q Number~of~momentum~bins ncdm_(quadrature|maximum|N_mom).*
    (.*_)?tol(_.*)? (.*_)?evolver l_(max|switch|linstep|logstep).* q_.* hyper_.* start_.*
    k_(min|max|step|per|bao|scalar|output).* transfer_neglect_.* neglect_CMB_.* thermo_.*
    background_.* perturb(ations)?_(integration|sampling)_.* .*tight_coupling_.* a_ini_over_.*
    .*_(streaming|fluid)_(approximation|trigger_.*) recfast_.* hyrec_path z_end_reco_test
    reionization_(z_start_max|sampling|start_factor) primordial_(inflation|black_hole)_.*
    noninjection_.* z_wkb_acc_diss chi_z_Galli z_start_chi_approx idmdr_boost_.* safe_phi_scf
    Omega0_cdm_min_synchronous M_nfsm_threshold (entropy|gw)_ini c_gamma_k_H_square_max
    sigma_k_per_decade nonlinear_min_k_max halofit_.* hmcode_m(in|ax)_k_.* n_hmcode_tables
    pk_eq_.* .*_for_(sigtab|growtab|p1h_integral) extrapolation_method nk_wiggle z_infinity
    cmb_lensing_sampling_.* (non_)?accurate_lensing.* num_mu_minus_lmax delta_l_max lensing_C._order
""")
# They describe physics that one of `FIXED` must switch on first.
DORMANT = _any_of(r"""
    (Gamma|tau)_dcdm m_idm(_dr)? m_dm idm_soundspeed stat_f_idr (a|b|alpha|beta)_(idm_dr|dark|idr)
    Gamma_0_nadm n_?index_(idm_.*|dark) idr_nature (cross|u)_idm_. Omega_EDE scf_.*
    attractor_ic_scf ncdm_psd_.* DM_annihilation_(mass|fraction|variation|z.*|f_halo) DM_decay_Gamma
    annihilation_.* on~the~spot PBH_.*_(mass|recipe|velocities|delta|eigenvalue) f_eff.* chi_.*
    (binned_reio|many_tanh|reio_inter)_.* varying_(alpha|me|transition_redshift) bbn_alpha_.*
    (f|n|alpha)_(bi|cdi|nid|niv) (c|n|alpha)_(ad|bi|cdi|nid|niv)_(ad|bi|cdi|nid|niv) potential
    (PSR|R|V|HSR|H)_[1-4] (PSR|R|V|HSR)_0 phi_end full_potential Vparam. ln_aH_ratio N_star
    inflation~behavior k[12] \|?P_\{..\}\^[12]\|? special~iso command custom\d+
""")
# Only the non-linear spectrum depends on these.
NONLINEAR = (
    "non_linear", "hmcode_version", "log10T_heat_hmcode", "log10T_AGN", "feedback_model", "eta_0",
    "c_min", "pk_eq",
)  # fmt: skip
# These matter only if the dark energy is a fluid, with w other than -1.
OF_THE_FLUID = {
    name: FIXED_PHYSICS[name] for name in ("use_ppf", "cs2_fld", "fluid_equation_of_state")
} | {"c_gamma_over_c_fld": 0.4}
_ABSENT = """
    Omega_dcdmdr omega_dcdmdr Omega_ini_dcdm omega_ini_dcdm Omega_idm omega_idm f_idm Omega_idm_dr
    omega_idm_dr f_idm_dr N_idr N_dg xi_idr Omega_scf ksi_ncdm use_ncdm_psd_files annihilation decay
    DM_annihilation_efficiency DM_annihilation_cross_section DM_decay_fraction beta_s
    PBH_evaporation_fraction PBH_accretion_fraction
"""
# They must stand at CLASS's default.
FIXED: dict[str, float | str] = {
    **dict.fromkeys(_ABSENT.split(), 0),
    **{name: FIXED_PHYSICS[name] for name in ("k_pivot", "recombination")},
    "ceff2_ur": 1 / 3,
    "cvis2_ur": 1 / 3,
    "reio_parametrization": "reio_camb",
    "reionization_exponent": 1.5,
    "reionization_width": 0.5,
    "helium_fullreio_redshift": 3.5,
    "helium_fullreio_width": 0.5,
    "varying_fundamental_constants": "none",
    "perturbed_recombination": "no",
    "matter_source_in_current_gauge": "no",
    "Pk_ini_type": "analytic_Pk",
    "ic": "ad",
    "curvature_ini": 1,
}
OLDER_SPELLINGS = {
    "non linear": "non_linear",
    "P_k_ini type": "Pk_ini_type",
    "perturbed recombination": "perturbed_recombination",
    "feedback model": "feedback_model",
    "hmcode version": "hmcode_version",
    "HMcode_version": "hmcode_version",
    "sBBN_file": "sBBN file",
    "100*theta_s": "theta_s_100",
}
