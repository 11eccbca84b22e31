"""Weights on disk: plain arrays, with the domain, axes and physics that they were trained for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk.cosmology.constants import CONVENTIONS
from emu_pk.cosmology.domain import Domain
from emu_pk.linear import legacy
from emu_pk.linear.axes import AcousticAxis, AcousticSpline, Axes, EvenSpline
from emu_pk.linear.model import Weights
from emu_pk.linear.network import packed, unpacked

type AnyWeights = Weights | legacy.LegacyWeights
SHIPPED = Path(__file__).parents[1] / "data" / "weights.npz"
_FORMAT = "emu_pk weights"
_VERSION = 4
_NETWORKS = ("shape", "growth", "early")


def _plain(value: Any) -> Any:
    if not hasattr(value, "_asdict"):
        return value
    return {name: _plain(each) for name, each in value._asdict().items()}


def save_weights(path: Path, weights: Weights, provenance: Mapping[str, Any]) -> None:
    layers, arrays = packed({name: getattr(weights, name) for name in _NETWORKS})
    header = {
        "conventions": CONVENTIONS,
        "domain": _plain(weights.domain),
        "axes": _plain(weights.axes),
        **layers,
        "provenance": provenance,
    }
    write_archive(path, _FORMAT, _VERSION, header, arrays)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_tuples(each) for name, each in value.items()}
    return tuple(value) if isinstance(value, list) else value


def _from_parts(header: dict[str, Any], arrays: dict[str, Any]) -> AnyWeights:
    if is_legacy := header["format_version"] < _VERSION:
        legacy.migrate(header, arrays)
    networks = unpacked(header, arrays)
    domain = Domain(**_with_tuples(header["domain"]))
    if is_legacy:
        return legacy.LegacyWeights(networks["shape"], networks["growth"], arrays["drag"], domain)
    stored = _with_tuples(header["axes"])
    shape, early = (
        AcousticSpline(**stored[name] | {"axis": AcousticAxis(**stored[name]["axis"])})
        for name in ("shape", "early")
    )
    axes = Axes(shape, EvenSpline(**stored["growth"]), early, stored["handover"])
    return Weights(**networks, domain=domain, axes=axes)


def load_weights(path: Path) -> tuple[AnyWeights, dict[str, Any]]:
    """The weights and their header."""
    try:
        header, arrays = read_archive(path, _FORMAT, _VERSION)
        weights, trained_with = _from_parts(header, arrays), header["conventions"]
    except (KeyError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged: its header lacks or garbles {error}.") from error
    if other := {
        n: value for n, value in trained_with.items() if CONVENTIONS.get(n, value) != value
    }:
        raise ValueError(f"{path} was trained with other conventions than this release's: {other}.")
    return weights, header
