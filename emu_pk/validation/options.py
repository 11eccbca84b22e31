"""The suite's command-line options, and what they ask for."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pytest

from emu_pk.domain import K_RANGE, Range, within
from emu_pk.record import SHIPPED_RECORD
from emu_pk.reference.generate import generate, missing
from emu_pk.reference.held_out import spectrum_request
from emu_pk.reference.request import Request
from emu_pk.reference.store import Store
from emu_pk.tables import read_cosmologies
from emu_pk.validation.claims import Claim, declared_claims, user_claims
from emu_pk.validation.metrics import BANDS
from emu_pk.validation.subject import Subject

MAX_USER_COSMOLOGIES = 10_000
_SECONDS_PER_MASS = 8  # of one core, for each distinct neutrino mass


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("emu_pk accuracy suite").addoption
    add("--emulator", metavar="MODULE:FACTORY", help="score what factory() returns")
    add("--weights", type=Path, metavar="FILE", help="score retrained weights")
    add("--k-range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="score a band, in h/Mpc")
    add(
        "--cosmologies", type=Path, metavar="FILE", help="score a table of cosmologies, solved live"
    )
    add("--record", type=Path, metavar="FILE", help="where to write validation.json")
    add("--report", type=Path, metavar="FILE", help="also write a self-contained HTML report")
    add("--abacus", type=Path, metavar="FOLDER", help="also compare with AbacusSummit's spectra")
    add("--camb", action="store_true", help="also compare with high-accuracy CAMB")
    add("--update-record", action="store_true", help="replace the shipped validation.json")


class Question(NamedTuple):
    """What is being scored. With nothing set, it is the gate on the shipped weights."""

    emulator: str | None
    weights: Path | None
    k_range: Range | None
    cosmologies: Path | None

    @property
    def is_gate(self) -> bool:
        return not any(self)

    def claims(self) -> Sequence[Claim]:
        if self.k_range or self.cosmologies:
            return user_claims(self.cosmologies is not None, self.k_range)
        return declared_claims()


def read_question(config: pytest.Config) -> Question:
    option = config.option
    band = (option.k_range[0], option.k_range[1]) if option.k_range else None
    question = Question(option.emulator, option.weights, band, option.cosmologies)
    if band and not (band[0] < band[1] and all(within(end, K_RANGE) for end in band)):
        raise ValueError(
            f"--k-range needs LOW < HIGH, both from {K_RANGE[0]:g} to {K_RANGE[1]:g} h/Mpc."
        )
    if question.emulator and question.weights:
        raise ValueError("Give --emulator or --weights, not both.")
    if option.update_record and not question.is_gate:
        raise ValueError(
            "--update-record describes the shipped weights on the held-out designs alone."
        )
    if any(
        path and path.resolve() == SHIPPED_RECORD.resolve()
        for path in (option.record, option.report)
    ):
        raise ValueError("Only --update-record may replace the shipped record.")
    return question


def user_store() -> Store:
    from platformdirs import user_cache_path

    return Store(user_cache_path("emu_pk") / "solves")


def user_requests(question: Question) -> list[Request]:
    if question.cosmologies is None:
        return []
    table = read_cosmologies(question.cosmologies, max_rows=MAX_USER_COSMOLOGIES)
    tail = question.k_range is not None and question.k_range[1] > BANDS["tail"][0]
    return [spectrum_request(p, tail=tail) for p in table.rows]


def solve_for_user(requests: Sequence[Request], subject: Subject) -> None:
    store = user_store()
    wanted = missing(store, (request for request in requests if subject.contains(request.params)))
    if wanted:
        masses = sum(request.runs[0].inputs.get("N_ncdm", 0.1) for request in wanted)
        minutes = masses * _SECONDS_PER_MASS / 60
        print(
            f"Solving {len(wanted)} cosmologies with CLASS: about {minutes:.1f} core-minutes. "
            f"They are kept in {store.folder}.",
            file=sys.stderr,
        )
        generate(store, wanted)
