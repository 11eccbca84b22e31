"""CosmoSIS's chains, whose header holds the values and options of the run."""

import configparser
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from emu_pk.interfaces.chains.chain import Chain, Wishes, cells_of, converter
from emu_pk.interfaces.codes.camb import CAMB
from emu_pk.interfaces.codes.code import SPLIT, Inputs, slot_of
from emu_pk.interfaces.codes.cosmosis_names import NAMES, camb_settings, in_camb_names
from emu_pk.interfaces.headings import may_be_physics

_SECTION = "cosmological_parameters"
_COUNTS = ("massive_nu", "massless_nu")  # of an older module
_WEIGHTS = ("weight", "log_weight")


def _typed(text: str) -> Any:
    with suppress(ValueError):
        return float(text)
    return {"t": True, "true": True, "f": False, "false": False}.get(text.lower(), text)


def _embedded(comments: list[str], name: str) -> dict[str, dict[str, Any]]:
    """One of the ini files in the header, by section."""
    text = "\n".join(line.lstrip("#").strip() for line in comments)
    found = re.search(rf"START_OF_{name}_INI\n(.*)END_OF_{name}_INI", text, re.DOTALL)
    parser = configparser.ConfigParser(
        strict=False, interpolation=None, allow_no_value=True, inline_comment_prefixes=(";", "#")
    )
    try:
        parser.read_string(found[1] if found else "")
    except configparser.Error as error:
        raise ValueError(f"the {name.lower()} in its header cannot be read: {error}") from None
    return {
        section.lower(): {key: _typed(value) for key, value in parser[section].items() if value}
        for section in parser.sections()
    }


def _in_camb_names(values: Inputs) -> dict[str, Any]:
    values = dict(values)
    if "massive_nu" in values:
        values.setdefault("num_massive_neutrinos", values["massive_nu"])
    if "massless_nu" in values:
        values.setdefault("nnu", values["massless_nu"] + values.get("massive_nu", 0))
    return in_camb_names(values)


def _slots(names: Any) -> set[str | None]:
    return set(map(slot_of, _in_camb_names(dict.fromkeys(names, 0.5))))


def recognise(path: Path, comments: list[str], wishes: Wishes) -> Chain | None:
    header = next((line for line in comments if f"{_SECTION}--" in line.lower()), None)
    if header is None:
        return None
    columns, sections = cells_of(header.replace("#", "")), _embedded(comments, "VALUES")
    values = sections.get(_SECTION, {})
    named = {c: c.lower().partition("--")[2] for c in columns if c.lower().startswith(_SECTION)}
    named = {c: name for c, name in named.items() if not {c, name} & {*wishes.ignored}}
    fixed = {n: x for n, x in values.items() if type(x) is float and n not in wishes.ignored}
    # The values say which were sampled. Without them, a derived column is in upper case.
    read = {c: name for c, name in named.items() if (name in values if values else not c.isupper())}
    if unknown := [n for n in (*read.values(), *fixed) if n not in (*NAMES, *_COUNTS)]:
        if suspect := [name for name in unknown if may_be_physics(name)]:
            raise ValueError(f"{suspect[0]} is not understood, and may set the cosmology.")
        read = {column: name for column, name in read.items() if name not in unknown}
    for column, name in named.items():
        known = [*fixed, *read.values()]
        if name not in known and name in NAMES and _slots([*known, name]) - _slots(known):
            read[column] = name
    options = _embedded(comments, "PARAMS")
    modules = [options.get(n, {}) for n in str(options.get("pipeline", {}).get("modules")).split()]
    solver = next((x for x in modules if "camb" in Path(str(x.get("file"))).name), {})
    # Neither the dark energy's perturbations nor the solver's choices change a row's cosmology.
    settings = camb_settings(solver) | {"dark_energy_model": "ppf"}
    settings = {
        n: x for n, x in settings.items() if n not in ("recombination_model", "halofit_version")
    }
    stated = [*_in_camb_names(dict.fromkeys([*fixed, *read.values()], 0.5)), *settings]
    given = {*map(slot_of, stated), *map(slot_of, wishes.supplied)}
    if "sum_mnu" not in given and any("consistency" in str(x.get("file")) for x in modules):
        fixed, stated = fixed | {"mnu": 0.0}, [*stated, "mnu"]  # as that module would set it
    elif not values and SPLIT not in given and "mnu" in stated:
        raise ValueError("its header lacks the values of the run, so give neutrinos= and the rest.")
    convert = converter(CAMB, settings, stated, wishes, has_defaults=False)
    feedback = sections.get("halo_model_parameters", {})
    return Chain(
        columns,
        list(read),
        lambda x: convert(_in_camb_names(fixed | {name: x[c] for c, name in read.items()})),
        next((name for name in _WEIGHTS if name in columns), None),
        tuple(name for name, x in feedback.items() if type(x) is float),
    )
