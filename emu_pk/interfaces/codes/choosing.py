"""Which code a Cobaya input was written for, and which of its parameters that code reads."""

from collections.abc import Collection, Mapping

from emu_pk.interfaces.codes.camb import CAMB
from emu_pk.interfaces.codes.classy import CLASS
from emu_pk.interfaces.codes.code import Code, slot_of

CODES = {code.name: code for code in (CAMB, CLASS)}

type Sources = Mapping[str, Collection[str]]  # those from which each parameter is worked out


def read_by(code: Code, parameters: Collection[str], sources: Sources) -> list[str]:
    """A sampled `logA` is no input if `As` is worked out from it, even if it is not dropped."""
    superseded = {
        source
        for name in parameters
        for source in sources.get(name, ())
        if not code.knows(source) or (slot_of(name) and slot_of(source) == slot_of(name))
    }
    return [name for name in parameters if name not in superseded]


def choose_code(parameters: Collection[str], settings: Collection[str], sources: Sources) -> Code:
    """Settings and final parameters decide. Only if they do not, those that feed others do."""
    feeders = {source for name in parameters for source in sources.get(name, ())}
    final = [*settings, *(name for name in parameters if name not in feeders)]
    for has_feeders in (False, True):
        telling = {
            code: [
                name
                for name in (read_by(code, parameters, sources) if has_feeders else final)
                if code.knows(name) and not other.knows(name)
            ]
            for code, other in ((CAMB, CLASS), (CLASS, CAMB))
        }
        if any(telling.values()):  # if both have names, the other's are then refused one by one
            return max(telling, key=lambda code: len(telling[code]))
    raise ValueError(
        "These parameters would suit both camb and classy, whose defaults differ: camb has a "
        "neutrino of 0.06 eV, and classy none. Set `stands_in_for: camb` or `classy`."
    )
