"""How much of a sampler's prior the domain would cut off."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from emu_pk._arrays import within
from emu_pk.conversions import make_cosmology
from emu_pk.cosmology.domain import Domain, is_physical
from emu_pk.cosmology.errors import OutsideDomain, Unphysical
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.vectors import as_floats


def _to_blame(domain: Domain, p: Parameters) -> list[str]:
    outside = [
        f"{name} (covered from {bounds[0]:g} to {bounds[1]:g})"
        for name, bounds in domain.box.items()
        if not within(getattr(p, name), bounds)
    ]
    return outside or ["the conditions on dark energy, through w0, wa, Omega_k and the densities"]


def shares_cut_off(
    domain: Domain, draws: Iterable[tuple[Mapping[str, Any], float]]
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
        except OutsideDomain:
            causes["A_s"] += weight  # type: ignore[assignment]
    share = causes.total()
    if outside:
        physical = np.asarray(is_physical(Parameters.of(np.array([p for p, _ in outside]))))
        for (p, weight), counts in zip(outside, physical, strict=True):
            share += weight * counts
            causes.update(dict.fromkeys(_to_blame(domain, p) if counts else [], weight))
    return share / (whole or 1), {cause: part / whole for cause, part in causes.most_common()}
