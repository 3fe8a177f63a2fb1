"""Gymnasium steps a second beside RFRL Gym's, on 10 channels with one hopping interferer.

Both play episodes of 500 steps, resets included, with no wrappers and no rendering. The peer is used where
`rfrl_gym` can be imported.
"""

import contextlib
import importlib.util
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import rfduel.envs  # noqa: F401

CHANNELS, EPISODE, VECTOR_ENVS, ROUNDS = 10, 500, 4096, 5
OVERRIDES = {
    "slots": EPISODE,
    "channels.mean": np.linspace(1, 4, CHANNELS),
    "jammer.pattern": np.eye(CHANNELS, dtype=int),
    "sensor.period": CHANNELS,
}
PEER_SCENARIO = {
    "environment": {
        "num_channels": CHANNELS,
        "max_steps": EPISODE,
        "observation_mode": "detect",
        "reward_mode": "dsa",
        "target_entity": "hopper",
        "detector": {"energy_detector": {"type": "EnergyDetector"}},
    },
    "entities": {
        "hopper": {
            "type": "FixedHopFreq",
            "channels": list(range(CHANNELS)),
            "onoff": [1, 1, 0],
            "rand_hop": 0,
            "modem_params": {
                "type": "psk",
                "order": 4,
                "filter": "RRC",
                "center_frequency": [0.0, 0.0],
                "bandwidth": 0.5,
                "start": 0.0,
                "duration": 1.0,
            },
        }
    },
    "render": {"render_mode": "null", "render_fps": 1, "render_history": 1},
}


def peer_env(name: str) -> Any:
    if importlib.util.find_spec("rfrl_gym") is None:
        return None
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("scenarios").mkdir()
        Path("scenarios/peer.json").write_text(json.dumps(PEER_SCENARIO))
        env = getattr(importlib.import_module("rfrl_gym.envs"), name)("peer.json")
    env.reset(options=None)  # its first reset must be this one
    return env


def steps_per_s(env: Any, episodes: int) -> float:
    width = getattr(env, "num_envs", None)
    actions = np.random.default_rng(0).integers(CHANNELS, size=(EPISODE, width or 1))
    moves = list(actions) if width else actions[:, 0].tolist()
    started_s = time.process_time()
    for _ in range(episodes):
        env.reset()
        for move in moves:
            env.step(move)
    return episodes * actions.size / (time.process_time() - started_s)


def compare(label: str, ours: Any, peer: Any, episodes: int, peer_episodes: int) -> None:
    steps_per_s(ours, 1)
    rounds = [
        (steps_per_s(ours, episodes), steps_per_s(peer, peer_episodes) if peer else 0) for _ in range(ROUNDS)
    ]
    rate, theirs = np.max(rounds, axis=0)
    beside = f", RFRL Gym {theirs:,.0f}: {rate / theirs:.2f}x" if peer else " (RFRL Gym is not installed)"
    print(f"{label}: {rate:,.0f} steps/s{beside}")


def main() -> None:
    name, abstract = "rfduel/Hopping-v0", peer_env("RFRLGymAbstractEnv")
    compare("link, single", gymnasium.make(name, overrides=OVERRIDES), abstract, 40, 40)
    compare(
        f"link, {VECTOR_ENVS} at once",
        gymnasium.make_vec(name, VECTOR_ENVS, overrides=OVERRIDES),
        abstract,
        2,
        40,
    )
    compare(
        "iq, single", gymnasium.make(name, overrides=OVERRIDES, backend="iq"), peer_env("RFRLGymIQEnv"), 2, 1
    )


if __name__ == "__main__":
    main()
