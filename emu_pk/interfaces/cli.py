"""Write the linear matter power spectrum of a cosmology, or of a table of them."""

import argparse
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import emu_pk
from emu_pk._arrays import Array
from emu_pk._io.files import replacing
from emu_pk.cosmology.constants import CONVENTIONS
from emu_pk.cosmology.domain import Domain, range_problems, refuse
from emu_pk.cosmology.names import unknown_name
from emu_pk.cosmology.parameters import FIELDS, INPUT_NAMES, NAMES, Parameters
from emu_pk.cosmology.vectors import as_floats
from emu_pk.interfaces.tables import read_cosmologies

_UNITS = CONVENTIONS["units"]
_FORMAT_VERSION = 1
_MAX_WAVENUMBERS = 10**7
_MAX_CURVES = 200


class Spectra(NamedTuple):
    k: Array
    z: Array
    params: Array
    pk: Array  # by cosmology, redshift and wavenumber
    field: str


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="emu-pk",
        description=__doc__,
        epilog="example: emu-pk omega_b=0.0224 omega_cdm=0.12 H0=67.4 n_s=0.965 sigma8=0.81 "
        "sum_mnu=0.06 --z 0 1",
    )
    add = parser.add_argument
    add("parameters", nargs="*", metavar="NAME=VALUE", help=f"from {', '.join(INPUT_NAMES)}")
    add("--cosmologies", type=Path, metavar="FILE", help="a table; pairs give what it lacks")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="pass over this column")
    add(
        "--k-range",
        type=float,
        nargs=2,
        default=(1e-4, 10.0),
        metavar=("LOW", "HIGH"),
        help="in h/Mpc (default: 1e-4 10)",
    )
    add("--k-count", type=int, default=400, metavar="N", help="even in ln k (default: 400)")
    add("--z", type=float, nargs="+", default=[0.0], help="redshifts (default: 0)")
    add("--field", choices=FIELDS, default="m", help="total matter, or cold matter alone")
    add("--output", "-o", type=Path, metavar="FILE", help=".npz, or else text (default: print)")
    add("--plot", type=Path, metavar="FILE", help="also draw it, as .png, .pdf or .svg")
    add("--version", action="version", version=emu_pk.__version__)
    return parser


def _read_pairs(pairs: list[str]) -> dict[str, float | str]:
    values: dict[str, float | str] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if name in values:
            raise ValueError(f"{name} is given twice.")
        if name not in INPUT_NAMES:
            raise ValueError(unknown_name(name, INPUT_NAMES))
        try:
            values[name] = text if name == "neutrinos" else float(text)
        except ValueError:
            raise ValueError(f"{pair!r} is not of the form NAME=NUMBER.") from None
    return values


def _cosmologies(options: argparse.Namespace, domain: Domain) -> Array:
    pairs = _read_pairs(options.parameters)
    if (path := options.cosmologies) is None:
        refuse(domain.problems(p := as_floats(emu_pk.make_cosmology(**pairs))))
        return np.array([p])
    table = read_cosmologies(path, supplied=pairs, ignored=options.ignore)
    if table.ignored:
        print(f"Columns not used: {', '.join(table.ignored)}", file=sys.stderr)
    with np.errstate(all="ignore"):
        first_bad = np.argmin(domain.contains(Parameters.of(table.rows)))
    problems = domain.problems(as_floats(table.rows[first_bad]))
    refuse([f"{path}, line {table.lines[first_bad]}: {text}" for text in problems])
    return table.rows


def _text(spectra: Spectra) -> Iterator[bytes]:
    """One block for each cosmology, which `numpy.loadtxt` reads as they stand."""
    yield f"# emu_pk {emu_pk.__version__}: linear P_{spectra.field}; {_UNITS}\n".encode()
    columns = "  ".join(["k", *(f"P(z={z:g})" for z in spectra.z)])
    for row, power in zip(spectra.params, spectra.pk, strict=True):
        named = " ".join(f"{name}={value:.8g}" for name, value in zip(NAMES, row, strict=True))
        block = io.BytesIO()
        np.savetxt(
            block, np.column_stack([spectra.k, power.T]), "%.7e", header=f"{named}\n{columns}"
        )
        yield block.getvalue()


def _write(spectra: Spectra, path: Path | None) -> None:
    if path is None:
        sys.stdout.buffer.writelines(_text(spectra))
        return
    with replacing(path) as file:
        if path.suffix.lower() == ".npz":
            np.savez(
                file, **spectra._asdict(), names=NAMES, units=_UNITS, format_version=_FORMAT_VERSION
            )
        else:
            file.writelines(_text(spectra))


def _plot(spectra: Spectra, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ValueError(
            '--plot needs Matplotlib. Run `pip install ".[plot]"` in the emu_pk folder.'
        ) from None
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for index, z in enumerate(spectra.z):
        first, *_ = axes.loglog(
            spectra.k, spectra.pk[:_MAX_CURVES, index].T, f"C{index % 10}", linewidth=1
        )
        first.set_label(f"z = {z:g}")
    axes.set(xlabel="k (h/Mpc)", ylabel=f"$P_{{{spectra.field}}}$ (Mpc/h)$^3$")
    axes.legend(title=f"first {_MAX_CURVES} cosmologies" if len(spectra.pk) > _MAX_CURVES else None)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower() or "png")


def _run(options: argparse.Namespace) -> None:
    if not (options.parameters or options.cosmologies):
        raise ValueError("Give NAME=VALUE pairs, or --cosmologies.")
    paths = [path.resolve() for path in (options.cosmologies, options.output, options.plot) if path]
    if len(set(paths)) < len(paths):
        raise ValueError("--cosmologies, --output and --plot must be different files.")
    if not 0 < options.k_count <= _MAX_WAVENUMBERS:
        raise ValueError(f"--k-count must be from 1 to {_MAX_WAVENUMBERS:,}.")
    emulator = emu_pk.PkEmulator(backend="numpy")
    refuse(range_problems("k", np.array(options.k_range), emulator.k_range, " h/Mpc"))
    rows = _cosmologies(options, emulator.domain)
    low, high = options.k_range
    k, z = np.geomspace(low, high, options.k_count), np.array(options.z)
    spectra = Spectra(k, z, rows, emulator.pk_batch(k, z, rows, field=options.field), options.field)
    if options.plot:
        _plot(spectra, options.plot)
    _write(spectra, options.output)


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    try:
        _run(parser.parse_intermixed_args(arguments))
    except BrokenPipeError:  # as under `| head`
        sys.stderr.close()
    except (OSError, TypeError, ValueError) as error:
        parser.exit(2, f"emu-pk: {error}\n")
