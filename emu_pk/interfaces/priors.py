"""How much of a sampler's prior the domain would cut off."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from emu_pk._arrays import within
from emu_pk.conversions import make_cosmology
from emu_pk.cosmology.background_domain import BackgroundDomain
from emu_pk.cosmology.domain import Domain, is_physical
from emu_pk.cosmology.errors import OutsideDomain, Unphysical
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import in_full
from emu_pk.cosmology.vectors import as_floats


def _to_blame(domain: Domain | BackgroundDomain, p: Parameters) -> list[str]:
    outside = [
        f"{name} (covered from {bounds[0]:g} to {bounds[1]:g})"
        for name, bounds in {**domain.box, **domain.optional}.items()
        if name in p.given and not within(p.given[name], bounds)
    ]
    return outside or [
        "the conditions that join dark energy, Omega_k, the densities and the masses"
    ]


def shares_cut_off(
    domain: Domain | BackgroundDomain, draws: Iterable[tuple[Mapping[str, Any], float]]
) -> tuple[float, dict[str, float]]:
    """The share of the prior that is physical but outside the domain: in all, and by cause.

    Each draw is the arguments of `make_cosmology`, and its weight.
    """
    whole, outside, causes = 0.0, list[tuple[Parameters, float]](), Counter[str]()
    for values, weight in draws:
        whole += weight
        # Any sigma8 is covered, and finding its amplitude would take most of the time.
        values = {("ln10A_s" if name == "sigma8" else name): v for name, v in values.items()}
        try:
            if domain.problems(p := as_floats(make_cosmology(**values))):
                outside.append((p, weight))
        except Unphysical:
            continue
        except OutsideDomain as error:  # of A_s or tau_reio, which it names first
            causes[str(error).split()[0]] += weight  # type: ignore[assignment]
    share = causes.total()
    if outside:
        with np.errstate(all="ignore"):
            rows = np.array([in_full(p) for p, _ in outside])
        physical = np.asarray(is_physical(Parameters.of(rows)))
        for (p, weight), counts in zip(outside, physical, strict=True):
            share += weight * counts
            causes.update(dict.fromkeys(_to_blame(domain, p) if counts else [], weight))
    return share / (whole or 1), {cause: part / whole for cause, part in causes.most_common()}
