"""Where the expansion rate, the distances and the sound horizon are valid, whatever the weights."""

from collections.abc import Iterator
from typing import ClassVar

from emu_pk._arrays import Range
from emu_pk._arrays.namespace import FLOATS, NUMPY, Namespace
from emu_pk.cosmology.distances import expansion_margins
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.verdicts import (
    Box,
    Conditions,
    Verdict,
    box_verdicts,
    in_box,
    is_no_baryon_fraction,
    optional_verdicts,
)

_LEAST_MARGIN = 0.003  # nearer a bounce, float32 no longer resolves the distance


class BackgroundDomain(Conditions):
    z: Range = (0.0, 2000.0)
    core, optional = TRAINING_DOMAIN.core, TRAINING_DOMAIN.optional
    box: ClassVar[Box] = {
        **TRAINING_DOMAIN.box,
        "omega_cdm": (0.001, 1.0),
        "h": (0.2, 1.0),
        "sum_mnu": (0.0, 5.0),
        "Omega_k": (-0.3, 0.3),
    }

    def verdicts(self, p: Parameters, xp: Namespace) -> Iterator[list[Verdict]]:
        yield box_verdicts(p, self.box)
        yield from optional_verdicts(p, self.optional, xp)
        if in_box(p, self.core) is not True:
            expands = (
                expansion_margins(p, NUMPY if xp is FLOATS else xp).min(axis=0) > _LEAST_MARGIN
            )
            yield [is_no_baryon_fraction(p), (expands, lambda: _no_big_bang(p))]


def _no_big_bang(p: Parameters) -> str:
    return (
        f"With Omega_k = {p.Omega_k:.7g}, w0 = {p.w0:.7g} and wa = {p.wa:.7g}, H^2 falls to zero, "
        "or nearly so, in the past. The expansion stalls, or there is no big bang at all."
    )


BACKGROUND_DOMAIN = BackgroundDomain()
