"""What Cobaya's likelihoods ask of a theory, each as a function of a `Point`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from emu_pk._arrays import Array, Real
from emu_pk.cosmology.background_domain import BACKGROUND_DOMAIN
from emu_pk.cosmology.distances import distance_between
from emu_pk.cosmology.domain import Domain
from emu_pk.cosmology.errors import OutsideDomain
from emu_pk.cosmology.verdicts import range_problems, refuse
from emu_pk.derived.integrals import RADIUS_RANGE
from emu_pk.interfaces.codes.camb import CAMB
from emu_pk.interfaces.codes.code import Code, checked
from emu_pk.interfaces.codes.outputs import BY_REDSHIFT, DERIVED, OF_THE_SPECTRUM, Output, Point
from emu_pk.linear.axes import AcousticAxis

PAIRED_DISTANCE = "angular_diameter_distance_2"
LACKING = {
    **dict.fromkeys(("Cl", "unlensed_Cl", "lensed_scal_Cl"), "there are no CMB spectra"),
    "source_Cl": "there are no angular spectra",
    **dict.fromkeys(("CAMBdata", "CLASS_background", "CLASS_thermodynamics"), "no solver runs"),
}
_FIELDS = {("delta_tot", "delta_tot"): "m", ("delta_nonu", "delta_nonu"): "cb"}
# Dense only through the BAO, since Cobaya's spline through the grid is most of a step's time.
_AXIS, _USUAL_HORIZON = AcousticAxis(9.0, 0.0, 3.0, 70.0), 110.0  # Mpc/h
_SAME_REDSHIFT = 1e-8  # closer ones differ by rounding, and a spline through both is singular
_USUAL_H = (0.5, 0.9)  # a range in Mpc must hold for these; at other h, a point may be rejected


class Product(NamedTuple):
    compute: Output
    # From its values and h, to what Cobaya keeps.
    finish: Callable[[Array, float], Any] = lambda values, _: values


def needs_spectrum(key: Any) -> bool:
    return isinstance(key, tuple) or key in OF_THE_SPECTRUM


def is_nonlinear(key: Any) -> bool:
    return isinstance(key, tuple) and key[:2] == ("Pk_grid", True)


def _grid_redshifts(code: Code, request: Any, requested: Mapping[Any, Any]) -> Array:
    """CAMB's grid has all that were asked of it. CLASS's runs from 0, and is fine throughout."""
    asked = [request["z"]]
    if code is CAMB:
        asked = [each["z"] if each else [0.0] for k, each in requested.items() if needs_spectrum(k)]
    z = np.unique(np.concatenate(asked, dtype=float))
    z = z[np.diff(z, prepend=-np.inf) > _SAME_REDSHIFT]
    if code is CAMB:
        return z
    nodes = np.geomspace(1, 1 + max(z.max(), 1), max(int(13 * np.log1p(z.max())), 24)) - 1
    return np.sort(np.append(z, nodes[np.abs(nodes[:, None] - z).min(axis=1) > 0.005]))


def _power_grid(key: Any, z: Array, k_max: float, domain: Domain) -> Product:
    in_mpc = (10 * domain.k[0], domain.k[1] * _USUAL_H[0])
    refuse(range_problems("k_max", np.array(k_max), in_mpc, " /Mpc"))
    ends = domain.k[0], min(k_max / domain.outer["h"][0], domain.k[1])
    k = np.clip(_AXIS.nodes(*(_USUAL_HORIZON * end for end in ends)) / _USUAL_HORIZON, *ends)

    def compute(at: Point) -> Real:
        options = at.code.nonlinear(at.inputs).options if is_nonlinear(key) else {}
        method = at.emulator.pk_nonlinear if is_nonlinear(key) else at.emulator.pk
        power = method(k, z, at.p, field=_FIELDS[key[-2:]], **options) / at.p.h**3
        problem = "k_max = {:g} /Mpc is beyond {:g} h/Mpc at h = {:.4g}."
        reaches = k_max <= domain.k[1] * at.p.h
        return checked(
            power, reaches, lambda: OutsideDomain(problem.format(k_max, domain.k[1], at.p.h))
        )

    return Product(compute, lambda power, h: (k * h, z, power))


def _sigma_grid(key: Any, request: Any) -> Product:
    z, radii = (np.array(request[name], dtype=float) for name in ("z", "R"))
    in_mpc = (RADIUS_RANGE[0] / _USUAL_H[0], RADIUS_RANGE[1] / _USUAL_H[1])
    refuse(range_problems("R", radii, in_mpc, " Mpc"))
    return Product(
        lambda at: at.emulator.sigma(radii, z, at.p, field=_FIELDS[key[-2:]], h_units=False),
        lambda sigma, _: (z, radii, sigma),
    )


def _by_redshift(key: str, z: Array, at: Point) -> Real:
    if key == PAIRED_DISTANCE:
        return distance_between(at.p, z[:, 0], z[:, 1], at.xp)
    return BY_REDSHIFT[key](at, z)


def product(key: Any, requested: Mapping[Any, Any], code: Code, domain: Domain) -> Product:
    """`requested` is Cobaya's, with the redshifts as its pools hold them."""
    if key in LACKING:
        raise ValueError(f"Remove the likelihood that asks for {key}: {LACKING[key]}.")
    if (request := requested[key]) is None:
        if key not in DERIVED:
            raise ValueError(f"Remove {key}, which is no derived parameter of this theory.")
        return Product(DERIVED[key], lambda value, _: value.item())
    z = np.array(request["z"], dtype=float)
    refuse(range_problems("z", z, (domain if needs_spectrum(key) else BACKGROUND_DOMAIN).z))
    if not isinstance(key, tuple):
        return Product(partial(_by_redshift, key, z))
    if key[-2:] not in _FIELDS:
        raise ValueError(f"Ask for delta_tot or delta_nonu, and not {' with '.join(key[-2:])}.")
    if key[0] == "sigma_R":
        return _sigma_grid(key, request)
    return _power_grid(key, _grid_redshifts(code, request, requested), request["k_max"], domain)
