"""A sweep's worker process, `python -m rfduel.sweeps.worker SOCKET_DESCRIPTOR`, and its parent's end."""

import contextlib
import gc
import os
import subprocess
import sys
import threading
import traceback
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from rfduel.core.errors import RfduelError, RunError

_FAILED = b"!"  # no result begins so


class Worker:
    """It ends when this process does. If it dies first, a call raises `EOFError` or `OSError`."""

    def __init__(self) -> None:
        self._line, theirs = Pipe()
        self._started = False
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rfduel.sweeps.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # a policy's prints must not end up in --json
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C goes to the parent alone
            )

    def wait_until_ready(self) -> None:
        if not self._started:
            self._line.recv_bytes()
            self._started = True

    def begin(self, batch: bytes) -> None:
        """Hand over an encoded `Batch`."""
        self.wait_until_ready()
        self._line.send_bytes(batch)

    def result(self) -> bytes:
        """Wait for its encoded `BatchResult`."""
        answer = self._line.recv_bytes()
        if answer.startswith(_FAILED):
            raise RunError(answer.removeprefix(_FAILED).decode())
        return answer

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    def close(self) -> None:
        """Once no thread is using it."""
        self._line.close()


def _leave_with_parent() -> None:
    """Standard input closes when the parent ends, however it does."""
    os.read(0, 1)
    os._exit(0)


def main(descriptor: str) -> None:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    gc.disable()  # collecting while numba is imported slows the start
    import msgspec

    from rfduel.sweeps.batch import Batch, play_batch

    gc.freeze()
    gc.enable()
    with Connection(int(descriptor)) as parent, contextlib.suppress(EOFError, OSError):
        parent.send_bytes(b"")
        while batch := parent.recv_bytes():
            try:
                answer = play_batch(msgspec.msgpack.decode(batch, type=Batch)).to_bytes()
            except Exception as error:
                cause = str(error) if isinstance(error, RfduelError) else traceback.format_exc()
                answer = _FAILED + cause.encode(errors="replace")
            parent.send_bytes(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
