"""The values that the optional parameters take when they are left out."""

from typing import Any

from emu_pk._arrays import Real, Truth, zero_unless
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk.cosmology import constants as c
from emu_pk.cosmology.parameters import OPTIONAL, Parameters

_AS_TYPED = 1e-5  # the rounding of a value that someone has typed, as a fraction
_CONSTANT = {"N_eff": c.N_EFF, "z_reio": c.Z_REIO, "T_cmb": c.T_CMB, "alpha_s": 0.0}
# A fit to CLASS's sBBN_2025.dat, good to 4e-6 near Planck and 3e-5 anywhere. Each row is a
# polynomial in N_eff - 3.046, and multiplies 1, ln r, r or r^2, where r = 0.0224 / omega_b.
# So past the table's end it goes on as a line in ln omega_b.
_HELIUM = (
    (0.2465269, 0.01348258, -9.673797e-4, 9.872705e-5, -9.435098e-6),
    (-8.248674e-3, 1.377947e-4, 5.86964e-6, -2.295948e-6),
    (-1.08847e-3, -9.461058e-5, 5.966673e-6),
    (-1.247596e-4, -1.889724e-5),
)


def _helium(p: Parameters, xp: Namespace) -> Real:
    r, extra = 0.0224 / p.omega_b, value_of(p, "N_eff") - 3.046
    terms = zip((1, xp.log(r), r, r * r), _HELIUM, strict=True)
    return sum(term * sum(w * extra**n for n, w in enumerate(row)) for term, row in terms)


def _neutrino_temperature(p: Parameters) -> Real:
    """Cooler where N_eff is low, so that three states always fit into it."""
    excess = value_of(p, "N_eff") / (3 * c.N_EFF_PER_STATE) - 1
    return c.T_NCDM * (1 + zero_unless(excess < 0, excess)) ** 0.25


def standard(p: Parameters, name: str, xp: Namespace = NUMPY) -> Real:
    if name == "YHe":
        return _helium(p, xp)
    return _neutrino_temperature(p) if name == "T_ncdm" else _CONSTANT[name]


def value_of(p: Parameters, name: str, xp: Namespace = NUMPY) -> Any:
    return standard(p, name, xp) if (given := getattr(p, name)) is None else given


def completed(p: Parameters, xp: Namespace = NUMPY) -> Parameters:
    """With every optional parameter but `alpha_s`, whose absence spares the integrals a check."""
    return p._replace(**{name: value_of(p, name, xp) for name in OPTIONAL if name != "alpha_s"})


def in_full(p: Parameters) -> Parameters:
    return completed(p)._replace(alpha_s=value_of(p, "alpha_s"))


def is_standard(p: Parameters, name: str, xp: Namespace = NUMPY) -> Truth:
    """Whether an optional parameter was meant to have its standard value."""
    usual = standard(p, name, xp)
    return abs(value_of(p, name, xp) - usual) <= _AS_TYPED * usual
