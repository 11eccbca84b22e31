import re

import pytest
import yaml
from cobaya import get_model

from emu_pk import PkEmulator, validation_record
from emu_pk.validation import docs

PAGES = [docs.ROOT / "README.md", *sorted((docs.ROOT / "docs").glob("*.md"))]
STALE = "Run `python -m emu_pk.validation.docs`."


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def test_generated_text_is_fresh():
    for path, text in docs.generated_text(validation_record()).items():
        assert path.read_text(encoding="utf-8") == text, STALE


def test_generated_figures_are_fresh():
    for path in docs.figure_paths().values():
        assert docs.fingerprint(validation_record()).encode() in path.read_bytes(), STALE


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_a_pages_code_runs(page):
    namespace = {}
    exec(compile("\n".join(blocks(page, "python")), str(page), "exec"), namespace)
    assert len(namespace) > 1


def test_the_cobaya_file_runs():
    (text,) = blocks(docs.ROOT / "docs" / "samplers.md", "yaml")
    assert 0.7 < get_model(yaml.safe_load(text)).logposterior([68.0]).derived[0] < 0.9


def test_the_reference_lists_every_method():
    page = (docs.ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in vars(PkEmulator) if name[0] != "_" and f"`{name}" not in page] == []
