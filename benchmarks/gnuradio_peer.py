"""Runs GNU Radio's side of a benchmark, as a child under the system's Python."""

import json
import subprocess
from pathlib import Path

SYSTEM_PYTHON = "/usr/bin/python3"


def gnuradio_speed(script: str, job: dict) -> float | None:
    """The last number that `script` prints when it reads `job` as JSON. None without GNU Radio."""
    if subprocess.run([SYSTEM_PYTHON, "-I", "-c", "import gnuradio"], capture_output=True).returncode:
        return None
    command = [SYSTEM_PYTHON, "-I", Path(__file__).with_name(script)]
    return float(subprocess.check_output(command, input=json.dumps(job), text=True, timeout=300).split()[-1])


def print_speeds(work: str, unit: str, ours: float, peer: float | None) -> None:
    """Both in millions of `unit`."""
    beside = f", GNU Radio {peer / 1e6:.3g} M{unit}, ratio {ours / peer:.1f}" if peer else ""
    print(f"{work}: ours {ours / 1e6:.3g} M{unit}{beside}")
