"""A check that a user's policy will behave wherever rfduel runs it."""

from typing import Any

import numpy as np

from rfduel.backends import Setup
from rfduel.core.errors import RunError
from rfduel.match import inline_match
from rfduel.policies.base import UserPolicy
from rfduel.policies.registry import key_of, register
from rfduel.scenario import load_scenario

_SLOTS = 200
_SEEDS = np.arange(3)
_GAME_AND_MOVES = {
    "sensor.policy": ("hopping", "channel"),
    "jammer.kind": ("hopping", "interference"),
    "alice.policy": ("secrecy", "power"),
    "eavesdroppers.policy": ("secrecy", "modes"),
}
"""For each key that selects a policy: its game, and the field of a slot's record that holds its moves."""
_TRIALS: dict[str, dict[str, dict[str, Any]]] = {
    "hopping": {
        "the built-in scenario": {},
        "one channel": {"channels.mean": [1], "jammer.pattern": [[0], [1]], "sensor.period": 2},
        "nine channels with large negative rewards and no period given": {
            "channels.mean": [-1e6 * index for index in range(1, 10)],
            "jammer.pattern": np.eye(9, dtype=int),
            "sensor.period": None,
        },
        "faulty sensing and no feedback": {
            "impairments.false_alarm": 0.3,
            "impairments.miss": 0.3,
            "impairments.feedback_loss": 1,
        },
    },
    "secrecy": {
        "the built-in scenario": {},
        "one power and one eavesdropper": {"alice.powers": [1], "eavesdroppers.positions": [[0, 0, 50]]},
        "sixteen powers and noisy rates": {
            "alice.powers": np.geomspace(0.01, 100, 16),
            "impairments.rate_noise": 0.5,
        },
    },
}


def check_policy(policy: type[UserPolicy], options: dict[str, Any] | None = None) -> None:
    """Raise `RunError` unless the policy plays legal moves in easy and awkward games, and repeatably.

    `options` stands for the scenario's `[options]` table.
    """
    (name,) = register(policy)
    key = key_of(policy)
    game, moves = _GAME_AND_MOVES[key]
    for trial, overrides in _TRIALS[game].items():
        setup = Setup(scenario=load_scenario(game, {**overrides, key: name, "options": options or {}}))
        try:
            alone, again, batch = (_play(setup, seeds, moves) for seeds in (_SEEDS[-1:], _SEEDS[-1:], _SEEDS))
        except RunError as error:
            raise RunError(f"with {trial}: {error}") from error
        if not np.array_equal(alone, again):
            raise RunError(f"with {trial}: one seed gave two different runs; draw only from brief.rng")
        if not np.array_equal(alone, batch):
            raise RunError(f"with {trial}: runs side by side affect each other; keep all state on self")


def _play(setup: Setup, seeds: np.ndarray, moves: str) -> list[np.ndarray]:
    with inline_match(setup, seeds) as match:
        return [getattr(match.loop.step(slot), moves)[-1].copy() for slot in range(1, _SLOTS + 1)]
