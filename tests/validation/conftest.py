import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from emu_pk._io.record import SHIPPED_RECORD, validation_record
from emu_pk.reference.folders import SUITE
from emu_pk.validation import plugin


@pytest.fixture
def run_suite(pytester, monkeypatch):
    """Runs part of the accuracy suite, and returns pytest's result and the record."""
    shutil.copy(Path(__file__).with_name("faults.py"), pytester.path)  # the working directory
    monkeypatch.setenv("PYTHONPATH", str(SUITE.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(pytester.path / "cache"))
    # A bug in the plugin must not be able to replace the real record.
    monkeypatch.setattr(
        plugin, "SHIPPED_RECORD", Path(shutil.copy(SHIPPED_RECORD, pytester.path / "shipped.json"))
    )
    schema = json.loads(SHIPPED_RECORD.with_suffix(".schema.json").read_bytes())

    def run(test, *arguments):
        path = pytester.path / "record.json"
        path.unlink(missing_ok=True)
        result = pytester.runpytest_inprocess(
            plugin.SUITE / test, "-c", SUITE / "standalone.ini", "--noconftest",
            "-p", plugin.__name__, f"--record={path}", *arguments,
            no_reraise_ctrlc=True,
        )  # fmt: skip
        record = validation_record(path) if path.exists() else None
        if record:
            jsonschema.validate(record, schema)
        return result, record

    return run


@pytest.fixture
def tiny_suite(pytester, monkeypatch):
    """In place of the real one: a claim in a subfolder, and a test that makes none."""
    folder = pytester.path / "suite"
    (folder / "deeper").mkdir(parents=True)
    plain = "def test_one():\n    assert 1\ndef test_two():\n    assert 2\n"
    (folder / "test_plain.py").write_text(plain)
    (folder / "deeper" / "test_claim.py").write_text(
        """
from emu_pk.reference.samples import spectra
from emu_pk.validation.claims import claim

@claim(title="Tiny", samples={"lcdm": spectra("lcdm")}, fields=["m"],
       redshifts=[0.0], statistics=["median"])
def test_total(emulator, solve):
    "What it means. Limits: why."
    k = solve.between(1e-3, 10)
    return abs(emulator.pk(k, solve.z, solve.params) / solve.pk(k) - 1).max()
"""
    )
    monkeypatch.setattr(plugin, "SUITE", folder)
    return folder
