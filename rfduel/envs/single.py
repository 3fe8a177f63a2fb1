"""The Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from rfduel.core.errors import InputError
from rfduel.envs.episodes import Episodes
from rfduel.scenario import ScenarioSource


class DuelEnv(gymnasium.Env[Any, Any]):
    """One role against the scenario's other policies. An episode is truncated after the scenario's slots.

    `role` is the sensor or Alice unless given. `options` are those of `Episodes`: `overrides`, `backend`,
    `bench`, `arm` and `inline`.
    """

    def __init__(self, scenario: ScenarioSource = "hopping", role: str | None = None, **options: Any) -> None:
        self._episodes = Episodes(scenario, [role], **options)
        (self.role,) = self._episodes.roles
        self.seats, self._slots = self._episodes.seats, self._episodes.slots
        self._action_count = self.seats.action_count(self.role)
        self.action_space = gymnasium.spaces.Discrete(self._action_count)
        self.observation_space = self.seats.observation_space(self.role)
        self._action = np.zeros(1, dtype=np.int64)
        self._actions = {self.role: self._action}
        self._slot = self._slots

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.begin(seed, self.np_random)
        self._slot = 0
        return self.seats.observe(1, self.role)[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._slot == self._slots:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not 0 <= action < self._action_count or action % 1:
            raise InputError(
                f"the action must be a whole number from 0 to {self._action_count - 1}, got {action!r}"
            )
        seats, role = self.seats, self.role
        self._action[0] = action
        self._slot = slot = self._slot + 1
        seats.play(slot, self._actions)
        reward = seats.reward(role).item()
        return seats.observe(slot + 1, role)[0], reward, False, slot == self._slots, {}

    def close(self) -> None:
        self._slot = self._slots
        self._episodes.close()
