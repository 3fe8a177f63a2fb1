"""Plays batches on this machine's cores.

The calling process plays too, and starts workers only once it sees that they would pay. It never waits for
one: with nothing else left it plays a worker's batch as well, and the first result counts. So a worker that
dies or stalls costs only time, and an error in a batch is raised here, with its own traceback.
"""

import contextlib
import functools
import threading
import time
from collections import deque

import msgspec
import numba

from rfduel.core.errors import RunError
from rfduel.counts import whole_number
from rfduel.sweeps.batch import Batch, BatchResult, play_batch
from rfduel.sweeps.ledger import Ledger
from rfduel.sweeps.worker import Worker

MAX_WORKERS = 1024
_TIMING_S = 0.1  # of play, before the rest is estimated from it
_WORTH_HELP_S = 1.5  # a worker takes about a second to start
_FEEDER_EXIT_S = 5.0


def worker_count(asked: int | None) -> int:
    """By default one for each core that this process may use."""
    cores = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined,unused-ignore]
    return whole_number("workers", cores if asked is None else asked, 1, MAX_WORKERS)


class _OvertakenError(Exception):
    """A worker has finished the batch first."""


class LocalPool:
    def __init__(self, ledger: Ledger, workers: int) -> None:
        self._ledger, self._children_allowed = ledger, workers - 1
        self._waiting = deque(ledger.unfinished())
        self._workers: list[tuple[Worker, threading.Thread]] = []
        self._timed_from: tuple[float, float] | None = None

    def play(self) -> None:
        try:
            while batch := self._take() or next(iter(self._ledger.unfinished()), None):
                with contextlib.suppress(_OvertakenError):
                    self._ledger.add(batch, play_batch(batch, functools.partial(self._tick, batch)))
        finally:
            for worker, _ in self._workers:
                worker.kill()
            for _, feeder in self._workers:
                feeder.join(_FEEDER_EXIT_S)

    def _take(self) -> Batch | None:
        with contextlib.suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _tick(self, batch: Batch, slot: int) -> None:
        ledger, under_way = self._ledger, batch.runs * slot / batch.setup.scenario.slots
        if batch.name in ledger.results:
            raise _OvertakenError
        ledger.show_progress(under_way)
        if self._workers:
            return
        now_s, played = time.monotonic(), ledger.finished_runs + under_way
        # Timing starts after the first slots, which load or compile the kernels.
        since_s, played_before = self._timed_from = self._timed_from or (now_s, played)
        if now_s - since_s > _TIMING_S:
            left_s = (now_s - since_s) * (ledger.total_runs - played) / (played - played_before)
            if left_s > _WORTH_HELP_S:
                for _ in range(min(self._children_allowed, len(self._waiting))):
                    self._start_worker()

    def _start_worker(self) -> None:
        worker = Worker()
        feeder = threading.Thread(target=self._feed, args=(worker,), daemon=True)
        self._workers.append((worker, feeder))
        feeder.start()

    def _feed(self, worker: Worker) -> None:
        """A batch that is lost here stays unfinished, and so falls to the calling process."""
        with contextlib.closing(worker), contextlib.suppress(EOFError, OSError, RunError):
            worker.wait_until_ready()
            batch = self._hand_over(worker)
            while batch:
                result = BatchResult.from_bytes(worker.result())
                # The next goes first, since saving can wait long for the interpreter's lock.
                finished, batch = batch, self._hand_over(worker)
                self._ledger.add(finished, result)

    def _hand_over(self, worker: Worker) -> Batch | None:
        if batch := self._take():
            worker.begin(msgspec.msgpack.encode(batch))
        return batch
