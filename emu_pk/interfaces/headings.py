"""What a table's headings mean. One that may set the cosmology is understood, or refused."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from emu_pk.cosmology.constants import FIXED_PHYSICS
from emu_pk.cosmology.names import OTHERS, advice, fold, meanings, misspelt, parameter_set_by
from emu_pk.cosmology.parameters import ALTERNATIVES, DEFAULTS, INPUT_NAMES, QUANTITIES, TABLE

_GREEK = str.maketrans({"Ω": "Omega", "ω": "omega", "σ": "sigma", "ν": "nu", "Σ": "sum_"})  # noqa: RUF001
_MARKUP = re.compile(r"\\(mathrm|rm|text)\b|[$\\]|\*$")  # LaTeX, and GetDist's mark of the derived
_BRACKETS = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
_UNITS = {name: each.unit for name, each in QUANTITIES.items()}
_UNITS |= {"mnu": "eV"}
_UNIT_SPELLINGS = {
    "": r"|1|dimensionless",
    "km/s/Mpc": r"km/s/mpc|km/s\^?1?mpc\^?1|kms\^?1mpc\^?1",
}
_TODAY = r"(z=)?0(\.0*)?"
# Physics that other codes add, and words for ours that are no known spelling.
_PHYSICS_PARTS = re.compile(
    r"omega|^om\w*h2|mnu|neutrino|massive|massless|hierarchy|ordering|sterile|ncdm|neff|nnu|tcmb"
    r"|yhe|helium|nrun|running|reio|pivot|curvature|darkenergy|dcdm|isocurv|^fede$|^fr0$"
)
_PHYSICS_WORDS = re.compile(
    r"w[0-9apz]?|w0wa|nu\d?|m[123]|fld|ppf|cs2|cdm|wdm|idm|idr|ede|scf|axion|cdi|nid|niv"
    r"|mu0|sigma0|fr0|alpha1"
)
_STATISTICS = ("chi2", "minuslog", "loglike", "logpost", "logprior")


class Heading(NamedTuple):
    typed: str
    meanings: set[str]  # among `INPUT_NAMES` and `OTHERS`
    factor: float | None  # to our unit; none if what stands in brackets makes it another quantity

    @property
    def name(self) -> str | None:
        """What it certainly is."""
        return next(iter(self.meanings)) if len(self.meanings) == 1 and self.factor else None


def _factor(name: str, brackets: str) -> float | None:
    unit = _UNITS.get(name, "")
    if unit == "eV" and brackets.strip() == "meV":
        return 1e-3
    allowed = _UNIT_SPELLINGS.get(unit, unit.lower()) + f"|{_TODAY}" * (name in ALTERNATIVES)
    return 1.0 if re.fullmatch(allowed, fold(brackets)) else None


def read_heading(typed: str) -> Heading:
    bare = _MARKUP.sub("", typed).translate(_GREEK).strip()
    if (found := meanings(bare)) or not (parts := _BRACKETS.fullmatch(bare)):
        return Heading(typed, found, 1.0)
    found = meanings(parts[1].rstrip("*"))
    return Heading(typed, found, _factor(min(found), parts[2]) if found else 1.0)


def count_parameters(cells: Sequence[str]) -> int:
    return sum(bool(read_heading(cell).meanings) for cell in cells)


def may_be_physics(typed: str) -> bool:
    folded, words = fold(typed.translate(_GREEK)), re.split(r"[\W_]+", typed.lower())
    found = _PHYSICS_PARTS.search(folded) or any(map(_PHYSICS_WORDS.fullmatch, words))
    return bool(found) and not folded.startswith(_STATISTICS)


def _objection(heading: Heading, given: Collection[str | None]) -> str | None:
    """Why a column that is not read may not be passed over either."""
    if not heading.meanings:
        wanted = [name for name in INPUT_NAMES if (parameter_set_by(name) or name) not in given]
        if nearest := misspelt(heading.typed, wanted):
            return f"the nearest is {nearest!r}"
        return "it may set the cosmology" if may_be_physics(heading.typed) else None
    if all((name := parameter_set_by(each)) and name in given for each in heading.meanings):
        return None  # it follows from the columns that are read
    if len(heading.meanings) > 1:
        return f"it may be {' or '.join(sorted(heading.meanings))}, which differ; write which"
    (name,) = heading.meanings
    if name in OTHERS:
        return advice(name, INPUT_NAMES)
    unit = f" in {_UNITS[name]}" if _UNITS.get(name) else ""
    return f"what stands in brackets makes it another quantity than {name}{unit}"


def unsplit_mass(typed: str) -> str:
    return (
        f"{typed!r} does not say how the mass is split, and in CAMB it is usually one state. Give "
        "neutrinos=single, degenerate, normal or inverted, as an argument or a table's column."
    )


class Layout(NamedTuple):
    """The columns of one header, by index."""

    headings: list[Heading]
    read: dict[str, int]  # by argument of `make_cosmology`
    fixed: dict[int, str]  # those that must hold the value of this fixed physics
    flatness: int | None  # dark energy's share, if nothing else gives the curvature
    unsplit_mass: bool  # whether the mass comes under a name that does not say how it is split
    unused: list[str]


def _readable(headings: Sequence[Heading], supplied: Collection[str]) -> dict[str, int]:
    read: dict[str, int] = {}
    for index, heading in enumerate(headings):
        if (name := "sum_mnu" if heading.name == "mnu" else heading.name) not in INPUT_NAMES:
            continue
        if name in read:
            first = headings[read[name]].typed
            raise ValueError(f"columns {first!r} and {heading.typed!r} both give {name}.")
        read[name] = index
    for name in supplied:
        for other, index in read.items():
            if (parameter_set_by(name) or name) == (parameter_set_by(other) or other):
                raise ValueError(f"{name} is given, but column {headings[index].typed!r} sets it.")
    for name, facts in TABLE.items():
        # A chain also holds derived parameters. Of these, the first that it has was sampled.
        for derived in [each for each in (name, *facts.alternatives) if each in read][1:]:
            del read[derived]
    return read


def choose_columns(
    cells: Sequence[str], supplied: Collection[str], ignored: Collection[str]
) -> Layout:
    """`supplied` names values that come from elsewhere, and `ignored` columns to pass over."""
    headings = [Heading(c, set(), 1.0) if c in ignored else read_heading(c) for c in cells]
    read = _readable(headings, supplied)
    given = {parameter_set_by(name) or name for name in (*read, *supplied)}
    fixed, flatness, unused, problems = {}, None, [], []
    for index, heading in enumerate(headings):
        if index in read.values() or not heading.typed:
            continue
        if heading.name == "Omega_Lambda" and "Omega_k" not in given:
            flatness = index
        elif heading.name in FIXED_PHYSICS and heading.name != "Omega_Lambda":
            fixed[index] = heading.name
        elif heading.typed not in ignored and (objection := _objection(heading, given)):
            problems.append(f"column {heading.typed!r} is not understood: {objection}.")
        else:
            unused.append(heading.typed)
    if problems:
        raise ValueError("\n  ".join([*problems, "Rename or remove what is not understood."]))
    if missing := [name for name in TABLE if name not in given and name not in DEFAULTS]:
        raise ValueError(" ".join(f"{name} is missing: give {name}=VALUE." for name in missing))
    is_split = "neutrinos" in given or {"nu_r1", "nu_r2"} <= given
    unsplit = "sum_mnu" in read and headings[read["sum_mnu"]].name == "mnu" and not is_split
    return Layout(headings, read, fixed, flatness, unsplit, unused)
