"""Wall time and peak memory of the commands: cold, warm, and on large inputs.

Cold is with an empty numba cache, as on the first run after installing. Memory is the largest process's.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tomli_w

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_policy.py"
COLD = [
    "run hopping",
    "run hopping --set sensor.policy=adaptive",
    "run secrecy",
    "run hopping --backend iq",
    "run hopping --backend soapy",
]
WARM = [
    "--help",
    "new hopping new.toml",
    "run hopping --out small",
    "run hopping --inline",
    "run secrecy",
    "run hopping --backend iq --record-iq --out recorded",
    "run secrecy --backend iq",
    "run hopping --backend soapy",
    "run hopping --backend gnuradio",
    "report small",
    "replay recorded",
    "solve secrecy",
    "sweep hopping --runs 1000 --vary sensor.policy=pol,softmax,random",
    f"sweep hopping --runs 1000 --plugin {shlex.quote(str(EXAMPLE))} --set sensor.policy=sticky",
    "reproduce --out papers",
    "doctor",
    "calibrate",
    "keys",
    f"check {shlex.quote(str(EXAMPLE))}",
    "tournament --policy adaptive,pol --against clean,markov",
]
LARGE = [
    "run wide.toml --slots 5000",
    "run wide.toml --slots 50000",
    "run wide.toml --slots 500 --backend iq",
    "sweep wide.toml --runs 200 --set sensor.policy=pol",
    "run crowd.toml",
    "solve crowd.toml",
    "sweep crowd.toml --runs 200",
    "solve sixteen.toml",
    "run hopping --inline --slots 1e5",
    "run hopping --inline --slots 1e6 --out long",
    "report long",
    "sense 200MB.cu8 --rate 2e6 --channels 8 --json",
    "sense 5000MB.cu8 --rate 2e6 --channels 8 --json",
]


def write_inputs(folder: Path, megabytes: list[int]) -> None:
    """64 channels, period 256 and a plant of 20 states; 12 and 16 eavesdroppers; recordings of noise."""
    draw = np.random.default_rng(0)
    wide = {
        "game": "hopping",
        "slots": 5000,
        "plant": {"a": (draw.normal(size=(20, 20)) / 4).tolist()},
        "channels": {"mean": draw.uniform(1, 4, 64).tolist()},
        "jammer": {"period": 256},
    }
    (folder / "wide.toml").write_text(tomli_w.dumps(wide))
    for name, eavesdroppers, powers in (("crowd", 12, 5), ("sixteen", 16, 16)):
        alice = {"powers": np.geomspace(0.1, 4, powers).tolist()}
        crowd = {
            "game": "secrecy",
            "slots": 2000,
            "alice": alice,
            "random_layout": {"eavesdroppers": eavesdroppers},
        }
        (folder / f"{name}.toml").write_text(tomli_w.dumps(crowd))
    noise = draw.normal(127.5, 8, 10**6).round().astype(np.uint8).tobytes()
    for copies in megabytes:
        with (folder / f"{copies}MB.cu8").open("wb") as file:
            file.writelines([noise] * copies)


def measure(command: str, folder: Path, cache: Path | None = None) -> str:
    words = ["-m", "rfduel", *shlex.split(command)]
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    quiet = subprocess.DEVNULL
    started_s = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *words], cwd=folder, env=environment, stdout=quiet, stderr=quiet
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    ending = f"  (exit {os.waitstatus_to_exitcode(status)})" if status else ""
    label = command.replace(str(EXAMPLE.parents[1]) + os.sep, "")
    return f"{time.perf_counter() - started_s:7.2f} s {usage.ru_maxrss / 1024:5.0f} MB  {label}{ending}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, megabytes=[200, 5000])
        (rehearsal := folder / "rehearsal").mkdir()
        for command in [*WARM, "run ../wide.toml --slots 9", "run ../crowd.toml --slots 9"]:
            measure(command, rehearsal)
        print("cold")
        for index, command in enumerate(COLD):
            print(measure(command, folder, folder / f"cache{index}"), flush=True)
        for heading, commands in (("warm", WARM), ("large", LARGE)):
            print(heading)
            for command in commands:
                print(measure(command, folder), flush=True)


if __name__ == "__main__":
    main()
