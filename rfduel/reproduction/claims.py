"""A paper's claim, what we measure of it, and the verdict that follows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfduel.report.html import shown
from rfduel.sweeps.statistics import Estimate, summarise

HOLDS, CONDITIONAL, FAILS = "holds", "holds under conditions", "fails"
NEARLY_ALWAYS = 0.9
RULE = (
    "Each claim is checked in one or more settings. It holds if every check passes, fails if none does, and "
    "otherwise holds under conditions. A check on a mean uses its whole 95% interval. A share of runs or "
    f"layouts passes if its interval lies above {NEARLY_ALWAYS:.0%}."
)


@dataclass(frozen=True)
class Measure:
    """With its 95% interval, which an exact value does not have."""

    name: str
    value: float
    low: float = math.nan
    high: float = math.nan
    is_share: bool = False

    @property
    def nearly_always(self) -> bool:
        return self.low >= NEARLY_ALWAYS

    @property
    def interval(self) -> list[float] | None:
        return None if math.isnan(self.low) else [self.low, self.high]

    def __str__(self) -> str:
        value, low, high = (
            f"{number:.1%}" if self.is_share else shown(number)
            for number in (self.value, self.low, self.high)
        )
        return f"{self.name}: {value}" + f" [{low}, {high}]" * bool(self.interval)


def mean(name: str, values: np.ndarray | Estimate, is_share: bool = False) -> Measure:
    """Of one value for each run or layout."""
    estimate = values if isinstance(values, Estimate) else summarise(values)
    return Measure(name, estimate.mean, *estimate.ci95, is_share)


def share(name: str, values: Any) -> Measure:
    return mean(name, np.asarray(values), is_share=True)


def median(name: str, values: np.ndarray) -> Measure:
    estimate = summarise(values)
    return Measure(name, estimate.median, *estimate.median_ci95)


@dataclass(frozen=True)
class Claim:
    where: str
    says: str
    measures: list[Measure]
    checks: dict[str, bool]
    """Whether the claim is true in each setting that was tried."""

    @property
    def verdict(self) -> str:
        """
        >>> Claim("Fig. 1", "x > 0", [], {"here": True, "there": False}).verdict
        'holds under conditions'
        """
        return HOLDS if all(self.checks.values()) else CONDITIONAL if any(self.checks.values()) else FAILS

    @property
    def conditions(self) -> str:
        true, false = (
            [name for name, passed in self.checks.items() if passed == side] for side in (True, False)
        )
        return " ".join(
            f"{word} {'; '.join(names)}." for word, names in (("True", true), ("Not", false)) if names
        )

    def as_data(self) -> dict[str, Any]:
        measures = [
            {"name": measure.name, "value": measure.value, "ci95": measure.interval}
            for measure in self.measures
        ]
        checks = {name: bool(passed) for name, passed in self.checks.items()}
        return {
            "where": self.where,
            "says": self.says,
            "verdict": self.verdict,
            "checks": checks,
            "measures": measures,
        }
