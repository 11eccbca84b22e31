"""Every solve that the suite's claims need."""

from emu_pk.reference.folders import SUITE
from emu_pk.reference.request import Request
from emu_pk.reference.samples import Point
from emu_pk.validation.claims import declared_in


def catalogue(split: str) -> dict[str, list[Request]]:
    """By design. The held-out claims of the worst known cases also read the development spectra."""
    points: list[Point] = []
    for kind in declared_in(SUITE).kinds:
        of_floor = [kind.floor.sample] if kind.floor and kind.floor.sample else []
        for sample in [*kind.samples.values(), *of_floor] if kind.needs_solves else ():
            points += sample(split)
    designs: dict[str, dict[str, Request]] = {}
    seen: set[str] = set()
    # Those solved one level up come last, since they borrow the other designs' solves.
    for point in sorted(points, key=lambda point: point.design == "higher"):
        new = {request.key: request for request in point.requests if request.key not in seen}
        designs.setdefault(point.design, {}).update(new)
        seen.update(new)
    return {name: list(requests.values()) for name, requests in designs.items() if requests}
