"""Fit the drag epoch and last scattering to CLASS. They depend on no weights."""

import argparse
from pathlib import Path
from typing import Any

import jax
import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY
from emu_pk.cosmology.background import warmth
from emu_pk.cosmology.parameters import Parameters
from emu_pk.derived.recombination import FIT, USUAL_REDSHIFT, thermal_inputs
from emu_pk.reference.regions import CORE
from emu_pk.reference.sampling import draw
from emu_pk.reference.thermal import background, last_scattering
from emu_pk.training.fitting import Schedule, Table, fit
from emu_pk.training.progress import Progress

COSMOLOGIES, _SEED = 2400, 1006
_SHARES = {
    "background": 7,
    "background_early": 7,
    "broad": 2,
    "core": 2,
    "core_early": 1,
    "survey": 1,
}
_SCHEDULE = Schedule(widths=(32,) * 3, steps=300_000, batch=128, decay=1e-3)


def _targets(p: Parameters) -> list[Any]:
    redshifts = (background(p)["z_d"], *(last_scattering(p)[n] for n in ("z_star", "z_rec")))
    return [np.log(USUAL_REDSHIFT / warmth(p) / (1 + z)) for z in redshifts]


def fit_recombination(output: Path, work: Path, count: int, steps: int) -> Array:
    """Returns the largest errors in ln(1 + z)."""
    rows = draw(count, _SEED, _SHARES, distinct=0.1, options=0.6, walls=0)
    cosmologies = [Parameters(*row) for row in rows]
    stage = Progress(work).then("thermal", rows.round(8).tolist())
    targets = stage.load_or_make(np.zeros(()), lambda: np.array(list(map(_targets, cosmologies))))
    inputs = np.array([thermal_inputs(p, NUMPY) for p in cosmologies])
    is_usual = (CORE["omega_b"][0] < rows[:, :1]) & (rows[:, :1] < CORE["omega_b"][1])
    table = Table(inputs, targets, np.where(is_usual, 1, 0.5) + 0 * targets)
    schedule = _SCHEDULE._replace(steps=steps)
    with jax.enable_x64(True):
        network = fit(lambda: table, schedule, 0, stage.then("recombination", schedule))
    errors = np.abs(network(inputs) - targets).max(axis=0)
    FIT.save(output, network, {"cosmologies": count, "schedule": schedule._asdict()})
    return errors


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m emu_pk.training.recombination", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/recombination.npz"))
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    options = parser.parse_args(arguments)
    errors = fit_recombination(options.output, options.work, COSMOLOGIES, _SCHEDULE.steps)
    print(f"The largest errors in 1 + z at the three epochs are {100 * errors} %.")


if __name__ == "__main__":
    main()
