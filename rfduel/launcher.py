"""Starts one process for each role, watches them, and leaves none behind."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

import psutil

from rfduel.core.children import cause_of_death
from rfduel.core.errors import RunError
from rfduel.core.places import socket_folder

EXIT_GRACE_S = 3.0
"""For an agent to shut its radio down before it is killed."""
PLUGINS_FILE = "plugins"
_NURSERY = "the agents' parent process"
_START_TIMEOUT_S = 120.0
_STOPPED_LIMIT_S = 2.0
_GONE = (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


class AgentProcesses:
    """The local agents of one run, and the private endpoint at which they look for their conductor.

    A nursery process imports the libraries once, forks the agents, and reports their process ids and
    endings. Their standard input is their lifeline: they leave when it closes, however the conductor ended.
    `plugins` go by a file in the private folder, so that the wire never carries code.
    """

    def __init__(self, roles: Sequence[str], modules: Sequence[str], plugins: bytes) -> None:
        self._folder = socket_folder("rfduel-")
        (self._folder / PLUGINS_FILE).write_bytes(plugins)
        self.endpoint = f"ipc://{self._folder}/conductor"
        self._roles = roles
        self._ids: dict[str, int] = {}
        self._endings: dict[str, int] = {}
        self._stopped_since_s: dict[str, float] = {}
        self._nursery = subprocess.Popen(
            [sys.executable, "-P", "-m", "rfduel.nursery", self.endpoint, ",".join(modules), *roles],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # a process that forks must have one thread
            start_new_session=True,  # Ctrl-C goes to the conductor, which ends the agents in order
        )

    def wait_for_ids(self) -> dict[str, int]:
        """Each role's process id."""
        deadline_s = time.monotonic() + _START_TIMEOUT_S
        while len(self._ids) < len(self._roles):
            if time.monotonic() > deadline_s:
                raise RunError(f"{_NURSERY} did not start them within {_START_TIMEOUT_S:g} s")
            self._read_reports(0.1)
            self.check()
        return dict(self._ids)

    def check(self) -> None:
        """Raise `RunError` if an agent has died or stays suspended."""
        status = self._nursery.poll()
        self._read_reports(0)
        if status is not None and self._roles:
            self._endings.setdefault(_NURSERY, status)
        for name, status in self._endings.items():
            raise RunError(f"{name} died: {cause_of_death(status)}")
        for name, pid in (self._ids | {_NURSERY: self._nursery.pid}).items():
            if _status(pid) != psutil.STATUS_STOPPED:
                self._stopped_since_s.pop(name, None)
            elif (
                time.monotonic() - self._stopped_since_s.setdefault(name, time.monotonic()) > _STOPPED_LIMIT_S
            ):
                raise RunError(f"{name} stalled: its process is stopped")

    def close(self) -> None:
        assert self._nursery.stdin is not None
        try:
            self._nursery.stdin.close()
            self._signal_groups(signal.SIGCONT)
            deadline_s = time.monotonic() + EXIT_GRACE_S
            while time.monotonic() < deadline_s and any(
                _status(pid) not in _GONE for pid in self._ids.values()
            ):
                time.sleep(0.002)
        finally:
            self._signal_groups(signal.SIGKILL)  # with whatever the agents started
            with self._nursery:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _signal_groups(self, number: int) -> None:
        self._read_reports(0)
        for pid in (*self._ids.values(), self._nursery.pid):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, number)

    def _read_reports(self, timeout_s: float) -> None:
        assert self._nursery.stdout is not None
        poller = select.poll()
        poller.register(self._nursery.stdout, select.POLLIN)
        while poller.poll(1000 * timeout_s) and (line := self._nursery.stdout.readline()):
            event, role, number = line.decode().split()
            (self._ids if event == "started" else self._endings)[role] = int(number)
            timeout_s = 0


def _status(pid: int) -> str:
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD
