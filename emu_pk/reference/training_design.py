"""The training solves: endless seeded sequences over the whole domain, of which a prefix is used.

Massless solves are cheap, and teach everything but the neutrinos. Massive ones teach what the
masses add. Each comes in bands of k, with fewer cosmologies where the modes cost more.

The stored solves follow from every number here. To cover more, add strata, and turns for them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, cycle, islice
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from emu_pk._arrays import Array, Range, Truth, within
from emu_pk.cosmology.background import Background, acoustic_scale, slowest_expansion
from emu_pk.cosmology.parameters import NAMES, Parameters
from emu_pk.linear.axes import AcousticAxis
from emu_pk.reference.inputs import Zone
from emu_pk.reference.regions import CORE, DRAWN_FROM, REGIONS, WIDE, in_core, is_solvable
from emu_pk.reference.request import Modes, Request

# The primordial spectrum divides out exactly, so every training solve has this one.
N_S, LN10A_S = 1.0, 3.0
# Chebyshev nodes in ln(1 + z). They pass z = 5 to pin the slope there.
REDSHIFTS = np.round(6.6 ** ((1 - np.cos(np.linspace(0, np.pi, 9))) / 2) - 1, 4)


def _near_wide(p: Parameters) -> Truth:
    today, early = DRAWN_FROM.dark_energy_today_and_early(p)
    return (p.w0 + p.wa < 0) & (today > -0.02) & (early < 0.13)


class Stratum(NamedTuple):
    """A part of the domain that is sampled on its own."""

    box: Mapping[str, Range]  # with "w0+wa" in place of "wa" to reach the early dark energy
    accepts: Callable[[Parameters], Truth]
    pushes: int = 1  # how often its points are moved towards the walls


def _by_early_w(box: Mapping[str, Range], **ranges: Range) -> dict[str, Range]:
    early_w = ranges.pop("early_w")
    return {("w0+wa" if n == "wa" else n): r for n, r in box.items()} | ranges | {"w0+wa": early_w}


def _in_wide_box(p: Parameters) -> Truth:
    return _near_wide(p) & (p.wa > -3.05) & (p.wa < 2.05)


def _in_dark_energy_era(p: Parameters) -> Truth:
    return _in_wide_box(p) & (Background(p).dark_energy_fraction(1 / 6) > 0.6)


def _deep_in_era(p: Parameters) -> Truth:
    return _in_wide_box(p) & (Background(p).dark_energy_fraction(1 / 25) > 0.65)


def _with_early_fraction(stratum: Stratum, bounds: Range, pushes: int) -> Stratum:
    """The part of `stratum` where dark energy's share at recombination is within `bounds`."""

    def accepts(p: Parameters) -> Truth:
        return stratum.accepts(p) & within(DRAWN_FROM.dark_energy_today_and_early(p)[1], bounds)

    return Stratum(stratum.box, accepts, pushes)


def _has_big_bang(p: Parameters) -> Truth:
    return _near_wide(p) & (slowest_expansion(p) > 0)


def _near_bounce(p: Parameters) -> Truth:
    return _has_big_bang(p) & (slowest_expansion(p) < 0.4)


