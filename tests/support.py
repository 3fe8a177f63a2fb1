"""What many tests share: golden values, whole traces, and the command as a user runs it."""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import numpy as np
import psutil

from rfduel.backends import Setup
from rfduel.match import inline_match
from rfduel.scenario import load_scenario

COMMAND = [sys.executable, "-P", "-m", "rfduel"]


def golden(paper):
    return json.loads((Path(__file__).parent / "golden" / f"{paper}.json").read_text())


def play(scenario, overrides=None, runs=1, backend="link"):
    """Each field of the slot record as (slots, runs, ...), and the metrics of each run."""
    scenario = load_scenario(scenario, overrides)
    with inline_match(Setup(scenario=scenario, backend=backend), scenario.seed + np.arange(runs)) as match:
        tally, trace = match.game.tally(scenario.slots), {}
        for slot in range(1, scenario.slots + 1):
            record = match.loop.step(slot)
            tally.add_slot(record)
            for name, values in msgspec.structs.asdict(record).items():
                trace.setdefault(name, []).append(values.copy())
    return {name: np.array(values) for name, values in trace.items()}, tally.metrics()


def command(*arguments, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=240, **options)


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def wait_for(condition, timeout_s=120):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.01)
    return result


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextlib.contextmanager
def endless_run(folder, *arguments, **options):
    """A run in processes that has played some slots: the conductor, and each role's process id."""
    words = [*COMMAND, "run", *map(str, arguments), "--slots", "1e9", "--out", str(folder)]
    journal = folder / "slots.journal"
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as run:
        try:
            wait_for(lambda: run.poll() is not None or (journal.exists() and journal.stat().st_size > 2000))
            assert run.poll() is None, run.stderr.read()
            yield run, json.loads((folder / "processes.json").read_text())
        finally:
            run.kill()
