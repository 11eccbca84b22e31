"""Weights of earlier formats in today's. The numbers here describe those files for good."""

from typing import Any

import numpy as np

Parts = tuple[dict[str, Any], dict[str, Any]]  # the header and the arrays

_INPUTS_ADDED_IN_2 = {"shape": [15] * 4, "growth": [11] * 9}  # where each was inserted
_AXES_UP_TO_2 = {
    "acoustic": {"per_efold": 3.5, "low_per_efold": 0.0, "per_radian": 2.3, "damping": 55.0},
    "shape_nodes": 192,
    "shape_origin": 22.0,
    "shape_redshift": 5.6,
    "growth_nodes": 48,
    "growth_k": [1e-4, 300.0],
}


def _from_1(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    """Each layer had its bias as a last row. That becomes the weight of a unit that is always 1."""
    arrays = dict(arrays)
    for name, count in header["layers"].items():
        *hidden, output = (f"{name}_{index}" for index in range(count))
        for key in hidden:
            arrays[key] = np.pad(np.roll(arrays[key], 1, axis=0), ((0, 0), (1, 0)))
            arrays[key][0, 0] = 1
        arrays[hidden[0]] = np.insert(arrays[hidden[0]], _INPUTS_ADDED_IN_2[name], 0, axis=0)
        arrays[output] = np.pad(arrays[output], ((1, 0), (0, 0)))
    return header, arrays


def _from_2(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    """The axes, the features and the limit on a stalling expansion stood in the code."""
    domain = dict(header["domain"])
    redshift, fraction = domain.pop("wide_max_early_dark_energy")
    domain |= {"early_redshift": redshift, "max_early_fraction": fraction, "min_expansion": 0.2}
    return header | {"domain": domain, "axes": _AXES_UP_TO_2, "features": 1}, arrays


def migrated(header: dict[str, Any], arrays: dict[str, Any]) -> Parts:
    for step in (_from_1, _from_2)[header["format_version"] - 1 :]:
        header, arrays = step(header, arrays)
    return header, arrays
