"""A sweep's worker process: `python -m rfduel.sweeps.worker SOCKET_DESCRIPTOR`."""

import contextlib
import gc
import os
import sys
import threading
from multiprocessing.connection import Connection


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
    # The parent plays a failed batch again, and reports the error once.
    with Connection(int(descriptor)) as parent, contextlib.suppress(Exception):
        parent.send_bytes(b"")
        while True:
            parent.send_bytes(play_batch(msgspec.msgpack.decode(parent.recv_bytes(), type=Batch)).to_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
