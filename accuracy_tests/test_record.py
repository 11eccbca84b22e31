"""The shipped validation.json describes the shipped weights, under today's claims and limits."""

import json

import jsonschema
import pytest

from emu_pk._io.record import SHIPPED_RECORD, validation_record
from emu_pk.reference.designs import HELD_OUT, cosmologies
from emu_pk.reference.folders import SUITE
from emu_pk.reference.inputs import LEVELS
from emu_pk.validation.claims import declared_in
from emu_pk.validation.limits import entry_of, limit_of, target_of

pytestmark = pytest.mark.gate
REMEDY = "Run `pytest accuracy_tests --update-record`."
SLACK, ROUNDING = 2.5, 0.0002  # the second is what float32 changes between processors, in per cent


@pytest.fixture(scope="module")
def record():
    return validation_record()


def test_it_follows_its_schema(record):
    jsonschema.validate(record, json.loads(SHIPPED_RECORD.with_suffix(".schema.json").read_bytes()))


def test_it_is_of_a_complete_passing_run(record):
    assert record["complete"] and record["passed"], REMEDY


def test_it_is_of_these_weights(record, scorer):
    assert record["emulator"] == scorer.subject.identity(), REMEDY


def test_it_has_these_claims_and_limits(record):
    recorded = {name: (entry["limit"], entry["target"]) for name, entry in record["claims"].items()}
    assert recorded == {c.id: (limit_of(c), target_of(c)) for c in declared_in(SUITE).claims()}, (
        REMEDY
    )


def test_every_limit_is_near_the_worst_figure_that_it_holds(record):
    """Or near that figure's floor. The live solves depend on the compiler, and so are left out."""
    figures = {}
    for claim in declared_in(SUITE).claims():
        entry, key = record["claims"][claim.id], (entry_of(claim), claim.statistic, limit_of(claim))
        figures[key] = max(figures.get(key, ROUNDING), entry["value"], entry["floor"] or 0)
    loose = {key: value for key, value in figures.items() if key[2] > SLACK * value}
    assert [key for key in loose if key[0] != "live-store"] == []


def test_it_has_these_words_for_them(record):
    kinds = [kind for kind in declared_in(SUITE).kinds if not kind.limit_in_band]
    assert list(record["kinds"].values()) == [kind.description() for kind in kinds], REMEDY


def test_it_has_this_reference_and_these_designs(record):
    assert record["reference"]["settings"] == LEVELS, REMEDY
    for name, design in HELD_OUT.items():
        drawn = [[*p.given.values()] for p in cosmologies(design)]
        assert record["designs"][name]["cosmologies"] == drawn, REMEDY
