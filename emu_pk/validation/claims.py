"""`@claim`, with which a test declares a kind of claim, and finding all that a suite declares."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from itertools import product
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from emu_pk._arrays import Range
from emu_pk.reference.samples import Sample
from emu_pk.validation.metrics import QUANTILES

_REASON = "Limits: "


class Claim(NamedTuple):
    """That a statistic of a metric, over a sample of cosmologies, is within its limit."""

    metric: str
    sample: str
    field: str | None = None
    z: float | None = None
    statistic: str = "max"
    backend: str = "jax"

    @property
    def id(self) -> str:
        metric = self.metric if self.backend == "jax" else f"{self.metric}_{self.backend}"
        z = None if self.z is None else f"z{self.z:g}"
        parts = (metric, self.sample, self.field, z, self.statistic)
        return "-".join(part for part in parts if part is not None)


class Floor(NamedTuple):
    """What the reference cannot resolve: the formula, with CLASS in the emulator's place."""

    stand_in: Callable[..., Any]  # made from the case
    sample: Sample | None = None  # if it is not the claim's own


@dataclass(frozen=True, eq=False)
class Kind:
    """A formula, and the axes along which it is claimed. These are the arguments of `@claim`."""

    formula: FunctionType  # of `emulator` and `solve`: one cosmology's error, as a fraction
    metric: str  # by default, the test's name without `test_`
    title: str  # of its section of the report; kinds may share one
    samples: Mapping[str, Sample]
    fields: Sequence[str | None] = (None,)
    redshifts: Sequence[float | None] = (None,)
    statistics: Sequence[str] = tuple(QUANTILES)
    backends: Sequence[str] = ("jax",)
    floor: Floor | None = None
    each_cosmology: bool = False  # whether each also gets a case of its own
    on_tables: bool = False  # whether `--cosmologies` scores it
    of_reference: bool = False  # whether it holds whichever emulator is scored
    needs_solves: bool = True  # whether its samples go into the catalogue
    by_redshift: bool = False  # whether the report gives each redshift a column
    # For a kind that answers `--k-range` alone: its limit, from the claim and that band.
    limit_in_band: Callable[[Claim, Range], float] | None = None
    details: Callable[..., dict[str, Any]] | None = None  # what it adds to the record, for figures

    @property
    def name(self) -> str:
        return f"{Path(self.formula.__code__.co_filename).resolve()}::{self.formula.__name__}"

    def claims(self) -> list[Claim]:
        axes = (self.samples, self.fields, self.redshifts, self.statistics, self.backends)
        return [Claim(self.metric, *parts) for parts in product(*axes)]

    def description(self) -> dict[str, Any]:
        """For the record, and so the report."""
        meaning, _, reason = " ".join((self.formula.__doc__ or "").split()).partition(_REASON)
        facts = {"title": self.title, "metric": self.metric, "samples": list(self.samples)}
        return facts | {
            "meaning": meaning.strip(),
            "limits": reason,
            "by_redshift": self.by_redshift,
        }


def claim(**declared: Any) -> Callable[[Any], Callable[..., None]]:
    """Turns a formula into a test with a case for each claim. See `Kind` for the arguments.

    The docstring says what the formula measures and then, after "Limits: ", why they are as they
    are. The numbers stand in limits.toml.
    """

    def declare(formula: Any) -> Callable[..., None]:
        if _REASON not in (inspect.getdoc(formula) or ""):
            raise ValueError(
                f"{formula.__name__} must give the reason for its limits, as {_REASON}"
            )

        def test(claim: Claim, judge: Callable[[Claim], None]) -> None:
            judge(claim)

        kind = Kind(formula, **{"metric": formula.__name__.removeprefix("test_")} | declared)
        vars(test).update(kind=kind, place_as=formula)
        test.__name__, test.__doc__ = formula.__name__, formula.__doc__
        return test

    return declare


class Declared(NamedTuple):
    kinds: list[Kind]  # in the order of the report
    tests: set[tuple[Path, str]]  # every test function, whether or not it makes a claim

    def claims(self) -> list[Claim]:
        """Everything that a complete run must assert."""
        return [each for kind in self.kinds if not kind.limit_in_band for each in kind.claims()]


def _imported(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"emu_pk_declarations_{path.stem}", path)
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


@cache
def declared_in(suite: Path) -> Declared:
    """Read apart from pytest's collection, so that a run of one file knows what it left out."""
    modules = {path: _imported(path) for path in sorted(suite.rglob("test_*.py"))}
    tests = {
        (path, name): test
        for path in sorted(modules, key=lambda p: getattr(modules[p], "REPORT_ORDER", len(modules)))
        for name, test in vars(modules[path]).items()
        if name.startswith("test_") and callable(test)
    }
    return Declared([test.kind for test in tests.values() if hasattr(test, "kind")], set(tests))
