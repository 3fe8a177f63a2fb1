"""The HQLA paper's experiments, on the `secrecy` scenario and on random layouts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rfduel.agents.secrecy.equilibria import Equilibria
from rfduel.agents.secrecy.payoffs import Rules, gains_of, profile_of
from rfduel.backends import Setup
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.reproduction.drawing import CurveBuilder
from rfduel.scenario import SecrecyScenario, game_of, load_scenario
from rfduel.sweeps.batch import play
from rfduel.sweeps.curves import Curve

LISTEN_COSTS = (0.8, 0.5, 0.2)
PAPER_COST = 0.5
HOLD_SLOTS, SHORT_HOLD_SLOTS = 500, 100
WINDOW_SLOTS = 20
SETTLED, PURE = 0.9, 0.99
_AS_IN_THE_PAPER = {"alice.policy": "hqla", "eavesdroppers.policy": "hqla"}
_RANDOM_LAYOUTS = {"random_layout.eavesdroppers": 3}


@dataclass(frozen=True)
class Played:
    """Many seeds of one scenario. What has a runs axis is of the last slot, unless it says otherwise."""

    utility_curve: Curve
    power_curves: Floats
    """(slots, powers): the mean probabilities."""
    jam_curves: Floats
    utility: Floats
    """Over the last quarter."""
    first_level: Ints
    level: Ints
    profile: Ints
    pure: Bools
    """Whether Alice plays one power with probability 0.99."""
    convergence_slot: dict[int, Floats]
    """For each hold: the slot from which one power first keeps probability 0.9 that long, or infinity."""


def secrecy_scenario(overrides: dict[str, Any]) -> SecrecyScenario:
    scenario = load_scenario("secrecy", _AS_IN_THE_PAPER | overrides)
    assert isinstance(scenario, SecrecyScenario)
    return scenario


def play_secrecy(scenario: SecrecyScenario, runs: int) -> Played:
    seeds = scenario.seed + np.arange(runs)
    tally, utility = game_of(scenario, seeds).tally(scenario.slots), CurveBuilder(WINDOW_SLOTS)
    convergence = {hold: np.full(runs, np.inf) for hold in (HOLD_SLOTS, SHORT_HOLD_SLOTS)}
    held, streak = np.zeros((2, runs), dtype=np.int64)
    labels, each_run = np.arange(1.0, len(scenario.alice.powers) + 1), np.full(runs, 1 / runs)
    power_curves, jam_curves = [], []
    record: Any
    for slot, record in play(Setup(scenario=scenario), seeds):
        tally.add_slot(record)
        utility.add_slot(record.utility)
        power_curves.append(each_run @ record.power_probability)
        jam_curves.append(each_run @ record.jam_probability)
        if slot == 1:
            first_level = (record.power[:, None] == scenario.alice.powers).argmax(axis=1)
        favourite = (record.power_probability >= SETTLED) @ labels  # 0 where there is none
        streak, held = (streak * (favourite == held) + 1) * (favourite > 0), favourite
        for hold, since in convergence.items():
            since[(streak == hold) & (since > slot)] = slot - hold + 1
    return Played(
        utility.curve(),
        np.array(power_curves),
        np.array(jam_curves),
        tally.metrics()["utility"],
        first_level,
        record.power_probability.argmax(axis=1),
        profile_of(record.jam_probability > 0.5),
        record.power_probability.max(axis=1) >= PURE,
        convergence,
    )


class Arena:
    """The paper's three algorithms and three costs, played on one layout or on one for each seed."""

    def __init__(self, runs: int, random_layouts: bool) -> None:
        self._overrides, self.runs = _RANDOM_LAYOUTS if random_layouts else {}, runs
        self.scenario = self.variant({})
        self.by_cost = {cost: self.play({"eavesdroppers.listen_cost": cost}) for cost in LISTEN_COSTS}
        self.hqla = self.by_cost[PAPER_COST]
        self.saql = self.play({"eavesdroppers.policy": "random"})
        self.rs = self.play({"alice.policy": "random"})
        self.rules = self.rules_with({})
        self.games = [Equilibria(rules.payoffs()) for rules in self.rules]

    def variant(self, overrides: dict[str, Any]) -> SecrecyScenario:
        return secrecy_scenario(self._overrides | overrides)

    def play(self, overrides: dict[str, Any]) -> Played:
        return play_secrecy(self.variant(overrides), self.runs)

    def rules_with(self, overrides: dict[str, Any]) -> list[Rules]:
        """One for each layout."""
        scenario = self.variant(overrides)
        seeds = scenario.seed + np.arange(self.runs if scenario.random_layout else 1)
        return [Rules(scenario, gains) for gains in gains_of(scenario, seeds)]

    def ends_in(self, played: Played, tables: list[Bools]) -> Bools:
        """Whether each run's last outcome is marked in its layout's table of (powers, profiles)."""
        marked: Bools = np.array(tables)[np.arange(self.runs) % len(tables), played.level, played.profile]
        return marked
