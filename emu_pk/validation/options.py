"""The suite's command-line options."""

from collections.abc import Callable
from pathlib import Path


def add_options(add: Callable[..., object]) -> None:
    """`add` is pytest's `addoption`, or argparse's `add_argument`."""
    add("--emulator", metavar="MODULE:FACTORY", help="score what factory() returns")
    add("--weights", type=Path, metavar="FILE", help="score retrained weights")
    add("--development", action="store_true", help="score the split that may guide a choice")
    add("--k-range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="score a band, in h/Mpc")
    add("--cosmologies", type=Path, metavar="FILE", help="score a table or chain, solved live")
    add("--given", action="append", default=[], metavar="NAME=VALUE", help="what that file lacks")
    add("--unused", action="append", default=[], metavar="COLUMN", help="pass over this column")
    add("--skip-outside", action="store_true", help="leave out a chain's rows outside the domain")
    add("--draws", type=int, metavar="N", help="how many rows to solve (default for a chain: 20)")
    add("--record", type=Path, metavar="FILE", help="where to write validation.json")
    add("--report", type=Path, metavar="FILE", help="also write a self-contained HTML report")
    add("--abacus", type=Path, metavar="FOLDER", help="also compare with AbacusSummit's spectra")
    add("--camb", action="store_true", help="also compare with high-accuracy CAMB")
    add("--update-record", action="store_true", help="replace the shipped validation.json")
    add(
        "--accept-worse", nargs=2, action="append", default=[], metavar=("PATTERN", "REASON"),
        help="let the claims that match, as 'tail-*', be worse than in the shipped record",
    )  # fmt: skip
