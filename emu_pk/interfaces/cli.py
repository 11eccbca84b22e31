"""Write the matter power spectrum of a cosmology, or of a table or chain of them."""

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
from emu_pk.cosmology.parameters import FIELDS, INPUT_NAMES, TABLE, Parameters
from emu_pk.cosmology.vectors import as_vector
from emu_pk.cosmology.verdicts import Conditions, range_problems, refuse
from emu_pk.interfaces.chains.chain import Wishes
from emu_pk.interfaces.class_names import from_class, read_ini
from emu_pk.interfaces.selection import described, read_file, read_pairs, rows_inside
from emu_pk.nonlinear.domain import MODELS, NonlinearDomain

_UNITS = CONVENTIONS["units"]
_FORMAT_VERSION = 1
_MAX_WAVENUMBERS = 10**7
_MAX_CURVES = 200
_FEEDBACK = "log10T_AGN"
_COSMOSIS_FILE = Path(__file__).resolve().with_name("for_cosmosis") / "emu_pk_camb.py"
_PAIRS = (*INPUT_NAMES, _FEEDBACK)


class Spectra(NamedTuple):
    k: Array
    z: Array
    params: Array
    pk: Array  # by cosmology, redshift and wavenumber
    field: str
    model: str  # "linear", or the non-linear one
    log10T_AGN: float  # NaN without feedback
    rows: Array  # of the file, from 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="emu-pk",
        description=__doc__,
        epilog="example: emu-pk omega_b=0.0224 omega_cdm=0.12 H0=67.4 n_s=0.965 sigma8=0.81 "
        "sum_mnu=0.06 --z 0 1",
    )
    add = parser.add_argument
    add("parameters", nargs="*", metavar="NAME=VALUE", help=f"from {', '.join(_PAIRS)}")
    add("--cosmologies", type=Path, metavar="FILE", help="a table or a chain")
    add("--ini", type=Path, metavar="FILE", help="an input file of CLASS")
    add("--skip-outside", action="store_true", help="leave out the rows outside the domain")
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
    add("--z", type=float, nargs="+", help="redshifts (default: 0, or the z_pk of --ini)")
    add("--field", choices=FIELDS, default="m", help="total matter, or cold matter alone")
    add(
        "--nonlinear", choices=MODELS, help=f"with {_FEEDBACK}=VALUE for feedback (default: linear)"
    )
    add("--output", "-o", type=Path, metavar="FILE", help=".npz, or else text (default: print)")
    add("--plot", type=Path, metavar="FILE", help="also draw it, as .png, .pdf or .svg")
    add("--cosmosis-file", action="store_true", help="print the path of the CosmoSIS module")
    add("--version", action="version", version=emu_pk.__version__)
    return parser


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _one_cosmology(options: argparse.Namespace, pairs: dict[str, Any], domain: Conditions) -> Array:
    if options.ini is None:
        vector = as_vector(emu_pk.make_cosmology(**pairs))
    else:
        inputs = read_ini(options.ini)
        if twice := inputs.keys() & pairs:
            raise ValueError(f"{min(twice)} is given, but {options.ini} sets it.")
        vector = as_vector(from_class(inputs | pairs))
        options.z = options.z or [
            float(z) for z in inputs.get("z_pk", "0").replace(",", " ").split()
        ]
        asked = inputs.get("non_linear", inputs.get("non linear", "none"))
        if asked[0] not in "nN" and not options.nonlinear:
            _say(f"This is the linear spectrum. The file also asks for {asked}: see --nonlinear.")
    refuse(domain.problems(Parameters(*vector.tolist())))
    return vector


def _cosmologies(
    options: argparse.Namespace, pairs: dict[str, Any], domain: Conditions
) -> tuple[Array, Array]:
    """And their rows in the file."""
    if (path := options.cosmologies) is None:
        return _one_cosmology(options, pairs, domain)[None], np.arange(1)
    table = read_file(path, pairs, options.ignore)
    for name in set(table.ignored) - set(options.ignore) if options.nonlinear else ():
        if "agn" in name.lower() or "heat" in name:
            raise ValueError(
                f"{path} sets {name}, but feedback is one value for the whole table. "
                f"Give `--ignore {name}`, and {_FEEDBACK}=VALUE if you want it."
            )
    if table.ignored:
        _say(f"Not used: {', '.join(table.ignored)}")
    kept = rows_inside(path, table, domain, Wishes(pairs, options.ignore), options.skip_outside)
    if skipped := len(table.rows) - len(kept):
        _say(f"Skipped {skipped:,} of {len(table.rows):,} rows as outside the domain.")
    return table.rows[kept], kept


def _text(spectra: Spectra) -> Iterator[bytes]:
    """One block for each cosmology, which `numpy.loadtxt` reads as they stand."""
    feedback = "" if np.isnan(spectra.log10T_AGN) else f" with {_FEEDBACK}={spectra.log10T_AGN:g}"
    title = f"{spectra.model} P_{spectra.field}{feedback}"
    yield f"# emu_pk {emu_pk.__version__}: {title}; {_UNITS}\n".encode()
    columns = "  ".join(["k", *(f"P(z={z:g})" for z in spectra.z)])
    for index, row, power in zip(spectra.rows, spectra.params, spectra.pk, strict=True):
        named = " ".join(f"{name}={value:.8g}" for name, value in zip(TABLE, row, strict=False))
        named += f" row={index}" * bool(spectra.rows[-1] >= len(spectra.rows))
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
            raise OutsideDomain(f"Cosmology {linear.rows[index] + 1}: {error}") from None
    return linear._replace(model=model, log10T_AGN=np.nan if heat is None else heat)


def _run(options: argparse.Namespace) -> None:
    if options.cosmosis_file:
        print(_COSMOSIS_FILE)
        return
    source = options.cosmologies or options.ini
    if not (options.parameters or source) or (options.cosmologies and options.ini):
        raise ValueError("Give NAME=VALUE pairs, or one of --cosmologies and --ini.")
    paths = [path.resolve() for path in (source, options.output, options.plot) if path]
    if len(set(paths)) < len(paths):
        raise ValueError("The input, --output and --plot must be different files.")
    if not 0 < options.k_count <= _MAX_WAVENUMBERS:
        raise ValueError(f"--k-count must be from 1 to {_MAX_WAVENUMBERS:,}.")
    emulator = emu_pk.PkEmulator(backend="numpy")
    refuse(range_problems("k", np.array(options.k_range), emulator.k_range, " h/Mpc"))
    pairs = read_pairs(options.parameters, _PAIRS)
    heat, domain = pairs.pop(_FEEDBACK, None), emulator.domain
    if heat is not None and options.nonlinear != "hmcode2020":
        raise ValueError(f"{_FEEDBACK} needs `--nonlinear hmcode2020`.")
    conditions = NonlinearDomain(domain) if options.nonlinear else domain
    rows, kept = _cosmologies(options, pairs, conditions)
    if source:
        _say(f"Assumed: {described(rows)}")
    low, high = options.k_range
    k, z = np.geomspace(low, high, options.k_count), np.array(options.z or [0.0])
    power = emulator.pk_batch(k, z, Parameters.of(rows), field=options.field)
    spectra = Spectra(k, z, rows, power, options.field, "linear", np.nan, kept)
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
