"""`rfduel.tournament`: plays each policy in each condition, on the same instances."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from rfduel.agents.game import MAX_SEED
from rfduel.agents.hopping.catalogue import GENIE, SENSOR_POLICIES
from rfduel.backends import Setup
from rfduel.core.errors import InputError
from rfduel.core.settings import read_toml, suggest
from rfduel.counts import whole_number
from rfduel.policies.registry import with_policy_names
from rfduel.scenario import HoppingScenario, load_scenario
from rfduel.sweeps.batch import Batch
from rfduel.sweeps.ledger import Ledger
from rfduel.sweeps.local import LocalPool, worker_count
from rfduel.sweeps.statistics import Estimate, summarise
from rfduel.tournaments.family import CHANNEL_COUNTS, CONDITIONS, shapes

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
    policies: str | type | Sequence[str | type] = (),
    conditions: str | Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    *,
    runs: int = 208,
    seed: int = 1,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Tournament:
    """By default every built-in policy meets every condition. `runs` is rounded up to a multiple of 13.

    A policy is a name or a class of your own. `overrides` apply to every game, over the condition's
    settings and the textbook learners' tuning.
    """
    names = _distinct(with_policy_names(policies)) or [name for name in SENSOR_POLICIES if name != GENIE]
    conditions, overrides = _distinct(conditions) or list(CONDITIONS), overrides or {}
    for condition in conditions:
        if condition not in CONDITIONS:
            raise InputError(f"unknown condition {condition!r}; {suggest(condition, CONDITIONS)}")
    each = math.ceil(whole_number("runs", runs, 1, MAX_RUNS) / len(CHANNEL_COUNTS))
    seed = whole_number("seed", seed, 0, MAX_SEED + 1 - each * len(CHANNEL_COUNTS))
    workers = worker_count(workers)
    family, tuning = shapes(seed), read_toml(Path(__file__).with_name("tuning.toml"))
    cells, batches = list(itertools.product(conditions, names)), []
    for case, (condition, policy) in enumerate(cells):
        tuned = {f"sensor.{key}": value for key, value in tuning[condition].get(policy, {}).items()}
        for index, shape in enumerate(family):
            settings = tuned | CONDITIONS[condition](shape)
            scenario = load_scenario(
                shape.tables(), {"seed": seed, "sensor.policy": policy, **settings, **overrides}
            )
            if (scenario.seed, cast(HoppingScenario, scenario).sensor.policy) != (seed, policy):
                raise InputError(
                    "a tournament sets `seed` and `sensor.policy` itself: use --seed and --policy"
                )
            batches.append(Batch(Setup(scenario=scenario), case, index * each, each))
    ledger = Ledger(batches, None, progress)
    LocalPool(ledger, workers).play()
    columns = {}
    for case, own in itertools.groupby(batches, lambda batch: batch.case):
        parts = [ledger.results[batch.name].columns for batch in own]
        columns[cells[case]] = {name: np.concatenate([part[name] for part in parts]) for name in METRICS}
    return Tournament(conditions, names, each * len(family), columns)


def _distinct(names: str | Iterable[str]) -> list[str]:
    """A text may hold several names, with commas between them."""
    text = names if isinstance(names, str) else ",".join(names)
    return list(dict.fromkeys(filter(None, (name.strip().lower() for name in text.split(",")))))
