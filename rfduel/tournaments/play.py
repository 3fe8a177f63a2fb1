"""`rfduel.tournament`: plays each policy in each condition, on the same instances."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from rfduel.agents.hopping.catalogue import GENIE, SENSOR_POLICIES
from rfduel.backends import Setup
from rfduel.core.errors import InputError
from rfduel.core.settings import read_toml, suggest
from rfduel.scenario import load_scenario
from rfduel.sweeps.batch import Batch
from rfduel.sweeps.ledger import Ledger
from rfduel.sweeps.local import LocalPool
from rfduel.sweeps.statistics import Estimate, summarise
from rfduel.tournaments.family import CONDITIONS, Overrides, shapes

MAX_RUNS = 10_000
METRICS = ("regret", "delivered", "estimation_error", "longest_outage")


@dataclass(frozen=True)
class Tournament:
    conditions: list[str]
    policies: list[str]
    runs: int
    """Of each policy in each condition."""
    columns: dict[tuple[str, str], dict[str, np.ndarray]]
    """By (condition, policy): each metric, with one value for each run. Runs are paired."""

    def estimate(self, condition: str, policy: str, metric: str = "regret") -> Estimate:
        return summarise(self.columns[condition, policy][metric])

    @property
    def summary(self) -> list[dict[str, Any]]:
        """What `rfduel tournament --json` prints."""
        return [
            {
                "condition": condition,
                "policy": policy,
                "runs": self.runs,
                "metrics": {name: self.estimate(condition, policy, name)._asdict() for name in METRICS},
            }
            for condition, policy in self.columns
        ]


def tournament(
    policies: Sequence[str] = (),
    conditions: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    *,
    runs: int = 208,
    seed: int = 1,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Tournament:
    """By default every built-in policy meets every condition. `runs` is rounded up to a multiple of 13.

    `overrides` apply to every game, over the condition's settings and the textbook learners' tuning.
    """
    policies = _distinct(policies) or [name for name in SENSOR_POLICIES if name != GENIE]
    conditions = _distinct(conditions) or list(CONDITIONS)
    for condition in conditions:
        if condition not in CONDITIONS:
            raise InputError(f"unknown condition {condition!r}; {suggest(condition, CONDITIONS)}")
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be from 1 to {MAX_RUNS:,}, got {runs:,}")
    if seed < 0:
        raise InputError(f"seed must be at least 0, got {seed}")
    family, tuning = shapes(seed), read_toml(Path(__file__).with_name("tuning.toml"))
    each = math.ceil(runs / len(family))
    cells, batches = list(itertools.product(conditions, policies)), []
    for case, (condition, policy) in enumerate(cells):
        tuned = {f"sensor.{key}": value for key, value in tuning[condition].get(policy, {}).items()}
        for index, shape in enumerate(family):
            settings: Overrides = (
                {"seed": seed, "sensor.policy": policy} | tuned | CONDITIONS[condition](shape)
            )
            scenario = load_scenario(shape.tables(), {**settings, **(overrides or {})})
            batches.append(Batch(Setup(scenario=scenario), case, index * each, each))
    ledger = Ledger(batches, None, progress)
    LocalPool(ledger, workers or psutil.cpu_count() or 1).play()
    columns = {}
    for case, own in itertools.groupby(batches, lambda batch: batch.case):
        parts = [ledger.results[batch.name].columns for batch in own]
        columns[cells[case]] = {name: np.concatenate([part[name] for part in parts]) for name in METRICS}
    return Tournament(conditions, policies, each * len(family), columns)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in names))
