"""Looking a claim up in limits.toml."""

import tomllib
from collections.abc import Callable
from functools import cache
from typing import Any

from emu_pk.reference.folders import SUITE
from emu_pk.reference.regions import REGIONS
from emu_pk.validation.claims import Claim

LIMITS_FILE = SUITE / "limits.toml"
USER = "user"  # the sample from --cosmologies


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(LIMITS_FILE.read_text(encoding="utf-8"))


def entry_of(claim: Claim, table: str = "limits") -> str | None:
    """The name of the most specific entry, which is the one that holds."""
    name, z = f"{claim.metric}-{claim.sample}", "" if claim.z is None else f"-z{claim.z:g}"
    entries = (f"{name}-{claim.field}{z}", name + z, f"{name}-{claim.field}", name)
    return next(
        (each for each in entries if claim.statistic in _tables()[table].get(each, {})), None
    )


def _look_up(table: str, claim: Claim) -> float | None:
    entry = entry_of(claim, table)
    return None if entry is None else _tables()[table][entry][claim.statistic]


def limit_of(claim: Claim) -> float:
    if (limit := _look_up("limits", claim)) is None:
        raise LookupError(
            f"{LIMITS_FILE} has no {claim.statistic} for {claim.metric}-{claim.sample}."
        )
    return limit


def for_any_sample(limit: Callable[[Claim], float], claim: Claim) -> float:
    """A user's cosmologies get the loosest region's limit."""
    samples = REGIONS if claim.sample == USER else [claim.sample]
    return max(limit(claim._replace(sample=sample)) for sample in samples)


def target_of(claim: Claim) -> float | None:
    """The figure aimed for, where the limit has not yet come down to it."""
    return _look_up("unmet_targets", claim)


def minimum_count(claim: Claim) -> int:
    counts, names = _tables()["minimum_counts"], (f"{claim.metric}-{claim.sample}", *claim[:2])
    return next((counts[name] for name in names if name in counts), 1)
