"""Exact answers: what perfect players would do in a scenario."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from rfduel.agents.hopping.exact import critical_loss_rate, cycle_of, why_no_cycle
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.secrecy.commitment import best_commitment
from rfduel.agents.secrecy.continuous import continuous_optimum
from rfduel.agents.secrecy.dynamics import learning_dynamics
from rfduel.agents.secrecy.equilibria import Equilibria, Outcome
from rfduel.agents.secrecy.modes import spell_modes
from rfduel.agents.secrecy.payoffs import Rules
from rfduel.core.errors import InputError
from rfduel.counts import whole_number
from rfduel.scenario import HoppingScenario, ScenarioSource, SecrecyScenario, load_scenario

Answer = dict[str, Any]


def solve(
    scenario: ScenarioSource, overrides: Mapping[str, Any] | None = None, *, slot: int | None = None
) -> Answer:
    """A scenario's exact answer, with the fields of `rfduel solve --json`.

    What the scenario draws at random is drawn by its seed. A secrecy game whose nodes move or whose
    costs change is solved as it stands in `slot`, by default the last.

    >>> solve("secrecy")["weak"]["modes"]
    'jej'
    >>> solve("hopping")["genie"]["schedule"]
    [3, 2, 2, 1, 3, 3, 3]
    """
    loaded = load_scenario(scenario, overrides)
    if isinstance(loaded, HoppingScenario):
        if slot is not None:
            raise InputError("--slot is for the secrecy game; the hopping game is solved over all its slots")
        return solve_hopping(loaded)
    slot = loaded.slots if slot is None else whole_number("--slot", slot, 1, loaded.slots)
    return SecrecySolution(loaded, slot).answer()


def solve_hopping(scenario: HoppingScenario) -> Answer:
    model = PlantModel.from_settings(scenario.plant)
    answer: Answer = {
        "game": "hopping",
        "slots": scenario.slots,
        "steady_covariance": model.steady_covariance.tolist(),
        "steady_error": float(np.trace(model.steady_covariance)),
        "critical_loss_rate": critical_loss_rate(model),
    }
    if reason := why_no_cycle(scenario):
        note = f"The genie and the random policy have no exact values here: {reason}. A sweep measures them."
        return answer | {"genie": None, "random": None, "notes": [note]}
    cycle = cycle_of(scenario)
    drawn = scenario.channels.spread or isinstance(scenario.jammer.share, list)
    drawn = drawn or (scenario.jammer.kind == "periodic" and not scenario.jammer.pattern)
    return answer | {
        "genie": {"schedule": cycle.genie_schedule, **cycle.genie(model, scenario.slots)._asdict()},
        "random": cycle.random(model, scenario.slots)._asdict(),
        "notes": [f"For the pattern and means that seed {scenario.seed} draws."] if drawn else [],
    }


class SecrecySolution:
    """The parts of the answer, each worked out when first asked for."""

    def __init__(self, scenario: SecrecyScenario, slot: int) -> None:
        self._scenario, self._slot = scenario, slot
        self._rules = Rules.in_slot(scenario, slot)
        self.payoffs = self._rules.payoffs()
        self.equilibria = Equilibria(self.payoffs)

    def answer(self) -> Answer:
        equilibria, scenario = self.equilibria, self._scenario
        dynamics, rest_point = learning_dynamics(self.payoffs, scenario.learning, scenario.slots)
        return {
            "game": "secrecy",
            "weak": self.describe(equilibria.weak),
            "strong": self.describe(equilibria.strong),
            "followers": self._followers(),
            "nash": self._nash(),
            "commitment": _plain(best_commitment(equilibria)._asdict()),
            "continuous": self._continuous(),
            "rest_point": _plain(rest_point._asdict()),
            "dynamics": _plain(dynamics._asdict()),
            "notes": self.notes,
        }

    @cached_property
    def modes(self) -> np.ndarray:
        """Each profile as text."""
        return spell_modes(self.payoffs.jamming)

    @property
    def notes(self) -> list[str]:
        scenario, notes = self._scenario, []
        if scenario.random_layout:
            notes.append(f"For the layout that seed {scenario.seed} draws.")
        if scenario.waypoints or scenario.cost_changes:
            notes.append(f"With the positions and costs of slot {self._slot:,}.")
        if scenario.impairments.rate_noise:
            notes.append("For exact rates, without impairments.rate_noise.")
        return notes

    def describe(self, outcome: Outcome) -> Answer:
        """In a mixed equilibrium, `modes` has each eavesdropper's likelier one."""
        return {
            "power": float(self.payoffs.powers[outcome.level]),
            "modes": str(spell_modes(outcome.jam_probability[None] > 0.5)[0]),
            "utility": outcome.utility,
            "mixed": outcome.level in self.equilibria.mixed,
            "jam_probability": outcome.jam_probability.tolist(),
        }

    def _followers(self) -> list[Answer]:
        payoffs, mixed = self.payoffs, self.equilibria.mixed
        return [
            {
                "power": float(payoffs.powers[level]),
                "equilibria": self.modes[stable].tolist(),
                "utilities": payoffs.utility[level, stable].tolist(),
                "mixed": self.describe(mixed[level]) if level in mixed else None,
            }
            for level, stable in enumerate(payoffs.stable)
        ]

    def _nash(self) -> list[Answer]:
        levels, profiles = np.nonzero(self.equilibria.nash)
        power, utility = self.payoffs.powers[levels], self.payoffs.utility[levels, profiles]
        return _rows(power=power, modes=self.modes[profiles], utility=utility)

    def _continuous(self) -> list[Answer]:
        """For the modes that are a follower equilibrium at a listed power, or at her best against them."""
        best = continuous_optimum(self._rules)
        kept = best.nash | self.payoffs.stable.any(axis=0)
        power = best.power[kept]
        regime = np.select(
            [power == 0, power == self.payoffs.powers.max()], ["silent", "highest"], "interior"
        )
        return _rows(
            modes=self.modes[kept],
            power=power,
            utility=best.utility[kept],
            regime=regime,
            nash=best.nash[kept],
        )


def _plain(fields: Mapping[str, Any]) -> Answer:
    return {name: np.asarray(value).tolist() for name, value in fields.items()}


def _rows(**columns: np.ndarray) -> list[Answer]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*_plain(columns).values(), strict=True)]
