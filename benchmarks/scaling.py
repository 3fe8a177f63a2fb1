"""CPU time and memory of a batch of runs at a usual size and at ten times it, one dimension at a time."""

import time
import tracemalloc
from typing import Any

import numpy as np

from rfduel.backends import Setup
from rfduel.match import inline_match
from rfduel.scenario import load_scenario

RUNS, SLOTS = 32, 1000


def hopping(channels: int = 8, period: int = 16, states: int = 2) -> dict[str, Any]:
    dynamics = np.random.default_rng(0).normal(size=(states, states)) / np.sqrt(states)
    tables = {"plant": {"a": dynamics}, "channels": {"mean": np.linspace(1, 4, channels)}}
    return {"game": "hopping", **tables, "jammer": {"period": period}}


def secrecy(eavesdroppers: int = 3, powers: int = 5) -> dict[str, Any]:
    tables = {
        "alice": {"powers": np.geomspace(0.1, 4, powers)},
        "random_layout": {"eavesdroppers": eavesdroppers},
    }
    return {"game": "secrecy", **tables}


def play(tables: dict[str, Any], slots: int) -> float:
    started_s = time.process_time()
    with inline_match(Setup(scenario=load_scenario(tables | {"slots": slots})), np.arange(RUNS)) as match:
        for slot in range(1, slots + 1):
            match.loop.step(slot)
    return time.process_time() - started_s


def cost(tables: dict[str, Any]) -> np.ndarray:
    """Seconds, and the peak of the bytes allocated."""
    play(tables, 2)
    took_s = play(tables, SLOTS)
    tracemalloc.start()
    play(tables, SLOTS // 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([took_s, peak])


def main() -> None:
    sizes = {hopping: {"channels": 8, "period": 16, "states": 2}, secrecy: {"eavesdroppers": 3, "powers": 5}}
    for game, usual in sizes.items():
        for name, size in usual.items():
            slower, larger = cost(game(**{name: 10 * size})) / cost(game())
            print(
                f"{name}, {size} to {10 * size}: {slower:.1f} times the time, {larger:.1f} times the memory"
            )


if __name__ == "__main__":
    main()
