"""Every solve that the suite's claims need."""

from emu_pk.reference.folders import SUITE
from emu_pk.reference.request import Request
from emu_pk.validation.claims import declared_in


def catalogue(split: str) -> dict[str, list[Request]]:
    """By design. The held-out claims of the worst known cases also read the development spectra."""
    designs: dict[str, dict[str, Request]] = {}
    seen: set[str] = set()
    for kind in declared_in(SUITE).kinds:
        of_floor = [kind.floor.sample] if kind.floor and kind.floor.sample else []
        for sample in [*kind.samples.values(), *of_floor] if kind.needs_solves else ():
            for point in sample(split):
                new = {
                    request.key: request for request in point.requests if request.key not in seen
                }
                designs.setdefault(point.design, {}).update(new)
                seen.update(new)
    return {name: list(requests.values()) for name, requests in designs.items() if requests}
