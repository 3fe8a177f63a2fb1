"""The process of one local role: `python -m rfduel.agent_process ROLE ENDPOINT`."""

import contextlib
import gc
import os
import signal
import sys
import threading
import time
from pathlib import Path
from types import FrameType

from rfduel.launcher import EXIT_GRACE_S


class _Dismissed(BaseException):
    """Unwinds the agent, so that it shuts its radio down."""


def _dismiss(number: int, frame: FrameType | None) -> None:
    for other in (signal.SIGINT, signal.SIGTERM):
        signal.signal(other, signal.SIG_IGN)  # nothing may interrupt the shutdown
    raise _Dismissed(number)


def _watch_lifeline(socket_path: Path) -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    with contextlib.suppress(OSError):  # a conductor that was killed could not tidy up
        socket_path.unlink()
        socket_path.parent.rmdir()
    time.sleep(EXIT_GRACE_S)
    os._exit(1)


def _play(role: str, endpoint: str) -> None:
    gc.disable()  # collecting while numba is imported costs a tenth of the start-up
    import msgspec
    import zmq

    from rfduel.agents.agent import Agent
    from rfduel.agents.wire.server import serve
    from rfduel.backends import Setup
    from rfduel.match import build_agent

    def build(setup: bytes) -> Agent:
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
        socket_path = Path(endpoint.removeprefix("ipc://"))
        lifeline = threading.Thread(target=_watch_lifeline, args=(socket_path,), daemon=True)
        lifeline.start()
        _play(role, endpoint)
    except _Dismissed as dismissal:
        sys.stdout.flush()
        lifeline.join(0.01)
        # Die of the signal, so that the conductor can name it. That also skips a slow interpreter shutdown.
        signal.signal(dismissal.args[0], signal.SIG_DFL)
        signal.raise_signal(dismissal.args[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
