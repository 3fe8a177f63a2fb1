"""The child process that runs a flowgraph: calls into it, its log, and its end."""

import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rfduel.core.children import cause_of_death
from rfduel.core.errors import RunError
from rfduel.core.places import socket_folder
from rfduel.flowgraphs.install import python_command

STALL_S = 3.0
"""A running flowgraph that does not answer or move for this long has hung."""

_HOST = Path(__file__).with_name("child_host.py")
_SET_UP_TIMEOUT_S = 60.0  # a USRP may have to load its FPGA
_EXIT_TIMEOUT_S = 0.7
_LOG_TAIL = 4096
# gr-soapy's sink never initialises its count of samples left in a burst. A negative one would be fatal.
_ZEROED_MEMORY = {"GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0"}
# A failing driver or block is only logged, and the graph then carries on or hangs.
_LOGGED_FAILURE = re.compile(r"(?:Soapy \w+ error: |\[ERROR\] | :error: )(.*)\n")
_MARKS = re.compile(r"(?<![A-Za-z])(?:t[PG]|s[OU])+")
_COLOURS = re.compile(r"\x1b\[\d*m")


class Remote:
    """An object in the child. Its methods raise `RuntimeError`, as SoapySDR's own do."""

    def __init__(self, process: "FlowgraphProcess", number: int) -> None:
        self._process, self.number = process, number

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._process.call, self.number, method)


class FlowgraphProcess:
    """`host` is the child's `Host`. Its standard input is its lifeline, so it cannot outlive this process."""

    def __init__(self, compiled: Path, name: str) -> None:
        self.name = name
        self.host = Remote(self, 0)
        self.timeout_s = _SET_UP_TIMEOUT_S
        self.marks = Counter[str]()
        """How often gr-soapy has printed each of its two-letter warnings."""
        self._log, self._failure = "", ""
        self._in_step, self._heeding = True, False
        self._lock = threading.RLock()
        self._folder = socket_folder("rfduel-graph-")
        self._control, theirs = socket.socketpair()
        with theirs:
            # In a group of its own it misses Ctrl-C, and is woken if it is found stopped when we die.
            self._child = subprocess.Popen(
                python_command(_HOST, compiled, self._folder, str(theirs.fileno())),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                process_group=0,
                env=os.environ | _ZEROED_MEMORY,
            )
        self.pid = self._child.pid
        assert self._child.stdout
        self._log_fd = self._child.stdout.fileno()
        os.set_blocking(self._log_fd, False)

    def endpoint(self, stream: str) -> str:
        """An address that only this user can reach."""
        return f"ipc://{self._folder}/{stream}"

    def call(self, target: int, method: str, *arguments: object) -> Any:
        request = json.dumps([target, method, arguments], default=lambda remote: {"object": remote.number})
        with self._lock:
            if not self._in_step:
                self.check()
                raise self.error("has hung: an earlier request is still unanswered")
            self._in_step = False
            with suppress(OSError):  # the wait for the reply tells why
                self._control.sendall(request.encode() + b"\n")
            error, result = json.loads(self._reply(), object_hook=lambda it: Remote(self, it["object"]))
            self._in_step = True
            if error is not None:
                raise RuntimeError(error)
            self.check()
            return result

    def heed_log(self) -> None:
        """From now on a logged error is a failure. While SoapySDR searched, it may have been any driver's."""
        self._read_log()
        self._heeding = True

    def check(self) -> None:
        """Raise `RunError` if the child has died, or has logged a failure."""
        with self._lock:
            if not self._read_log():
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(_EXIT_TIMEOUT_S)
                status = self._child.returncode or 0
                last_words = self._log.strip().rpartition("\n")[2] if status else ""
                detail = f" ({last_words[-300:]})" if last_words else ""
                raise self.error(f"died: {cause_of_death(status)}{detail}")
            if self._failure:
                raise self.error(f"failed: {self._failure}")

    def error(self, what: str) -> RunError:
        return RunError(f"The {self.name} {what.rstrip('.')}.")

    def close(self) -> bool:
        """End the child, and tell whether it shut its radio down. Safe to call twice."""
        assert self._child.stdin
        assert self._child.stdout
        self._child.stdin.close()
        self._child.stdout.close()  # so that a flood of warnings cannot block it
        self._child.send_signal(signal.SIGCONT)
        try:
            self._child.wait(_EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._control.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return self._child.returncode == 0

    def _reply(self) -> bytes:
        deadline, reply = time.monotonic() + self.timeout_s, b""
        while not reply.endswith(b"\n"):
            ready = select.select([self._control.fileno(), self._log_fd], [], [], STALL_S / 10)[0]
            more = b""
            if self._control.fileno() in ready:
                with suppress(ConnectionError):
                    more = self._control.recv(1 << 16)
            reply += more
            if not more and time.monotonic() > deadline:  # a closed socket is always ready
                self.check()
                raise self.error(f"has hung: it has not answered for {self.timeout_s:g} s")
            if self._log_fd in ready:
                self.check()
        return reply

    def _read_log(self) -> bool:
        """Take in what the child has printed. False once it can print no more."""
        try:
            printed = os.read(self._log_fd, 1 << 16)
        except BlockingIOError:
            return True
        text = _COLOURS.sub("", printed.decode(errors="replace"))
        self.marks.update(re.findall("..", "".join(_MARKS.findall(text))))
        text = _MARKS.sub("", text)
        unfinished = self._log.rpartition("\n")[2]
        if self._heeding and not self._failure and (failure := _LOGGED_FAILURE.search(unfinished + text)):
            self._failure = failure[1]
        self._log = (self._log + text)[-_LOG_TAIL:]
        return bool(printed)
