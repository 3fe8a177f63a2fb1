"""`rfduel.sweep`, folder and all, beside SMPyBandits' Softmax in a plain loop on the same channels.

One worker is timed in CPU seconds. The gain of two workers is in wall time, and needs a quiet machine.
"""

import contextlib
import importlib.util
import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rfduel

MEANS = (1.0, 2.0, 3.0, 4.0)


def seconds(scenario: str, runs: int, slots: int, workers: int = 1, clock=time.process_time) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = clock()
        rfduel.sweep(scenario, {"slots": slots}, runs=runs, workers=workers, out=folder)
        return clock() - started


def slots_a_second(scenario: str, runs: int, slots: int) -> float:
    seconds(scenario, 2, 10)
    return runs * slots / min(seconds(scenario, runs, slots) for _ in range(3))


def peer_slots_a_second(runs: int = 40, slots: int = 500) -> float | None:
    package = importlib.util.find_spec("SMPyBandits")
    if package is None:
        return None
    # The package as a whole no longer imports on current SciPy, but this module does.
    sys.path.append(str(Path(package.origin).with_name("Policies")))
    with contextlib.redirect_stdout(io.StringIO()):
        softmax = importlib.import_module("Softmax").Softmax
    noise = np.random.default_rng(1).standard_normal((runs, slots)).tolist()
    started = time.process_time()
    for draws in noise:
        policy = softmax(len(MEANS), lower=-4.0, amplitude=13.0)
        policy.startGame()
        for draw in draws:
            channel = policy.choice()
            policy.getReward(channel, MEANS[channel] + draw)
    return runs * slots / (time.process_time() - started)


def main() -> None:
    pol, hqla = slots_a_second("hopping", 20_000, 500), slots_a_second("secrecy", 4000, 2000)
    peer = peer_slots_a_second()
    beside = f"SMPyBandits {peer:,.0f}, ratio {pol / peer:.0f}x" if peer else "SMPyBandits is not installed"
    print(f"POL sweep: {pol:,.0f} slots/s; {beside}")
    print(f"HQLA sweep, 3 eavesdroppers: {hqla:,.0f} slots/s, {hqla / pol:.2f} of POL's rate")
    base = min(seconds("hopping", 4000, 500) for _ in range(3))
    print(f"ten times the runs: {seconds('hopping', 40_000, 500) / base:.1f}x the time")
    print(f"ten times the slots: {seconds('hopping', 4000, 5000) / base:.1f}x the time", flush=True)
    one, two = (seconds("hopping", 100_000, 4000, workers, time.monotonic) for workers in (1, 2))
    print(f"two workers: {one / two:.2f}x one ({one:.1f} s and {two:.1f} s)")


if __name__ == "__main__":
    main()
