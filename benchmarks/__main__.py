"""Runs every benchmark, or those named, each in a fresh process: `python -m benchmarks [NAME]...`."""

import os
import platform
import subprocess
import sys

BENCHMARKS = (
    "sweep",
    "hopping_learners",
    "gym",
    "channeliser",
    "channel_model",
    "receiver",
    "iq_game",
    "wire",
    "live",
    "scaling",
    "commands",
    "api",
    "bench_rate",
)

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
failed = []
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    # Idle BLAS threads spin, and would count as CPU time on both sides.
    if subprocess.call(
        [sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ):
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
