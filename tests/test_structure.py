"""The layers import in one direction, and a parameter stands in one table."""

import ast
import shutil
from pathlib import Path

import pytest

import emu_pk

PACKAGE = Path(emu_pk.__file__).parent
# Each imports only from those before it.
LAYERS = [
    "_arrays", "_io", "cosmology", "linear", "derived", "calling", "emulator", "conversions",
    "__init__", "interfaces", "reference", "training", "validation", "validate",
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
    table = tmp_path / "emu_pk" / "cosmology" / "parameters.py"
    row = """    T_cmb: Annotated[Real, Facts(
        (2.7, 2.75), core=(2.7, 2.75), step=0.01, spellings=_spelt(camb="temp_cmb"), unit="K",
    )] = 2.7255
"""
    before, _, after = table.read_text().partition("\n    def __hash__")
    # A bound moves too.
    table.write_text(
        f"{before.replace('(0.50, 0.90)', '(0.4, 1.0)')}{row}\n    def __hash__{after}"
    )
    (tmp_path / "table.txt").write_text(
        "ombh2 omch2 h ns logA sum_mnu temp_cmb[K]\n0.022 0.12 0.7 0.96 3 0 2.71\n"
    )
    script = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
from pathlib import Path
from emu_pk import PLANCK_2018, PkEmulator
from emu_pk.cosmology.domain import TRAINING_DOMAIN
from emu_pk.cosmology.for_class import physics_inputs
from emu_pk.cosmology.vectors import as_floats
from emu_pk.interfaces.tables import read_cosmologies
from emu_pk.reference import differences, generate, store, training_design

emu, warm = PkEmulator(backend="numpy"), PLANCK_2018.replace(T_cmb=2.74)
print(emu.pk(0.1, 0, PLANCK_2018.to_vector()[:11]))
assert TRAINING_DOMAIN.contains(as_floats(warm.replace(h=0.95)))
assert not emu.contains(warm) and not emu.contains(PLANCK_2018.replace(h=0.95))
assert as_floats(read_cosmologies(Path({str(tmp_path / "table.txt")!r})).rows[0]).T_cmb == 2.71
assert "T_cmb" in differences.DIFFERENCED and physics_inputs(as_floats(warm))["T_cmb"] == 2.74
solves = store.Store({str(PACKAGE.parent / "solves")!r})
assert generate.missing(solves, training_design.TrainingDesign().requests()[:200]) == []
"""
    expected = emu_pk.PkEmulator(backend="numpy").pk(0.1, 0, emu_pk.PLANCK_2018)
    assert float(run_script(script)) == expected
