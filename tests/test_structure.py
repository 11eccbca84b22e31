"""The layers import in one direction, and a parameter stands in one table."""

import ast
import shutil
from pathlib import Path

import pytest

import emu_pk

PACKAGE = Path(emu_pk.__file__).parent
# Each imports only from those before it.
LAYERS = [
    "_arrays", "_io", "cosmology", "linear", "derived", "nonlinear", "calling", "emulator",
    "conversions", "__init__", "interfaces", "reference", "training", "validation", "validate",
]  # fmt: skip
MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__main__.py"]  # but commands


def layer_of(module):
    return LAYERS.index([*module.split("."), "__init__"][1])


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    paths = [path for path in MODULES if path.relative_to(PACKAGE).parts[0].split(".")[0] == layer]
    imported = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.ImportFrom):
            imported.add(node.module)
        elif isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
    ours = [module for module in imported if module.split(".")[0] == "emu_pk"]
    assert paths and [module for module in ours if layer_of(module) > LAYERS.index(layer)] == []


def test_every_module_is_in_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].split(".")[0] for path in MODULES} == set(LAYERS)


def test_a_new_row_of_the_table_reaches_everything_and_harms_nothing_stored(run_script, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "emu_pk")
    table, standard = (
        tmp_path / "emu_pk" / "cosmology" / f"{n}.py" for n in ("parameters", "standard")
    )
    row = """    cs2_fld: Annotated[Real | None, Facts(
        (0.5, 1.0), step=0.01, spellings=_spelt(chains="sound"),
    )] = None
"""
    table.write_text(table.read_text().replace("    alpha_s: Ann", f"{row}    alpha_s: Ann"))
    standard.write_text(
        standard.read_text().replace("_CONSTANT = {", '_CONSTANT = {"cs2_fld": 1.0, ')
    )
    (tmp_path / "table.txt").write_text(
        "ombh2 omch2 h ns logA sum_mnu sound\n0.022 0.12 0.7 0.96 3 0 0.7\n"
    )
    script = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
from pathlib import Path
from emu_pk import PLANCK_2018, PkEmulator
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.vectors import as_floats
from emu_pk.interfaces.tables import read_cosmologies
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference import designs, differences, generate, store

emu, slow = PkEmulator(backend="numpy"), PLANCK_2018.replace(cs2_fld=0.6)
print(emu.pk(0.1, 0, PLANCK_2018.to_vector()))
assert TRAINING_DOMAIN.contains(as_floats(slow))
assert not emu.contains(slow) and emu.contains(slow.replace(cs2_fld=1.0, N_eff=4.0))
assert Parameters.of(read_cosmologies(Path({str(tmp_path / "table.txt")!r})).rows).cs2_fld == 0.7
assert "cs2_fld" in differences.DIFFERENCED and physics_inputs(as_floats(slow))["cs2_fld"] == 0.6
solves = store.Store({str(PACKAGE.parent / "accuracy_tests" / "solves")!r})
assert generate.missing(solves, designs.spectrum_requests(designs.HELD_OUT["extended"])) == []
"""
    expected = emu_pk.PkEmulator(backend="numpy").pk(0.1, 0, emu_pk.PLANCK_2018)
    assert float(run_script(script)) == expected
