"""The Gymnasium vector environment: many runs along the slot loop's own runs axis."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.errors import InputError
from rfduel.envs.episodes import Episodes
from rfduel.scenario import ScenarioSource


class DuelVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` of `DuelEnv`, with seeds `seed + k`. All end together, and the next step restarts them."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int = 1, scenario: ScenarioSource = "hopping", role: str | None = None, **options: Any
    ) -> None:
        self._episodes = Episodes(scenario, [role], num_envs, **options)
        (self.role,) = self._episodes.roles
        self.num_envs, self.seats = num_envs, self._episodes.seats
        self._action_count = self.seats.action_count(self.role)
        self.single_action_space = gymnasium.spaces.Discrete(self._action_count)
        self.single_observation_space = self.seats.observation_space(self.role)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._slot: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        if not isinstance(seed, int | None) or options:
            raise InputError("the runs restart together, from one seed: run k gets seed + k")
        super().reset(seed=seed)
        self._episodes.begin(seed, self.np_random)
        self._slot = 0
        return self.seats.observe(1, self.role), {}

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, dict[str, Any]]:
        if self._slot is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        never = np.zeros(self.num_envs, dtype=np.bool_)
        if self._slot == self._episodes.slots:
            return self.reset()[0], np.zeros(self.num_envs), never, never.copy(), {}
        given = np.asarray(actions)
        chosen = np.ascontiguousarray(given, dtype=np.int64) if given.dtype.kind in "iub" else None
        # Seen as unsigned, a negative action is too large as well.
        if (
            chosen is None
            or given.shape != (self.num_envs,)
            or chosen.view(np.uint64).max() >= self._action_count
        ):
            raise InputError(f"expected {self.num_envs} whole numbers from 0 to {self._action_count - 1}")
        self._slot += 1
        self.seats.play(self._slot, {self.role: chosen})
        rewards, truncated = self.seats.reward(self.role).copy(), never | (self._slot == self._episodes.slots)
        return self.seats.observe(self._slot + 1, self.role), rewards, never, truncated, {}

    def close_extras(self, **_: Any) -> None:
        self._episodes.close()
