"""A perceptron in which a few units of each layer stay linear."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import NUMPY, Namespace
from emu_pk._io.archive import read_archive, write_archive

# They carry trends, and the first input, which is always 1. So no layer needs a bias.
LINEAR_UNITS = 7


def _activation(x: Array, xp: Namespace) -> Array:
    """Shaped like SiLU, but it needs no exponential."""
    square = x * x
    bend = square * xp.rsqrt(1 + square)
    return x + (np.arange(x.shape[-1]) >= LINEAR_UNITS).astype(x.dtype) * bend


class Network(NamedTuple):
    hidden: tuple[Array, ...]
    output: Array

    def last_layer(self, x: Array, xp: Namespace) -> Array:
        for layer in self.hidden:
            x = _activation(xp.product(x, layer), xp)
        return x

    def __call__(self, x: Array, xp: Namespace = NUMPY) -> Array:
        return xp.product(self.last_layer(x, xp), self.output)


def packed(networks: Mapping[str, Network]) -> tuple[dict[str, Any], dict[str, Array]]:
    """A header's entry and the arrays, for an archive."""
    layers = {name: (*network.hidden, network.output) for name, network in networks.items()}
    return {"layers": {name: len(each) for name, each in layers.items()}}, {
        f"{name}_{index}": np.asarray(layer, np.float32)
        for name, each in layers.items()
        for index, layer in enumerate(each)
    }


def unpacked(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> dict[str, Network]:
    """In float64, which NumPy would otherwise convert them to on every call."""
    networks = {}
    for name, count in header["layers"].items():
        *hidden, output = (arrays[f"{name}_{index}"].astype(float) for index in range(count))
        networks[name] = Network(tuple(hidden), output)
    return networks


@dataclass
class SmallFit:
    """One network that ships in a file of its own, and serves any weights."""

    path: Path
    file_format: str
    name: str
    version: int = 1

    @cached_property
    def network(self) -> Network:
        return unpacked(*read_archive(self.path, self.file_format, self.version))[self.name]

    def save(self, path: Path, network: Network, provenance: dict[str, object]) -> None:
        layers, arrays = packed({self.name: network})
        header = layers | {"provenance": provenance}
        write_archive(path, self.file_format, self.version, header, arrays)
