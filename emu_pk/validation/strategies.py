"""Hypothesis strategies that favour the edges of the domain."""

import math

from hypothesis import assume
from hypothesis import strategies as st

from emu_pk._arrays import Range
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.regions import OPTIONS, PRIMORDIAL, WIDE


def _across(bounds: Range, *special: float) -> st.SearchStrategy[float]:
    """Steps along the range, since hypothesis's floats and large integers crowd around zero."""
    low, high = bounds
    even = st.integers(0, 97).map(lambda n: round(low + (high - low) * n / 97, 8))
    return even | st.sampled_from([low, high, *special])


_SPECIAL = {"sum_mnu": (1e-4, 0.003, 0.06), "w0": (-1.0,), "wa": (0.0,), "Omega_k": (0.0,)}
_SPLITS = st.sampled_from([(1 / 3, 1 / 3), (0.0, 0.0), (1.0, 0.0), (0.0, 0.5)]) | st.tuples(
    _across((0, 1)), _across((0, 1))
).map(lambda cuts: (min(cuts), round(max(cuts) - min(cuts), 8)))


def wavenumbers(domain: Domain) -> st.SearchStrategy[float]:
    exponents = _across((math.log10(domain.k[0]), math.log10(domain.k[1])))
    return st.sampled_from(domain.k) | exponents.map(lambda exponent: 10**exponent)


def redshifts(domain: Domain) -> st.SearchStrategy[float]:
    return _across((0.0, 8.0), 5.0, 6.0, 7.5) | _across(domain.z)


@st.composite
def cosmologies(draw: st.DrawFn, domain: Domain) -> Parameters:
    """Walls, vertices, w0 + wa near 0, and zero or equal masses, all inside the domain."""
    box = {**draw(st.sampled_from([domain.core, WIDE, domain.outer])), **PRIMORDIAL}
    values = {name: draw(_across(bounds, *_SPECIAL.get(name, ()))) for name, bounds in box.items()}
    highest_wa = round(-values["w0"] - draw(st.sampled_from([1e-4, 0.03, 0.15, 0.4])), 8)
    if values["wa"] > highest_wa or draw(st.integers(0, 4)) == 4:
        values["wa"] = min(highest_wa, box["wa"][1])
    nu_r1, nu_r2 = draw(_SPLITS)
    p = Parameters(**values, nu_r1=nu_r1, nu_r2=nu_r2)
    assume(domain.contains(p))
    return p


@st.composite
def with_options(draw: st.DrawFn, domain: Domain) -> Parameters:
    """The same, with every optional parameter."""
    options = {name: draw(_across(bounds)) for name, bounds in OPTIONS.items()}
    p = draw(cosmologies(domain))._replace(**options)
    assume(domain.contains(p))
    return p