_LIGHT = WIDE | {"omega_cdm": (0.05, 0.08)}
STRATA = {
    "core": Stratum(CORE, in_core),
    "wide": Stratum(WIDE, _near_wide),
    "survey": Stratum(REGIONS["survey"].box, _near_wide),
    "core_early": Stratum(_by_early_w(CORE, w0=(-0.9, -0.5), early_w=(-0.3, -1e-4)), in_core),
    "wide_early": Stratum(_by_early_w(WIDE, w0=(-2.5, 1.0), early_w=(-0.5, -1e-4)), _in_wide_box),
    "dark_energy_era": Stratum(
        _by_early_w(WIDE, w0=(-0.5, 1.0), early_w=(-1.3, -1e-4)), _in_dark_energy_era
    ),
    "light_era": Stratum(
        _by_early_w(_LIGHT, w0=(-0.5, 1.0), early_w=(-1.3, -1e-4)), _in_dark_energy_era
    ),
    "light": Stratum(_LIGHT, _has_big_bang),
    "near_bounce": Stratum(_LIGHT | {"Omega_k": (-0.15, 0.0), "w0": (-3.0, -1.0)}, _near_bounce),
}
# With w0 + wa near 0, dark energy dilutes almost as fast as matter, and is up to 60 % of the
# total at recombination.
_UNDILUTED = Stratum(_by_early_w(CORE, w0=(-0.62, -0.5), early_w=(-0.06, -1e-5)), in_core)
_STIFF_TODAY = Stratum(_by_early_w(WIDE, w0=(0.0, 1.0), early_w=(-0.45, -1e-4)), _in_wide_box)
STRATA |= {
    "era_walls": Stratum(
        _by_early_w(_LIGHT, w0=(0.3, 1.0), early_w=(-0.9, -0.15)), _deep_in_era, pushes=4
    ),
    "light_walls": STRATA["light"]._replace(pushes=5),
    "early_corner": _with_early_fraction(_UNDILUTED, (0.3, 1.0), pushes=3),
    "early_vertex": _with_early_fraction(_UNDILUTED, (0.5, 1.0), pushes=4),
    "negative_early": _with_early_fraction(_UNDILUTED, (-1.0, -0.001), pushes=3),
    "early_limit": _with_early_fraction(_STIFF_TODAY, (0.04, 1.0), pushes=4),
    "early_stall": Stratum(
        _LIGHT | {"Omega_k": (-0.15, -0.08), "w0": (-1.5, 0.5), "wa": (-3.0, -1.5)},
        lambda p: _has_big_bang(p) & (slowest_expansion(p) < 0.6),
        pushes=3,
    ),
    "core_early_walls": STRATA["core_early"]._replace(pushes=5),
    "wide_walls": Stratum(WIDE, _has_big_bang, pushes=5),
}
# Early dark energy is 2 % of the volume and most of the difficulty.
BULK = (
    "core", "wide", "core_early", "core", "wide_early", "wide",
    "core", "survey", "core_early", "wide", "core", "wide_early",
)  # fmt: skip
# Where there is little matter, or it never rules, the spectrum changes fastest.
EXTREMES = ("dark_energy_era", "light_era", "light", "light_era", "near_bounce")
WALLS = ("era_walls", "light_walls")
EARLY_CORNER = ("early_corner", "early_vertex")
VERTICES = ("negative_early", "early_limit", "early_stall", "core_early_walls", "wide_walls")
_TURNS = (*[BULK, BULK, BULK, EXTREMES] * 2, WALLS, EARLY_CORNER, VERTICES, VERTICES)


def _draw_stratum(stratum: Stratum, count: int, seed: tuple[int, ...]) -> Array:
    """Parameter vectors. The mass fractions are uniform over the simplex."""
    shift = np.random.default_rng(seed).random(len(stratum.box) + 2)
    sobol = qmc.Sobol(len(shift), scramble=False)
    rows = np.empty((0, len(NAMES)))
    while len(rows) < count:
        unit = (sobol.random(max(sobol.num_generated, 1024)) + shift) % 1
        pushed = unit
        for _ in range(stratum.pushes):
            # Halfway to Chebyshev spacing, since a fit is weakest at the walls.
            pushed = (pushed + (1 - np.cos(np.pi * pushed)) / 2) / 2
        drawn = {
            name: low + (high - low) * column
            for (name, (low, high)), column in zip(stratum.box.items(), pushed.T, strict=False)
        }
        if "w0+wa" in drawn:
            drawn["wa"] = drawn.pop("w0+wa") - drawn["w0"]
        first, second = np.sort(unit[:, -2:], axis=1).T
        p = Parameters(n_s=N_S, ln10A_s=LN10A_S, nu_r1=first, nu_r2=second - first, **drawn)
        batch = np.round(np.column_stack(np.broadcast_arrays(*p)), 6)
        rows = np.concatenate([rows, batch[stratum.accepts(Parameters(*batch.T))]])
    return rows[:count]


def draw(count: int, seed: int, strata: Sequence[str]) -> Array:
    """The first `count` rows of a sequence that visits `strata` in turn."""
    rota = np.resize(strata, count)
    rows = np.empty((count, len(NAMES)))
    for number, (name, stratum) in enumerate(STRATA.items()):
        rows[rota == name] = _draw_stratum(stratum, int(np.sum(rota == name)), (seed, number))
    return rows


