"""The parent of a run's local agents: `python -m rfduel.nursery ENDPOINT MODULE,... ROLE...`.

It pays for the imports once and forks an agent for each role. On standard output it reports
`started ROLE PID` and `ended ROLE STATUS`.
"""

import contextlib
import gc
import importlib
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from types import FrameType

from rfduel.launcher import EXIT_GRACE_S, PLUGINS_FILE


class _Dismissed(BaseException):
    """Unwinds the agent, so that it shuts its radio down."""


def _dismiss(number: int, frame: FrameType | None) -> None:
    for other in (signal.SIGINT, signal.SIGTERM):
        signal.signal(other, signal.SIG_IGN)  # nothing may interrupt the shutdown
    raise _Dismissed(number)


def _watch_lifeline(folder: Path) -> None:
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)  # a conductor that was killed could not tidy up
    deadline_s = time.monotonic() + EXIT_GRACE_S
    while time.monotonic() < deadline_s:
        # Again and again, since a signal that lands just before a blocking call does not wake it.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(0.05)
    os._exit(1)


def _play(role: str, endpoint: str, folder: Path) -> None:
    import msgspec
    import zmq

    from rfduel.agents.agent import Agent
    from rfduel.agents.wire.server import serve
    from rfduel.backends import Setup
    from rfduel.match import build_agent
    from rfduel.policies.registry import Plugin, install_all

    def build(setup: bytes) -> Agent:
        install_all(msgspec.msgpack.decode((folder / PLUGINS_FILE).read_bytes(), type=tuple[Plugin, ...]))
        return build_agent(msgspec.msgpack.decode(setup, type=Setup), role)

    socket = zmq.Context().socket(zmq.DEALER)
    socket.connect(endpoint)
    with contextlib.suppress(Exception):  # the conductor has been told
        serve(socket, role, build)
    signal.pause()  # until dismissed, so that the message arrives before the exit is seen


def _become_agent(role: str, endpoint: str) -> None:
    """Never returns."""
    try:
        os.setpgid(0, 0)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _dismiss)
        folder = Path(endpoint.removeprefix("ipc://")).parent
        threading.Thread(target=_watch_lifeline, args=(folder,), daemon=True).start()
        _play(role, endpoint, folder)
    except _Dismissed as dismissal:
        sys.stdout.flush()
        # Die of the signal, so that the conductor can name it.
        signal.signal(dismissal.args[0], signal.SIG_DFL)
        signal.raise_signal(dismissal.args[0])
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def main(endpoint: str, modules: str, *roles: str) -> None:
    reports = os.dup(1)
    os.dup2(2, 1)  # a policy's prints must end up neither among the reports nor in --json

    def report(*words: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(reports, f"{' '.join(map(str, words))}\n".encode())

    gc.disable()  # collecting while numba is imported costs a tenth of the start-up
    for module in ("rfduel.match", "rfduel.agents.wire.server", *modules.split(",")):
        importlib.import_module(module)
    importlib.import_module("rfduel.core.jit").prepare_to_load()
    gc.freeze()
    gc.enable()

    children = {}
    for role in roles:
        if (pid := os.fork()) == 0:
            os.close(reports)
            _become_agent(role, endpoint)
        children[pid] = role
        report("started", role, pid)
    while children:
        pid, status = os.wait()
        report("ended", children.pop(pid), os.waitstatus_to_exitcode(status))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
