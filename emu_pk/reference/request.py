"""What to solve: a cosmology, a precision level, and the modes and redshifts wanted."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from emu_pk._arrays import Array, Real
from emu_pk.cosmology.background import first_mode
from emu_pk.cosmology.constants import CLASSY_VERSION
from emu_pk.cosmology.for_class import comma_list, rounded
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference.inputs import Inputs, Zone, class_inputs

_MAX_EXACT_MODES = 30  # per run; compiled into CLASS
# CLASS always solves a grid of its own. This one is a few cheap modes.
_TOKEN_GRID: Inputs = {"P_k_max_1/Mpc": 0.002, "k_per_decade_for_pk": 1, "k_per_decade_for_bao": 1}


class Modes(NamedTuple):
    """Exact wavenumbers in 1/Mpc, and optionally CLASS's own grid as well."""

    zone: Zone
    k: Sequence[Real] | Array
    own_grid: Inputs | None = None


class Run(NamedTuple):
    """One call of CLASS."""

    inputs: Inputs
    keeps_own_grid: bool


@dataclass(frozen=True, eq=False)
class Request:
    params: Parameters
    modes: Sequence[Modes]
    z: Sequence[float] | Array
    level: str = "converged"
    z_max: float = 7.0  # CLASS tabulates up to it; keep it well above `z`, for its spline's sake

    def __post_init__(self) -> None:
        if max(self.z) > self.z_max:
            raise ValueError(f"z = {max(self.z):g} is above this request's z_max, {self.z_max:g}.")

    @cached_property
    def runs(self) -> list[Run]:
        runs = []
        k_min = float(first_mode(self.params))
        for zone, wanted, own_grid in self.modes:
            k = sorted(float(value) for value in wanted if value > k_min)
            base = class_inputs(self.params, self.level, zone) | {"z_max_pk": self.z_max}
            for start in range(0, len(k), _MAX_EXACT_MODES):
                grid = own_grid if start == 0 else None
                exact = {"k_output_values": comma_list(k[start : start + _MAX_EXACT_MODES])}
                runs.append(Run(base | (grid or _TOKEN_GRID) | exact, grid is not None))
        return runs

    @cached_property
    def description(self) -> dict[str, object]:
        """Everything that decides the result."""
        return {"classy": CLASSY_VERSION, "runs": self.runs, "z": [rounded(z) for z in self.z]}

    @cached_property
    def key(self) -> str:
        return key_of(self.description)


def key_of(description: object) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:24]
