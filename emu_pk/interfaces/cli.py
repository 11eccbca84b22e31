"""Write the matter power spectrum of a cosmology, or of a table of them."""

import argparse
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import emu_pk
from emu_pk._arrays import Array
from emu_pk._io.files import replacing
from emu_pk.cosmology.constants import CONVENTIONS
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.names import unknown_name
from emu_pk.cosmology.parameters import FIELDS, INPUT_NAMES, TABLE, Parameters
from emu_pk.cosmology.vectors import as_vector
from emu_pk.cosmology.verdicts import Conditions, range_problems, refuse
from emu_pk.interfaces.tables import read_cosmologies
from emu_pk.nonlinear.domain import MODELS, NonlinearDomain

_UNITS = CONVENTIONS["units"]
_FORMAT_VERSION = 1
_MAX_WAVENUMBERS = 10**7
_MAX_CURVES = 200
_FEEDBACK = "log10T_AGN"
_PAIRS = (*INPUT_NAMES, _FEEDBACK)


class Spectra(NamedTuple):
    k: Array
    z: Array
    params: Array
    pk: Array  # by cosmology, redshift and wavenumber
    field: str
    model: str  # "linear", or the non-linear one
    log10T_AGN: float  # NaN without feedback


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="emu-pk",
        description=__doc__,
        epilog="example: emu-pk omega_b=0.0224 omega_cdm=0.12 H0=67.4 n_s=0.965 sigma8=0.81 "
        "sum_mnu=0.06 --z 0 1",
    )
    add = parser.add_argument
    add("parameters", nargs="*", metavar="NAME=VALUE", help=f"from {', '.join(_PAIRS)}")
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
    add(
        "--nonlinear", choices=MODELS, help=f"with {_FEEDBACK}=VALUE for feedback (default: linear)"
    )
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
        if name not in _PAIRS:
            raise ValueError(unknown_name(name, _PAIRS))
        try:
            values[name] = text if name == "neutrinos" else float(text)
        except ValueError:
            raise ValueError(f"{pair!r} is not of the form NAME=NUMBER.") from None
    return values


def _cosmologies(options: argparse.Namespace, pairs: dict[str, Any], domain: Conditions) -> Array:
    if (path := options.cosmologies) is None:
        vector = as_vector(emu_pk.make_cosmology(**pairs))
        refuse(domain.problems(Parameters(*vector.tolist())))
        return vector[None]
    table = read_cosmologies(path, supplied=pairs, ignored=options.ignore)
    for name in set(table.ignored) - set(options.ignore) if options.nonlinear else ():
        if "agn" in name.lower():
            raise ValueError(
                f"{path} has a column {name}, but feedback is one value for the whole table. "
                f"Give `--ignore {name}`, and {_FEEDBACK}=VALUE if you want it."
            )
    if table.ignored:
        print(f"Columns not used: {', '.join(table.ignored)}", file=sys.stderr)
    with np.errstate(all="ignore"):
        first_bad = np.argmin(domain.contains(Parameters.of(table.rows)))
    problems = domain.problems(Parameters(*table.rows[first_bad].tolist()))
    refuse([f"{path}, line {table.lines[first_bad]}: {text}" for text in problems])
    return table.rows


def _text(spectra: Spectra) -> Iterator[bytes]:
    """One block for each cosmology, which `numpy.loadtxt` reads as they stand."""
    feedback = "" if np.isnan(spectra.log10T_AGN) else f" with {_FEEDBACK}={spectra.log10T_AGN:g}"
    title = f"{spectra.model} P_{spectra.field}{feedback}"
    yield f"# emu_pk {emu_pk.__version__}: {title}; {_UNITS}\n".encode()
    columns = "  ".join(["k", *(f"P(z={z:g})" for z in spectra.z)])
    for row, power in zip(spectra.params, spectra.pk, strict=True):
        named = " ".join(f"{name}={value:.8g}" for name, value in zip(TABLE, row, strict=False))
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
            names = list(TABLE)[: spectra.params.shape[1]]
            np.savez(
                file, **spectra._asdict(), names=names, units=_UNITS, format_version=_FORMAT_VERSION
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


def _boosted(emulator: emu_pk.PkEmulator, linear: Spectra, model: str, heat: Any) -> Spectra:
    for index, (row, power) in enumerate(zip(linear.params, linear.pk, strict=True)):
        try:
            power *= emulator.boost(
                linear.k, linear.z, Parameters(*row), model=model, log10T_AGN=heat
            )
        except OutsideDomain as error:
            raise OutsideDomain(f"Cosmology {index + 1}: {error}") from None
    return linear._replace(model=model, log10T_AGN=np.nan if heat is None else heat)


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
    heat, domain = (pairs := _read_pairs(options.parameters)).pop(_FEEDBACK, None), emulator.domain
    if heat is not None and options.nonlinear != "hmcode2020":
        raise ValueError(f"{_FEEDBACK} needs `--nonlinear hmcode2020`.")
    rows = _cosmologies(options, pairs, NonlinearDomain(domain) if options.nonlinear else domain)
    low, high = options.k_range
    k, z = np.geomspace(low, high, options.k_count), np.array(options.z)
    power = emulator.pk_batch(k, z, Parameters.of(rows), field=options.field)
    spectra = Spectra(k, z, rows, power, options.field, "linear", np.nan)
    if options.nonlinear:
        spectra = _boosted(emulator, spectra, options.nonlinear, heat)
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
