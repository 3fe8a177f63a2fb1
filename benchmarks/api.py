"""Each call of the Python API, on small and large inputs: the first in a process, and the next.

The first pays for imports and for loading compiled kernels. Each row has a process of its own.
"""

import contextlib
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import rfduel
from benchmarks.commands import EXAMPLE, write_inputs

CALLS = [
    "load_scenario('hopping')",
    "load_scenario('wide.toml')",
    "run('hopping')",
    "run('hopping', inline=True)",
    "run('secrecy', inline=True)",
    "run('wide.toml', inline=True)",
    "run('crowd.toml', inline=True)",
    "open_run('small')['reward']",
    "open_run('long')['reward']",
    "open_run('long').slots",
    "write_report('small')",
    "write_report('long')",
    "replay('small')",
    "solve('hopping')",
    "solve('wide.toml')",
    "solve('secrecy')",
    "solve('sixteen.toml')",
    "sweep('hopping', runs=10)",
    "sweep('hopping', runs=10_000)",
    "sweep('secrecy', runs=1000)",
    "sweep('hopping', runs=16, backend='iq')",
    "open_sweep('study').table()",
    "write_report('study')",
    "tournament('adaptive', 'clean', runs=13)",
    "register('sticky.py')",
    "check_policy(Sticky)",
    "sense('small/iq/estimator.sigmf-meta', 8)",
    "sense('200MB.cu8', 8, 2e6)",
    "calibrate('hopping')",
]


def times_s(call: str) -> list[float]:
    from examples.own_policy import Sticky

    taken_s = []
    for _ in range(2):
        started_s = time.perf_counter()
        eval(f"rfduel.{call}", {"rfduel": rfduel, "Sticky": Sticky})
        taken_s.append(time.perf_counter() - started_s)
    return taken_s


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(Path(), megabytes=[200])
        Path("sticky.py").write_bytes(EXAMPLE.read_bytes())
        rfduel.run("hopping", {"sensor.policy": "adaptive"}, backend="iq", record_iq=True, out="small")
        rfduel.run("hopping", inline=True, slots=10**6, out="long")
        rfduel.sweep("hopping", runs=10_000, out="study")
        print("  first     next")
        for call in CALLS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                try:
                    first_s, next_s = process.submit(times_s, call).result()
                    print(f"{first_s:7.2f} s {next_s:6.3f} s  {call}", flush=True)
                except rfduel.InputError as error:
                    print(f"{call}: {error}")


if __name__ == "__main__":
    main()
