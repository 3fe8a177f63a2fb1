"""The process of one local role: `python -m rfduel.agent_process ROLE ENDPOINT`."""

import contextlib
import gc
import os
import shutil
import signal
import sys
import threading
import time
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
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(EXIT_GRACE_S)
    os._exit(1)


def _play(role: str, endpoint: str, folder: Path) -> None:
    gc.disable()  # collecting while numba is imported costs a tenth of the start-up
    import msgspec
    import zmq

    from rfduel.agents.agent import Agent
    from rfduel.agents.wire.server import serve
    from rfduel.backends import Setup
    from rfduel.match import build_agent
    from rfduel.policies.registry import Plugin, install_all

    def build(setup: bytes) -> Agent:
        install_all(msgspec.msgpack.decode((folder / PLUGINS_FILE).read_bytes(), type=tuple[Plugin, ...]))
        agent = build_agent(msgspec.msgpack.decode(setup, type=Setup), role)
        gc.freeze()
        gc.enable()
        return agent

    socket = zmq.Context().socket(zmq.DEALER)
    socket.connect(endpoint)
    with contextlib.suppress(Exception):  # the conductor has been told
        serve(socket, role, build)
    signal.pause()  # until dismissed, so that the message arrives before the exit is seen


def main(role: str, endpoint: str) -> None:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _dismiss)
        folder = Path(endpoint.removeprefix("ipc://")).parent
        threading.Thread(target=_watch_lifeline, args=(folder,), daemon=True).start()
        _play(role, endpoint, folder)
    except _Dismissed as dismissal:
        sys.stdout.flush()
        # Die of the signal, so that the conductor can name it. That also skips a slow interpreter shutdown.
        signal.signal(dismissal.args[0], signal.SIG_DFL)
        signal.raise_signal(dismissal.args[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
