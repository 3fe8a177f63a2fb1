"""A process that turns a radio off if the program that opened it dies without doing so.

It runs as `python -m rfduel.hil.watchdog DEVICE`, in a session of its own. Its standard input is a pipe
that only the program holds, so it sees the end of the program at once, even after SIGKILL.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from rfduel.core.errors import RfduelError, RunError
from rfduel.hil.bench import is_virtual
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.devices import turn_off
from rfduel.sim.virtual.wire import SOCKET_VARIABLE

_START_TIMEOUT_S = 60.0
_EXIT_TIMEOUT_S = 1.0
_RETRY_S, _RETRY_FOR_S = 0.05, 5.0  # the dead program's USB claim, or its flowgraph, may linger


class Watchdog:
    """Once this is built, the watchdog is ready to act."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, device],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        answers = self._process.stdout
        assert answers
        if not (select.select([answers], [], [], _START_TIMEOUT_S)[0] and answers.read(1)):
            self._process.kill()
            self._process.communicate()
            raise RunError(f"The watchdog of {device} did not start, so the radio was not opened.")

    def check(self) -> None:
        """Raise `RunError` if the watchdog is gone. Nothing is transmitted without it."""
        self._process.send_signal(signal.SIGCONT)  # a suspended one could not act
        if self._process.returncode is not None:
            raise RunError(f"The watchdog of {self._device} has died.")

    def leave(self, shut_down: bool) -> None:
        """Call it once the radio has been let go. Unless it was surely `shut_down`, the watchdog acts now."""
        self._process.send_signal(signal.SIGCONT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(b"\n" * shut_down, _EXIT_TIMEOUT_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.leave(shut_down=kind is not KeyboardInterrupt)  # which may have cut the shutdown short


def main(device: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # it must outlive whatever ends the program
    binding.load().loadModules()
    with contextlib.suppress(BrokenPipeError):
        os.write(1, b"\n")
        if not os.read(0, 1):
            _turn_off(device)
    os._exit(0)


def _turn_off(device: str) -> None:
    deadline_s = time.monotonic() + _RETRY_FOR_S
    virtual = is_virtual(device)
    while not virtual or Path(os.environ[SOCKET_VARIABLE]).exists():  # virtual radios end with their ether
        try:
            turn_off(device)
        except RfduelError as error:
            if time.monotonic() > deadline_s:
                sys.exit(f"rfduel: {error} It may still be transmitting: run `rfduel off`, or unplug it.")
            time.sleep(_RETRY_S)
        else:
            print(f"rfduel: the watchdog has turned {device} off.", file=sys.stderr, flush=True)
            return


if __name__ == "__main__":
    main(sys.argv[1])
