"""The PettingZoo environments, in which every player is played from outside."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import aec_to_parallel

from rfduel.core.arrays import Ints
from rfduel.core.errors import InputError
from rfduel.envs.episodes import Episodes
from rfduel.envs.seats import SecrecySeats
from rfduel.scenario import ScenarioSource


class DuelAECEnv(AECEnv):  # type: ignore[misc]
    """The players move in turn, and the slot is played once the last has.

    Nobody sees another's move, except that the eavesdroppers sense Alice's power.
    """

    def __init__(self, scenario: ScenarioSource = "hopping", **options: Any) -> None:
        super().__init__()
        self._episodes = Episodes(scenario, None, **options)
        self.seats, self.possible_agents = self._episodes.seats, self._episodes.roles
        simultaneous = not isinstance(self.seats, SecrecySeats)
        self.metadata = {"name": "rfduel_v0", "render_modes": [], "is_parallelizable": simultaneous}
        self.render_mode = None
        roles = self.possible_agents
        self.action_spaces = {role: spaces.Discrete(self.seats.action_count(role)) for role in roles}
        self.observation_spaces = {role: self.seats.observation_space(role) for role in roles}
        self._random = np.random.default_rng()

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._random = self._random if seed is None else np.random.default_rng(seed)
        self._episodes.begin(seed, self._random)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (
            dict.fromkeys(self.agents, 0.0),
            dict.fromkeys(self.agents, 0.0),
        )
        self.terminations, self.truncations = (
            dict.fromkeys(self.agents, False),
            dict.fromkeys(self.agents, False),
        )
        self.infos: dict[str, dict[str, Any]] = {role: {} for role in self.agents}
        self.agent_selection, self._slot = self.agents[0], 1
        self._actions: dict[str, Ints] = {}

    def observe(self, agent: str) -> np.ndarray:
        return self.seats.observe(self._slot, agent)[0, ...]

    def step(self, action: Any) -> None:
        role = self.agent_selection
        if self.truncations[role]:
            self._was_dead_step(action)
            return
        if action not in self.action_spaces[role]:
            raise InputError(f"{role}'s action must be in {self.action_spaces[role]}, got {action!r}")
        self._actions[role] = np.array([action], dtype=np.int64)
        self._cumulative_rewards[role] = 0.0
        self._clear_rewards()
        if role == "alice" and isinstance(self.seats, SecrecySeats):
            self.seats.lead(self._slot, self._actions[role])
        if len(self._actions) == len(self.agents):
            self.seats.play(self._slot, self._actions)
            self.rewards = {player: self.seats.reward(player).item() for player in self.agents}
            self.truncations = dict.fromkeys(self.agents, self._slot == self._episodes.slots)
            self._slot, self._actions = self._slot + 1, {}
        self.agent_selection = self.agents[len(self._actions)]
        self._accumulate_rewards()

    def render(self) -> None:
        """There is nothing to draw here; `rfduel run --live` shows a game."""

    def close(self) -> None:
        self._episodes.close()


def parallel_env(scenario: ScenarioSource = "hopping", **options: Any) -> Any:
    """The hopping game with simultaneous moves. In the secrecy game Alice leads, so it has only turns."""
    env = DuelAECEnv(scenario, **options)
    if not env.metadata["is_parallelizable"]:
        raise InputError("the eavesdroppers move after Alice; use DuelAECEnv")
    return aec_to_parallel(env)
