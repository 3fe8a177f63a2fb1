"""The POL paper's experiments, on the `hopping` scenario."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from rfduel.backends import Setup
from rfduel.reproduction.drawing import CurveBuilder
from rfduel.scenario import HoppingScenario, load_scenario
from rfduel.sweeps.batch import play
from rfduel.sweeps.study import sweep

POLICIES = {"POL": "pol", "SM": "softmax", "RP": "random"}
RIVALS = ("SM", "RP")
WINDOW = range(400, 461)
EARLY_SLOTS = 50

_REST = [[0, 0, 0, 0]]
ATTACK_MODES: dict[str, Any] = {
    "light": [[0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0], *4 * _REST],
    "the paper's": None,
    "best two": [*5 * [[0, 0, 1, 1]], *2 * _REST],
    "no rest": [[int(channel != phase % 4) for channel in range(4)] for phase in range(7)],
}
"""The paper does not list those of its Fig. 5, so these are ours."""


def hopping_scenario(overrides: dict[str, Any]) -> HoppingScenario:
    scenario = load_scenario("hopping", {"sensor.policy": "pol"} | overrides)
    assert isinstance(scenario, HoppingScenario)
    return scenario


def attack(mode: str) -> dict[str, Any]:
    return {"jammer.pattern": ATTACK_MODES[mode] or hopping_scenario({}).jammer.pattern}


def side_by_side(overrides: dict[str, Any], runs: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each slot's record for each policy, on the same seeds."""
    scenarios = [hopping_scenario(overrides | {"sensor.policy": policy}) for policy in POLICIES.values()]
    games = [play(Setup(scenario=scenario), scenario.seed + np.arange(runs)) for scenario in scenarios]
    for played in zip(*games, strict=True):
        yield played[0][0], {name: record for name, (_, record) in zip(POLICIES, played, strict=True)}


def metrics_of(cases: list[dict[str, Any]], runs: int) -> list[dict[str, np.ndarray]]:
    """Each case's metrics, with one value for each run."""
    return [
        case.columns
        for case in sweep(hopping_scenario({}), runs=runs, cases=cases, save=False, workers=1).cases
    ]


class Contest:
    """POL, SM and RP at the paper's parameters."""

    def __init__(self, runs: int) -> None:
        self.runs, self.scenario = runs, hopping_scenario({})
        self.error = {name: np.zeros(runs) for name in POLICIES}
        self.throughput = {name: np.zeros(runs) for name in POLICIES}
        self.channels = {name: np.zeros((len(WINDOW), runs), dtype=np.int16) for name in POLICIES}
        self.behind_early = np.zeros(runs, dtype=np.bool_)
        """Whether POL's error so far was above both rivals' in some early slot."""
        builders: dict[tuple[str, str], CurveBuilder] = defaultdict(CurveBuilder)
        for slot, records in side_by_side({}, runs):
            for quantity, by_policy in self._add_slot(slot, records).items():
                for name, values in by_policy.items():
                    builders[quantity, name].add_slot(values)
        self.curves = {key: builder.curve() for key, builder in builders.items()}
        """By quantity and policy. A lead is POL's over that rival, seed by seed, and positive if better."""

    def _add_slot(self, slot: int, records: dict[str, Any]) -> dict[str, dict[str, np.ndarray]]:
        error, throughput, pol, softmax = self.error, self.throughput, records["POL"], records["SM"]
        for name, record in records.items():
            error[name] += (record.covariance - error[name]) / slot  # eq. 6
            throughput[name] += record.reward  # eq. 7
            if slot in WINDOW:
                self.channels[name][slot - WINDOW.start] = record.channel
        if slot <= EARLY_SLOTS:
            self.behind_early |= error["POL"] > np.maximum(*(error[rival] for rival in RIVALS))
        return {
            "error": error,
            "throughput": throughput,
            "error lead": {rival: error[rival] - error["POL"] for rival in RIVALS},
            "throughput lead": {rival: throughput["POL"] - throughput[rival] for rival in RIVALS},
            "lead in the slot": {
                "covariance": softmax.covariance - pol.covariance,
                "reward": pol.expected_reward - softmax.expected_reward,
            },
        }


AttackResults = dict[str, dict[str, dict[str, np.ndarray]]]


def play_attack_modes(runs: int) -> AttackResults:
    """By mode, policy and metric."""
    cases = [
        attack(mode) | {"sensor.policy": policy} for mode in ATTACK_MODES for policy in POLICIES.values()
    ]
    metrics = iter(metrics_of(cases, runs))
    return {mode: {name: next(metrics) for name in POLICIES} for mode in ATTACK_MODES}
