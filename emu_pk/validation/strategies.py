"""Hypothesis strategies that favour the edges of the domain."""

from collections.abc import Mapping

from hypothesis import assume
from hypothesis import strategies as st

from emu_pk.domain import CORE, K_RANGE, WIDE, Z_RANGE, Range, contains
from emu_pk.parameters import Parameters
from emu_pk.reference.regions import PRIMORDIAL


def _across(bounds: Range, *special: float) -> st.SearchStrategy[float]:
    """Steps along the range, since hypothesis's floats and large integers crowd around zero."""
    low, high = bounds
    even = st.integers(0, 97).map(lambda n: round(low + (high - low) * n / 97, 8))
    return even | st.sampled_from([low, high, *special])


_SPECIAL = {"sum_mnu": (1e-4, 0.003, 0.06), "w0": (-1.0,), "wa": (0.0,), "Omega_k": (0.0,)}
_SPLITS = st.sampled_from([(1 / 3, 1 / 3), (0.0, 0.0), (1.0, 0.0), (0.0, 0.5)]) | st.tuples(
    _across((0, 1)), _across((0, 1))
).map(lambda cuts: (min(cuts), round(max(cuts) - min(cuts), 8)))

wavenumbers = st.sampled_from(K_RANGE) | _across((-4.0, 2.477)).map(lambda exponent: 10**exponent)
redshifts = _across(Z_RANGE)


@st.composite
def cosmologies(
    draw: st.DrawFn,
    boxes: tuple[Mapping[str, Range], ...] = (CORE, WIDE),
    splits: st.SearchStrategy[tuple[float, float]] = _SPLITS,
) -> Parameters:
    """Walls, vertices, w0 + wa near 0, and zero or equal masses, all inside the domain."""
    box = {**draw(st.sampled_from(boxes)), **PRIMORDIAL}
    values = {name: draw(_across(bounds, *_SPECIAL.get(name, ()))) for name, bounds in box.items()}
    highest_wa = round(-values["w0"] - draw(st.sampled_from([1e-4, 0.03, 0.15, 0.4])), 8)
    if values["wa"] > highest_wa or draw(st.integers(0, 4)) == 4:
        values["wa"] = min(highest_wa, box["wa"][1])
    nu_r1, nu_r2 = draw(splits)
    p = Parameters(**values, nu_r1=nu_r1, nu_r2=nu_r2)
    assume(contains(p))
    return p
