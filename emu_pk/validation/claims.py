"""The claims that the suite makes, and their limits."""

import tomllib
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from emu_pk.domain import Range
from emu_pk.parameters import FIELDS
from emu_pk.reference import differences
from emu_pk.reference.catalogue import PINNED, SUITE, TRUNCATION_PARAMETERS, ZERO_MASS
from emu_pk.reference.held_out import REDSHIFTS
from emu_pk.reference.regions import REGIONS
from emu_pk.validation.metrics import BANDS, QUANTILES

LIMITS_FILE = SUITE / "limits.toml"
USER = "user"  # the sample from --cosmologies
USER_BAND = "band"  # the metric from --k-range
REGION_METRICS = ("amplitude", "shape", "total", "acoustic", "horizon")
EXACT = ("ln10A_s", "n_s")
DERIVATIVES = (*differences.DIFFERENCED, ZERO_MASS, "z", *EXACT)
FIELD_QUANTITIES = (
    "sigma", "sigma_slope", "sigma8", "S8", "fsigma8", "growth_factor", "growth_rate",
    "correlation",
)  # fmt: skip
BACKGROUND_QUANTITIES = (
    "hubble", "comoving_distance", "angular_diameter_distance", "Omega_m", "r_drag",
)  # fmt: skip
# About the reference and the designs, so they hold whichever emulator is scored.
REFERENCE_METRICS = ("live", "reference_floor", "derivative_floor", "truncation")


class Claim(NamedTuple):
    """That a statistic of a metric, over a sample of cosmologies, is within its limit."""

    metric: str
    sample: str
    field: str | None = None
    z: float | None = None
    statistic: str = "max"

    @property
    def id(self) -> str:
        z = None if self.z is None else f"z{self.z:g}"
        parts = (self.metric, self.sample, self.field, z, self.statistic)
        return "-".join(part for part in parts if part is not None)

    @property
    def limit_names(self) -> tuple[str, ...]:
        """Under what its limit may be filed, most specific first."""
        name = f"{self.metric}-{self.sample}"
        return (name,) if self.z is None else (f"{name}-z{self.z:g}", name)


def _claims(
    metrics: Any,
    samples: Any,
    fields: Any = (None,),
    redshifts: Any = (None,),
    statistics: Any = QUANTILES,
) -> list[Claim]:
    return [Claim(*parts) for parts in product(metrics, samples, fields, redshifts, statistics)]


@cache
def declared_claims() -> tuple[Claim, ...]:
    """Everything that a complete run must assert."""
    return (
        *_claims(REGION_METRICS, REGIONS, FIELDS, REDSHIFTS),
        *_claims(["tail"], ["core"], FIELDS, REDSHIFTS),
        *_claims(["total"], PINNED, FIELDS, REDSHIFTS, ["max"]),
        *_claims(["derivative"], DERIVATIVES, FIELDS, differences.REDSHIFTS),
        *_claims(["quantity"], FIELD_QUANTITIES, FIELDS),
        *_claims(["quantity"], BACKGROUND_QUANTITIES),
        *_claims(["derivative_floor"], differences.DIFFERENCED, FIELDS, [0.0], ["median"]),
        *_claims(["derivative_floor"], ["z"], FIELDS, [0.0, 0.5, 1.0, 2.0], ["median"]),
        *_claims(["truncation"], TRUNCATION_PARAMETERS, FIELDS, [0.0], ["max"]),
        *_claims(["reference_floor"], ["total", "horizon", "tail"], FIELDS, statistics=["max"]),
        Claim("forecast", "galaxy_survey", "cb"),
        Claim("live", "store"),
        Claim("separation", "held_out"),
    )


def user_claims(has_table: bool, band: Range | None) -> list[Claim]:
    """The claims for --cosmologies and --k-range. Only one design is solved into the tail."""
    metrics = [USER_BAND] if band else REGION_METRICS
    in_tail = band is not None and band[1] > BANDS["tail"][0]
    samples = [USER] if has_table else ["core"] if in_tail else REGIONS
    return _claims(metrics, samples, FIELDS, REDSHIFTS)


@cache
def _limits_file() -> dict[str, Any]:
    return tomllib.loads(LIMITS_FILE.read_text(encoding="utf-8"))


def _look_up(table: str, claim: Claim) -> float | None:
    entries = _limits_file()[table]
    found = (entries.get(name, {}).get(claim.statistic) for name in claim.limit_names)
    return next((value for value in found if value is not None), None)


def limit_of(claim: Claim, band: Range | None = None) -> float:
    """A user's cosmologies get the loosest region's limit, and a user's band that of its parts."""
    if claim.sample == USER:
        return max(limit_of(claim._replace(sample=region), band) for region in REGIONS)
    if band and claim.metric == USER_BAND:
        parts = (claim._replace(metric=name) for name in ("horizon", "total", "tail"))
        return max(
            limit_of(part._replace(sample="core") if part.metric == "tail" else part)
            for part in parts
            if BANDS[part.metric][0] <= band[1] and band[0] <= BANDS[part.metric][1]
            if band[0] != BANDS[part.metric][1] and band[1] != BANDS[part.metric][0]
        )
    limit = _look_up("limits", claim)
    if limit is None:
        raise LookupError(f"{LIMITS_FILE} has no {claim.statistic} for {claim.limit_names[-1]}.")
    return limit


def target_of(claim: Claim) -> float | None:
    """The figure aimed for, where the limit has not yet come down to it."""
    return _look_up("unmet_targets", claim)


def minimum_count(claim: Claim) -> int:
    counts = _limits_file()["minimum_counts"]
    return counts.get(claim.metric) or counts.get(claim.sample, 1)
