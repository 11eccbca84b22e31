"""What the suite's options ask for."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from emu_pk._arrays import Range, within
from emu_pk._io.record import SHIPPED_RECORD
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference import samples
from emu_pk.reference.designs import SMALL_UP_TO, spectrum_request
from emu_pk.reference.generate import generate, missing
from emu_pk.reference.regions import DRAWN_FROM
from emu_pk.reference.request import Request
from emu_pk.reference.store import Store
from emu_pk.validation.claims import Kind
from emu_pk.validation.limits import USER
from emu_pk.validation.subject import Subject
from emu_pk.validation.user_sample import UserSample

_FEWEST_ROWS = {"median": 3, "p90": 10}  # from which that statistic means something
_SECONDS_PER_MASS = 8  # of one core, for each distinct neutrino mass


class Question(NamedTuple):
    """What is being scored. With nothing set, it is the gate on the shipped weights."""

    emulator: str | None
    weights: Path | None
    k_range: Range | None
    cosmologies: Path | None
    development: bool

    @property
    def is_gate(self) -> bool:
        return not any(self)

    @property
    def is_about_our_claims(self) -> bool:
        """Whether it scores our model, with whatever weights, on the suite's own samples."""
        return not (self.emulator or self.k_range or self.cosmologies)

    @property
    def split(self) -> str:
        return "development" if self.development else "held-out"

    @property
    def reaches_the_tail(self) -> bool:
        return self.k_range is not None and self.k_range[1] > SMALL_UP_TO

    def user_requests(self, sample: UserSample | None) -> list[Request]:
        rows = sample.table.rows[sample.drawn].tolist() if sample else []
        return [spectrum_request(Parameters(*row), tail=self.reaches_the_tail) for row in rows]

    def _asks_for(self, kind: Kind) -> bool:
        if self.k_range or kind.limit_in_band:
            return bool(self.k_range and kind.limit_in_band)
        if self.cosmologies:
            return kind.on_tables
        return not (kind.of_reference and (self.emulator or self.development))

    def kinds(self, declared: Sequence[Kind], user_requests: Sequence[Request]) -> list[Kind]:
        """Those that answer it, each on the samples that it asks about."""
        chosen = []
        for kind in filter(self._asks_for, declared):
            if self.cosmologies:
                kind = replace(kind, samples={USER: lambda _: samples.one_each(user_requests)})
                enough = [
                    s for s in kind.statistics if len(user_requests) >= _FEWEST_ROWS.get(s, 0)
                ]
                kind = replace(kind, statistics=enough)
            elif self.reaches_the_tail:  # only one design is solved so far
                kind = replace(kind, samples={"core": samples.spectra("tail")})
            if self.development:
                kept = {name: each for name, each in kind.samples.items() if each(self.split)}
                kind = replace(kind, samples=kept)
            if self.emulator:  # its thousands of failing cases would say nothing new
                kind = replace(kind, backends=kind.backends[:1], each_cosmology=False)
            chosen.append(kind)
        return chosen


def read_question(option: Any) -> Question:
    band = (option.k_range[0], option.k_range[1]) if option.k_range else None
    question = Question(
        option.emulator, option.weights, band, option.cosmologies, option.development
    )
    if band and not (band[0] < band[1] and all(within(end, DRAWN_FROM.k) for end in band)):
        raise ValueError(
            "--k-range needs LOW < HIGH, both from {:g} to {:g} h/Mpc.".format(*DRAWN_FROM.k)
        )
    if not option.cosmologies and (option.given or option.draws or option.skip_outside):
        raise ValueError("NAME=VALUE, --draws and --skip-outside go with --cosmologies.")
    if question.emulator and question.weights:
        raise ValueError("Give --emulator or --weights, not both.")
    if option.update_record and not question.is_gate:
        raise ValueError(
            "--update-record describes the shipped weights on the held-out designs alone."
        )
    if option.accept_worse and not (option.update_record or question.weights):
        raise ValueError("--accept-worse goes with --weights or --update-record.")
    if not all(reason.strip() for _, reason in option.accept_worse):
        raise ValueError("--accept-worse needs a reason, which the record keeps.")
    if any(
        path and path.resolve() == SHIPPED_RECORD.resolve()
        for path in (option.record, option.report)
    ):
        raise ValueError("Only --update-record may replace the shipped record.")
    return question


def user_store() -> Store:
    from platformdirs import user_cache_path

    return Store(user_cache_path("emu_pk") / "solves")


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
