"""Finding GNU Radio, which is not on PyPI and runs only under the Python that it was built for."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rfduel.core.errors import InputError

INSTALL_HELP = (
    "On Debian or Ubuntu: sudo apt install --no-install-recommends gnuradio python3-soapysdr. With conda: "
    "conda install -c conda-forge gnuradio. Its grcc must be on PATH."
)

_PROBE = "import SoapySDR; from gnuradio import gr, soapy, zeromq; print(gr.version())"
_PROBE_TIMEOUT_S = 60


@dataclass(frozen=True)
class GnuRadio:
    python: str
    version: str


def find_grcc() -> Path:
    grcc = shutil.which("grcc")
    if not grcc:
        raise InputError(f"GNU Radio is not installed. {INSTALL_HELP}")
    return Path(grcc).resolve()


def python_command(*arguments: str | Path) -> list[str]:
    """Runs the interpreter that grcc names, blind to the user's packages: a newer numpy would break it."""
    grcc = find_grcc()
    with grcc.open("rb") as script:
        python = Path(script.readline(4096).decode(errors="replace").removeprefix("#!").strip())
    if not (python.name.startswith("python") and python.is_file()):  # as in "#!/usr/bin/env python"
        python = grcc.with_name("python3")
    return [str(python), "-I", *map(str, arguments)]


def find_gnuradio() -> GnuRadio:
    """A GNU Radio that has all that the flowgraphs need, or an `InputError` with the step that gets one."""
    command = python_command("-c", _PROBE)
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"GNU Radio's Python does not run ({error}). {INSTALL_HELP}") from error
    if probe.returncode:
        reason = probe.stderr.strip().rpartition("\n")[2]
        raise InputError(f"GNU Radio 3.10 does not load under {command[0]} ({reason}). {INSTALL_HELP}")
    return GnuRadio(command[0], probe.stdout.split()[-1])
