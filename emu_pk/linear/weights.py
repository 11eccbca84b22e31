"""Weights on disk: plain arrays, with the domain, axes and physics that they were trained for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emu_pk._io.archive import DamagedFile, read_archive, write_archive
from emu_pk.cosmology.constants import CONVENTIONS
from emu_pk.cosmology.domain import Box, Domain
from emu_pk.cosmology.parameters import DEFAULTS, TABLE
from emu_pk.linear import features
from emu_pk.linear.axes import AcousticAxis, Axes
from emu_pk.linear.migrations import migrated
from emu_pk.linear.model import Weights
from emu_pk.linear.network import Network

SHIPPED = Path(__file__).parents[1] / "data" / "weights.npz"
_FORMAT = "emu_pk weights"
_VERSION = 3


def save_weights(path: Path, weights: Weights, provenance: Mapping[str, Any]) -> None:
    networks = {"shape": weights.shape, "growth": weights.growth}
    arrays = {
        f"{name}_{index}": np.asarray(layer, dtype=np.float32)
        for name, network in networks.items()
        for index, layer in enumerate((*network.hidden, network.output))
    }
    header = {
        "conventions": CONVENTIONS,
        "domain": weights.domain._asdict(),
        "axes": weights.axes._asdict() | {"acoustic": weights.axes.acoustic._asdict()},
        "features": weights.features,
        "layers": {name: len(network.hidden) + 1 for name, network in networks.items()},
        "provenance": provenance,
    }
    write_archive(path, _FORMAT, _VERSION, header, arrays | {"drag": weights.drag})


def _box(stored: Mapping[str, list[float]]) -> Box:
    """A parameter that is newer than the weights was at its default while they trained."""
    bounded = (name for name, facts in TABLE.items() if facts.core)
    return {name: tuple(stored.get(name) or 2 * [DEFAULTS[name]]) for name in bounded}  # type: ignore[misc]


def _from_parts(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Weights:
    def network(name: str) -> Network:
        # In float64, which NumPy would otherwise convert them to on every call.
        *hidden, output = (
            arrays[f"{name}_{i}"].astype(float) for i in range(header["layers"][name])
        )
        return Network(tuple(hidden), output)

    domain, axes = header["domain"], header["axes"]
    domain = domain | {name: _box(domain[name]) for name in ("core", "wide")}
    domain |= {name: tuple(domain[name]) for name in ("k", "z")}
    axes = axes | {
        "acoustic": AcousticAxis(**axes["acoustic"]),
        "growth_k": tuple(axes["growth_k"]),
    }
    return Weights(
        network("shape"),
        network("growth"),
        arrays["drag"],
        Domain(**domain),
        Axes(**axes),
        header["features"],
    )


def load_weights(path: Path) -> tuple[Weights, dict[str, Any]]:
    """The weights and their header."""
    try:
        header, arrays = migrated(*read_archive(path, _FORMAT, _VERSION))
        weights, trained_with = _from_parts(header, arrays), header["conventions"]
    except (KeyError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged: its header lacks or garbles {error}.") from error
    if other := {
        n: value for n, value in trained_with.items() if CONVENTIONS.get(n, value) != value
    }:
        raise ValueError(f"{path} was trained with other conventions than this release's: {other}.")
    if weights.features not in features.VERSIONS:
        raise ValueError(
            f"{path} needs version {weights.features} of the features. Upgrade emu_pk."
        )
    return weights, header