def _massless(count: int, strata: Sequence[str]) -> list[Parameters]:
    return [Parameters(*row)._replace(sum_mnu=0.0) for row in draw(count, 1001, strata).tolist()]


# One hierarchy serves one, two or three equal masses; `None` is three distinct ones, at thrice
# the cost. The length is prime to those of the rotas, so every stratum meets every split.
_EQUAL, _SINGLE, _PAIR = (1 / 3, 1 / 3), (0.0, 0.0), (0.0, 0.5)
_SPLITS = (_EQUAL, _SINGLE, _PAIR, _EQUAL, _SINGLE, None, _EQUAL)


def _massive(count: int, strata: Sequence[str]) -> list[Parameters]:
    cosmologies = []
    for index, row in enumerate(draw(count, 1002, strata).tolist()):
        p = Parameters(*row)
        nu_r1, nu_r2 = _SPLITS[index % len(_SPLITS)] or (p.nu_r1, p.nu_r2)
        # Crowd towards light states, where the response bends most and the data point.
        sum_mnu = round(0.002 + 0.61 * (float(p.sum_mnu) / 0.6) ** 1.5, 6)
        cosmologies.append(p._replace(sum_mnu=sum_mnu, nu_r1=nu_r1, nu_r2=nu_r2))
    return cosmologies


def _solvable(cosmologies: list[Parameters]) -> Iterator[Parameters]:
    return compress(cosmologies, np.asarray(is_solvable(Parameters.of(np.array(cosmologies)))))


class Band(NamedTuple):
    zone: Zone
    u: Array  # k times the acoustic scale
    size: int  # how many cosmologies


class Family(NamedTuple):
    sequence: Callable[[int, Sequence[str]], list[Parameters]]
    axis: AcousticAxis
    bands: tuple[Band, ...]

    def cosmologies(self, count: int) -> list[Parameters]:
        """The rotas' sequences, interleaved."""
        sequences = {rota: _solvable(self.sequence(count, rota)) for rota in set(_TURNS)}
        return [next(sequences[rota]) for rota in islice(cycle(_TURNS), count)]

    def shortened(self, size: int) -> Family:
        return self._replace(bands=tuple(band._replace(size=size) for band in self.bands))

    def requests(self, band: Band) -> list[Request]:
        return [
            Request(p, [Modes(band.zone, _wavenumbers(band.u, p))], REDSHIFTS)
            for p in self.cosmologies(band.size)
        ]


def _wavenumbers(u: Array, p: Parameters) -> list[float]:
    # Seven digits of the scale, so that the last bit of `exp` cannot change the cache key.
    return list(np.asarray(u) / float(f"{acoustic_scale(p):.7g}"))


def _family(
    sequence: Callable[[int, Sequence[str]], list[Parameters]],
    axis: AcousticAxis,
    counts: tuple[int, int, int],
) -> Family:
    u = np.array([float(f"{node:.6g}") for node in axis.nodes(0.004, 50000.0)])
    zones: tuple[Zone, ...] = ("acoustic", "small", "tail")
    pieces = np.split(u, np.searchsorted(u, [45.0, 1000.0]))
    return Family(sequence, axis, tuple(map(Band, zones, pieces, counts, strict=False)))


MASSLESS = _family(_massless, AcousticAxis(1.7, 1.8, 1.1, 70.0), (3072, 720, 528))
MASSIVE = _family(_massive, AcousticAxis(1.0, 1.4, 0.75, 45.0), (1512, 360, 132))


class TrainingDesign(NamedTuple):
    massless: Family = MASSLESS
    massive: Family = MASSIVE

    def requests_by_family(self) -> dict[str, list[Request]]:
        return {
            name: [request for band in family.bands for request in family.requests(band)]
            for name, family in self._asdict().items()
        }

    def requests(self) -> list[Request]:
        """Interleaved, so that an interrupted run has a like share of every band."""
        ranked = [
            (index / band.size, request)
            for family in self
            for band in family.bands
            for index, request in enumerate(family.requests(band))
        ]
        return [request for _, request in sorted(ranked, key=lambda pair: pair[0])]
