"""What the page shows of the secrecy game."""

from functools import lru_cache
from typing import Any

import numpy as np

from rfduel.agents.secrecy.equilibria import Equilibria, Judge, equilibria_of
from rfduel.agents.secrecy.geometry import Geometry
from rfduel.agents.secrecy.modes import read_modes
from rfduel.live.smoothing import AVERAGED_SLOTS, trailing_mean
from rfduel.live.tape import Tape
from rfduel.scenario import SecrecyScenario

_HISTORY_SLOTS = 600
_RECENT_SLOTS = 40
_CURVES = ("bob_rate", "eve_rate", "secrecy_rate", "utility")
_MOST_SOLVED_OUTCOMES = 2**14
"""Powers times profiles. A larger game takes too long to solve between two frames."""


class SecrecyScene:
    talk_pace = 25.0

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario, self._seeds = scenario, np.array([scenario.seed])
        self._geometry = Geometry(scenario, self._seeds)
        self._last_event = max(
            [scenario.cost_schedule()[-1][0], *(point.slot for point in scenario.waypoints)]
        )
        self._solvable = len(scenario.alice.powers) << scenario.eavesdropper_count <= _MOST_SOLVED_OUTCOMES
        self._solved = lru_cache(maxsize=1)(self._solve)
        if game := self._solved(1):
            _ = game.valid  # compiles now, and not in the middle of the run

    def describe(self) -> dict[str, Any]:
        scenario = self._scenario
        places_m = [
            *self._geometry.positions_m(1)[0].tolist(),
            *(waypoint.position for waypoint in scenario.waypoints),
        ]
        return {
            "powers": scenario.alice.powers,
            "places_m": places_m,
            "history_slots": _HISTORY_SLOTS,
            "recent_slots": _RECENT_SLOTS,
        }

    def frame(self, tape: Tape, stop: int, controls: dict[str, Any]) -> dict[str, Any]:
        rows = tape.rows(max(stop - _HISTORY_SLOTS - AVERAGED_SLOTS, 0), stop)
        slot = int(rows["slot"][-1])
        history = {"slot": rows["slot"]} | {name: trailing_mean(rows[name]) for name in _CURVES}
        frame = {
            "history": {name: values[-_HISTORY_SLOTS:] for name, values in history.items()},
            "utility": rows["utility"][-1],
            "positions_m": self._geometry.positions_m(slot)[0],
            "power": rows["power"][-1],
            "modes": str(rows["modes"][-1]),
            "power_probability": rows["power_probability"][-1],
            "jam_probability": rows["jam_probability"][-1] if "jam_probability" in rows else [],
            "equilibrium": None,
        }
        if game := self._solved(min(slot, self._last_event)):
            frame["equilibrium"] = self._equilibrium(
                game, rows["power"][-_RECENT_SLOTS:], rows["modes"][-_RECENT_SLOTS:]
            )
        return frame

    def _solve(self, slot: int) -> Equilibria | None:
        if not self._solvable:
            return None
        [game] = equilibria_of(self._scenario, self._seeds, slot)
        return game

    def _equilibrium(self, game: Equilibria, power: np.ndarray, modes: np.ndarray) -> dict[str, Any]:
        """The weak Stackelberg outcome, and the share of these plays that are as good an equilibrium."""
        powers, jamming = self._scenario.alice.powers, np.array([read_modes(word) for word in modes.tolist()])
        return {
            "power": powers[game.weak.level],
            "jam_probability": game.weak.jam_probability,
            "utility": game.weak.utility,
            "reached": Judge(powers, [game.valid])(power, jamming).mean(),
        }
