"""The Companion files, and the cache of what grcc makes of them."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from rfduel.core.errors import InputError
from rfduel.core.places import cache_folder
from rfduel.core.settings import read_limited
from rfduel.flowgraphs.install import find_grcc, python_command

SHIPPED = {name: Path(__file__).with_name(f"{name}.grc") for name in ("transceiver", "sensor", "monitor")}
TRANSCEIVER, SENSOR, MONITOR = SHIPPED.values()

_COMPILER = Path(__file__).with_name("child_compiler.py")
_COMPILE_TIMEOUT_S = 120


def compiled(flowgraph: Path, like: Path) -> Path:
    """A folder with a module for each half of `flowgraph`, which must be `like` or an edited copy of it.

    Code from one version of grcc can fail under another, so it is made on the machine that runs it.
    """
    text, grcc = read_limited(flowgraph), find_grcc()
    identity = text + like.read_bytes() + _COMPILER.read_bytes() + f"{grcc} {grcc.stat().st_mtime}".encode()
    cache = cache_folder()
    folder = cache / f"flowgraph-{hashlib.sha256(identity).hexdigest()[:16]}"
    if not folder.exists():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                output = Path(scratch, "output")
                command = python_command(_COMPILER, like, output)
                subprocess.run(
                    command, input=text, check=True, capture_output=True, timeout=_COMPILE_TIMEOUT_S
                )
                output.rename(folder)
        except subprocess.CalledProcessError as error:
            reason = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"The flowgraph {flowgraph} cannot be used: {reason}") from None
        except (OSError, subprocess.TimeoutExpired) as error:
            if not folder.exists():  # or else a run that started with this one got there first
                raise InputError(f"The flowgraph {flowgraph} could not be compiled: {error}.") from error
    return folder
