"""Starts one process for each role, watches them, and leaves none behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

import psutil

from rfduel.core.errors import RunError

EXIT_GRACE_S = 3.0
"""For an agent to shut its radio down before it is killed."""
PLUGINS_FILE = "plugins"
_STOPPED_LIMIT_S = 2.0
_MAX_SOCKET_FOLDER_BYTES = 70  # a Unix socket's whole path must fit in 104


class AgentProcesses:
    """The local agents of one run, and the private endpoint at which they look for their conductor.

    An agent's standard input is its lifeline: it leaves when that closes, however the conductor ended.
    """

    def __init__(self) -> None:
        too_deep = len(os.fsencode(tempfile.gettempdir())) > _MAX_SOCKET_FOLDER_BYTES
        self._folder = tempfile.TemporaryDirectory(
            prefix="rfduel-", dir="/tmp" if too_deep else None, ignore_cleanup_errors=True
        )
        self.endpoint = f"ipc://{self._folder.name}/conductor"
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._stopped_since_s: dict[str, float] = {}

    @property
    def ids(self) -> dict[str, int]:
        return {role: process.pid for role, process in self._processes.items()}

    def start(self, roles: Sequence[str], plugins: bytes) -> None:
        """The user's code goes by a file in the private folder, so that the wire never carries any."""
        Path(self._folder.name, PLUGINS_FILE).write_bytes(plugins)
        # An agent does no large linear algebra, and idle BLAS threads spin.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        for role in roles:
            self._processes[role] = subprocess.Popen(
                [sys.executable, "-P", "-m", "rfduel.agent_process", role, self.endpoint],
                stdin=subprocess.PIPE,
                stdout=2,  # a policy's prints must not end up in --json
                env=environment,
                start_new_session=True,  # Ctrl-C goes to the conductor, which ends the agents in order
            )

    def check(self) -> None:
        """Raise `RunError` if an agent has died or stays suspended."""
        for role, process in self._processes.items():
            status = process.poll()
            if status is not None:
                cause = f"killed by {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"
                raise RunError(f"{role} died: {cause}")
            if psutil.Process(process.pid).status() != psutil.STATUS_STOPPED:
                self._stopped_since_s.pop(role, None)
            elif (
                time.monotonic() - self._stopped_since_s.setdefault(role, time.monotonic()) > _STOPPED_LIMIT_S
            ):
                raise RunError(f"{role} stalled: its process is stopped")

    def __enter__(self) -> "AgentProcesses":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            for process in self._processes.values():
                assert process.stdin is not None
                process.stdin.close()
                process.send_signal(signal.SIGCONT)
            deadline_s = time.monotonic() + EXIT_GRACE_S
            for process in self._processes.values():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(max(deadline_s - time.monotonic(), 0))
        finally:
            for process in self._processes.values():
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # with whatever the agent started
                process.wait()
            self._folder.cleanup()
