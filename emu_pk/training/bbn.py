"""Fit the tables of BBN that come with the installed CAMB and CLASS."""

import argparse
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.interpolate import RectBivariateSpline

from emu_pk._arrays import Array
from emu_pk._io.archive import write_archive
from emu_pk.derived.bbn import BARYONS, EXTRA_SPECIES, FORMAT, VERSION, terms

type Tabulated = Callable[[Array, Array], Array]


def installed_tables() -> Iterator[tuple[str, Tabulated, float]]:
    """Each one's key, its values by omega_b and extra species, and its largest omega_b."""
    from camb import bbn

    for path in sorted(Path(str(files("camb"))).glob("P*.dat")):
        table = bbn.get_predictor(path.name)
        yield f"camb YHe {path.name}", np.vectorize(table.Y_He), table.ombh2s[-1]
        yield f"camb DH {path.name}", np.vectorize(table.DH), table.ombh2s[-1]
    for path in sorted(Path(str(files("classy"))).rglob("sBBN*.dat")):
        lines = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
        rows = np.array([x[:3] for x in lines if len(x) > 2 and x[0][0] not in "#%"], float)
        grid = rows.reshape(len(species := np.unique(rows[:, 1])), -1, 3)
        spline = RectBivariateSpline(baryons := grid[0, :, 0], species, grid[..., 2].T)
        yield f"classy YHe {path.name}", spline.ev, baryons[-1]


def _fit(table: Tabulated, most_baryons: float) -> Array:
    grid = np.meshgrid(np.geomspace(BARYONS[0], most_baryons, 41), np.linspace(*EXTRA_SPECIES, 25))
    omega_b, species = map(np.ravel, grid)
    return np.linalg.lstsq(terms(omega_b, species), np.log(table(omega_b, species)))[0]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m emu_pk.training.bbn", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/bbn.npz"))
    fits = {key: _fit(table, most) for key, table, most in installed_tables()}
    write_archive(parser.parse_args(arguments).output, FORMAT, VERSION, {}, fits)


if __name__ == "__main__":
    main()
