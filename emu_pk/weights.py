"""Weights on disk: plain arrays, with the domain and the physics that they were trained for."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emu_pk import domain
from emu_pk.archive import read_archive, write_archive
from emu_pk.constants import CONVENTIONS
from emu_pk.model import Weights
from emu_pk.network import Network

SHIPPED = Path(__file__).parent / "data" / "weights.npz"
_FORMAT = "emu_pk weights"
_VERSION = 2
_INPUTS_ADDED_IN_2 = {"shape": [15] * 4, "growth": [11] * 9}  # where each was inserted
_VALIDITY = {
    "conventions": CONVENTIONS,
    "domain": {
        "k": domain.K_RANGE,
        "z": domain.Z_RANGE,
        "core": domain.CORE,
        "wide": domain.WIDE,
        "wide_max_early_dark_energy": [domain.EARLY_REDSHIFT, domain.MAX_EARLY_FRACTION],
    },
}


def save_weights(path: Path, weights: Weights, provenance: Mapping[str, Any]) -> None:
    networks = {"shape": weights.shape, "growth": weights.growth}
    arrays = {
        f"{name}_{index}": np.asarray(layer, dtype=np.float32)
        for name, network in networks.items()
        for index, layer in enumerate((*network.hidden, network.output))
    }
    layers = {name: len(network.hidden) + 1 for name, network in networks.items()}
    header = _VALIDITY | {"layers": layers, "provenance": provenance}
    write_archive(path, _FORMAT, _VERSION, header, arrays | {"drag": weights.drag})


def _from_version_1(network: Network, added_inputs: list[int]) -> Network:
    """Each layer had its bias as a last row. That becomes the weight of a unit that is always 1."""
    hidden = [np.pad(np.roll(layer, 1, axis=0), ((0, 0), (1, 0))) for layer in network.hidden]
    for layer in hidden:
        layer[0, 0] = 1
    hidden[0] = np.insert(hidden[0], added_inputs, 0, axis=0)
    return Network(tuple(hidden), np.pad(network.output, ((1, 0), (0, 0))))


def load_weights(path: Path) -> tuple[Weights, dict[str, Any]]:
    """The weights and their header."""
    header, arrays = read_archive(path, _FORMAT, _VERSION)
    for aspect, expected in json.loads(json.dumps(_VALIDITY)).items():
        if header[aspect] != expected:
            raise ValueError(
                f"{path} was trained with other {aspect} than this release uses: "
                f"{header[aspect]}, not {expected}."
            )
    networks = {}
    for name, count in header["layers"].items():
        *hidden, output = (arrays[f"{name}_{index}"] for index in range(count))
        networks[name] = Network(tuple(hidden), output)
        if header["format_version"] == 1:
            networks[name] = _from_version_1(networks[name], _INPUTS_ADDED_IN_2[name])
    return Weights(networks["shape"], networks["growth"], arrays["drag"]), header
