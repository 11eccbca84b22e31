"""Where the suite and the committed solves live."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the suite inside the package; a checkout has it alongside.
SUITE = next(
    (folder for folder in [_PACKAGE / "accuracy_tests"] if folder.is_dir()),
    _PACKAGE.parent / "accuracy_tests",
)
SUITE_SOLVES = SUITE / "solves"  # all that do not train: held out, for development, and searched
EXAMPLES = SUITE.parent / "examples"  # one of which the suite scores
TRAINING_SOLVES = _PACKAGE.parent / "solves"
TEACHER_FILE = SUITE / "teacher.npz"  # that of the shipped weights, which the search uses
PINNED_FILE = SUITE / "pinned.json"
