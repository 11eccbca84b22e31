"""How much of a sampler's prior the domain would cut off."""

import numpy as np

from emu_pk._arrays import Array, within
from emu_pk.cosmology.background_domain import BackgroundDomain
from emu_pk.cosmology.domain import Domain, is_physical
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import as_rows
from emu_pk.interfaces.codes.code import Inputs
from emu_pk.interfaces.codes.implicit import resolve
from emu_pk.nonlinear.domain import FEEDBACK, PRIMORDIAL, NonlinearDomain

_JOINT = "the conditions that join dark energy, Omega_k, the densities and the masses"


def shares_cut_off(
    domain: Domain | BackgroundDomain, values: Inputs, weights: Array, nonlinear: Inputs | None
) -> tuple[float, dict[str, float]]:
    """The share of the prior that is physical but outside the domain: in all, and by cause.

    `values` are the arguments of `resolve`, with a column for whatever varies, and `nonlinear`
    the options of `pk_nonlinear`, if that is asked for.
    """
    # Any sigma8 is covered, and finding its amplitude would take most of the time.
    values = {("ln10A_s" if name in ("sigma8", "S8") else name): x for name, x in values.items()}
    values["n_s"] = np.broadcast_to(values["n_s"], weights.shape)
    with np.errstate(all="ignore"):
        p = Parameters.of(as_rows(resolve(values)))
        heat = nonlinear.get("log10T_AGN") if nonlinear else None
        conditions = domain if nonlinear is None else NonlinearDomain(domain, heat)
        is_cut = is_physical(p) & ~np.asarray(conditions.contains(p))
    given = p.given if heat is None else p.given | {"log10T_AGN": heat}
    bounds = {**domain.box, **domain.optional, "log10T_AGN": FEEDBACK}
    causes = {}
    for name, (low, high) in (bounds if nonlinear is None else bounds | PRIMORDIAL).items():
        if name in given:
            label = f"tau_reio, as {name}" if name == "z_reio" and "tau_reio" in values else name
            beyond = ~np.asarray(within(given[name], (low, high)))
            causes[f"{label} (covered from {low:g} to {high:g})"] = is_cut & beyond
    causes[_JOINT] = is_cut & ~np.any([*causes.values()], axis=0)
    shares = {cause: float(weights @ rows / weights.sum()) for cause, rows in causes.items()}
    listed = sorted((cause for cause in shares if shares[cause]), key=shares.__getitem__)
    return float(weights @ is_cut / weights.sum()), {each: shares[each] for each in listed[::-1]}
