"""What other codes call things, and what to say about a name that is not ours."""

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

from emu_pk.cosmology.constants import FIXED_PHYSICS
from emu_pk.cosmology.parameters import ALTERNATIVES, INPUT_NAMES, QUANTITIES, TABLE


def spellings(*codes: str) -> dict[str, str]:
    """Our name for each spelling of these codes, or of all."""
    return {
        spelling: name
        for name, facts in QUANTITIES.items()
        for code, listed in facts.spellings.items()
        for spelling in listed
        if code in codes or not codes
    }


class Other(NamedTuple):
    """A quantity that is no input of ours, though other codes take it."""

    spellings: str
    advice: str
    follows_from: str | None = None  # the parameter beside which it can only be derived


def _fixed(name: str, others: str) -> Other:
    return Other(f"{name} {others}", f"{name} is fixed at {FIXED_PHYSICS[name]}; leave it out")


_SPLIT = "and how it is split as neutrinos: 'single', 'degenerate', 'normal' or 'inverted'"
OTHERS: dict[str, Other] = {
    "k_pivot": _fixed("k_pivot", "pivot_scalar"),
    "cs2_fld": _fixed("cs2_fld", "cs2"),
    "N_ur": Other("N_ur", "give N_eff, which counts the massive states too", "N_eff"),
    "beta_s": Other("beta_s nrunrun", "pass any such spectrum as `primordial`"),
    "mnu": Other("mnu m_nu", f"give the mass as sum_mnu, {_SPLIT}. CAMB's is usually one state"),
    "m_ncdm": Other("m_ncdm N_ncdm deg_ncdm", f"give the total mass as sum_mnu, {_SPLIT}"),
    "omega_nu": Other(
        "omega_nu omega_ncdm omnuh2 omeganuh2 Omega_nu Omega_ncdm",
        "give sum_mnu, which is 93.14 eV times the physical density",
        "sum_mnu",
    ),
    "omega_m": Other(
        "omega_m omegamh2 ommh2 omegamh3",
        "omega_m is Omega_m h^2 in CLASS, but Omega_m in CosmoSIS; give Omega_m or omega_cdm",
        "omega_cdm",
    ),
    "omega_c": Other(
        "omega_c",
        "it is Omega_cdm h^2 in papers, but Omega_cdm in CosmoSIS; give omega_cdm or Omega_cdm",
        "omega_cdm",
    ),
    "Omega_Lambda": Other(
        "Omega_Lambda omegal Omega_de Omega_fld",
        "dark energy is what is left; give Omega_k",
        "Omega_k",
    ),
    "w0wa": Other("w0wa w0+wa", "give w0 and wa", "wa"),
    "theta_s": Other(
        "100*theta_s theta_s_100 theta_s theta theta_MC theta_MC_100 cosmomc_theta thetastar",
        "give h or H0 instead",
        "h",
    ),
    "S8": Other("S8", "give sigma8, which is S8 / sqrt(Omega_m / 0.3)", "ln10A_s"),
}  # fmt: skip


def fold(name: str) -> str:
    """Without letter case or spacing."""
    return re.sub(r"[\s_{}-]", "", name).lower()


_EXACT = {name: name for name in INPUT_NAMES} | spellings()
_EXACT |= {each: name for name, other in OTHERS.items() for each in other.spellings.split()}
_FOLDED: dict[str, set[str]] = {}
for _spelling, _name in _EXACT.items():
    _FOLDED.setdefault(fold(_spelling), set()).add(_name)


def meanings(typed: str) -> set[str]:
    """What a name may stand for, among `INPUT_NAMES` and `OTHERS`.

    Letter case and spacing are free, except that Omega is a fraction and omega a physical density.
    Run together, as in `omegab`, it is CAMB's spelling of the fraction.
    """
    if typed in _EXACT:
        return {_EXACT[typed]}
    if typed.isalpha() and typed.lower() in _EXACT:
        return {_EXACT[typed.lower()]}
    found = _FOLDED.get(fold(typed), set())
    if len(found) > 1 and re.match(r"Omega|omega[\s_-]", typed):
        return {name for name in found if name[0] == typed[0]}
    return found


def parameter_set_by(meaning: str) -> str | None:
    """For one of `INPUT_NAMES` or `OTHERS`."""
    if meaning in OTHERS:
        return OTHERS[meaning].follows_from
    return next((n for n, facts in TABLE.items() if meaning in (n, *facts.alternatives)), None)


def misspelt(typed: str, valid: Iterable[str]) -> str | None:
    """The valid name that `typed` is a slip of the fingers away from, if any."""

    def likeness(option: str) -> float:
        ours, theirs = (fold(text).replace("0", "o") for text in (option, typed))

        if sorted(ours) == sorted(theirs):
            return 1 + (option[0] == typed[:1])
        # Another subscript is another species, unless it only repeats a letter.
        if theirs.startswith("omega") and re.sub(r"(.)\1", r"\1", theirs) != ours:
            return 0
        return difflib.SequenceMatcher(None, ours, theirs).ratio() if len(ours) > 3 else 0

    nearest = max(valid, key=likeness, default=None)
    return nearest if nearest and likeness(nearest) > 0.8 else None


def advice(meaning: str, valid: Iterable[str]) -> str:
    if meaning in OTHERS:
        return OTHERS[meaning].advice
    if meaning in valid:
        return f"here it is called {meaning!r}"
    if meaning in ALTERNATIVES:
        return f"give {parameter_set_by(meaning)!r}, or pass {meaning} to `make_cosmology`"
    return "remove it"


def unknown_name(name: object, valid: Iterable[str], kind: str = "parameter") -> str:
    """A sentence that rejects the name of a quantity, and says what to do where that is known."""
    valid, rejection = list(valid), f"Unknown {kind} {name!r}"
    if len(found := meanings(str(name))) > 1:
        return f"{rejection}; it may be {' or '.join(sorted(found))}, which differ. Write which."
    if found:
        return f"{rejection}: {advice(min(found), valid)}."
    nearest = misspelt(str(name), valid)
    return f"{rejection}; the nearest is {nearest!r}." if nearest else f"{rejection}."


def unknown_choice(value: object, valid: Iterable[str], kind: str) -> str:
    valid = list(valid)
    nearest = misspelt(str(value), valid)
    hint = f"; the nearest is {nearest!r}" if nearest else ""
    return f"Unknown {kind} {value!r}{hint}. Choose from {', '.join(map(repr, valid))}."


def class_name(name: str) -> str:
    return next((theirs for theirs, ours in spellings("classy").items() if ours == name), name)
