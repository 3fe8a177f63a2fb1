"""Plays batches on a Dask cluster. Dask plays a lost worker's batches again."""

import contextlib
import queue
import threading
import time
import uuid
from typing import Any

import msgspec

import rfduel
from rfduel.core.errors import InputError, RfduelError, RunError
from rfduel.policies.lift import has_users_policy
from rfduel.sweeps.batch import Batch, BatchResult, play_batch
from rfduel.sweeps.ledger import Ledger
from rfduel.sweeps.worker import Worker

CONNECT_TIMEOUT_S = 10.0
NO_WORKER_TIMEOUT_S = 60.0
_POLL_S = 1.0
_ATTEMPTS = 3
_apart: dict[
    int, tuple[str, Worker]
] = {}  # for each thread of a Dask worker: its latest sweep, and its process


def connect(address: str) -> Any:
    """A `distributed.Client`, to be closed by the caller."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask; in the clone: pip install -e '.[cluster]'") from None
    try:
        get_address_host_port(address)  # a client with a malformed address takes 20 s to close
        return Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(
            f"{address!r} is not a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except OSError as error:
        raise RunError(f"the scheduler at {address} does not answer: {error}") from None


def play_on_cluster(client: Any, ledger: Ledger) -> None:
    unfinished = ledger.unfinished()
    jobs = [msgspec.msgpack.encode(batch) for batch in unfinished]
    futures = client.map(_play_job, jobs, version=rfduel.__version__, sweep=uuid.uuid4().hex, pure=False)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    batches = {future.key: batch for future, batch in zip(futures, unfinished, strict=True)}
    for future in futures:
        future.add_done_callback(finished.put)
    try:
        while batches:
            future = _next_finished(client, finished)
            result = BatchResult.from_bytes(future.result(NO_WORKER_TIMEOUT_S))
            ledger.add(batches.pop(future.key), result)
            future.release()
            ledger.show_progress()
    except RfduelError:
        raise
    except Exception as error:
        raise RunError(f"the cluster failed: {type(error).__name__}: {error}") from error


def _next_finished(client: Any, finished: queue.SimpleQueue[Any]) -> Any:
    deadline_s = time.monotonic() + NO_WORKER_TIMEOUT_S
    while time.monotonic() < deadline_s:
        with contextlib.suppress(queue.Empty):
            return finished.get(timeout=_POLL_S)
        if client.sync(client.scheduler.ncores, callback_timeout=NO_WORKER_TIMEOUT_S):
            deadline_s = time.monotonic() + NO_WORKER_TIMEOUT_S
    raise RunError(f"the scheduler has had no worker for {NO_WORKER_TIMEOUT_S:g} s")


def _play_job(job: bytes, version: str, sweep: str) -> bytes:
    """Runs on a worker."""
    if version != rfduel.__version__:
        raise RunError(f"a worker has rfduel {rfduel.__version__}, and the sweep needs {version}")
    batch = msgspec.msgpack.decode(job, type=Batch)
    if batch.setup.plugins or has_users_policy(batch.setup.scenario):
        return _play_apart(job, sweep)
    return play_batch(batch).to_bytes()


def _play_apart(job: bytes, sweep: str) -> bytes:
    """In a new process for each sweep: a Dask worker would keep the modules of an earlier plugin."""
    thread = threading.get_ident()
    for _ in range(_ATTEMPTS):
        if thread in _apart and _apart[thread][0] != sweep:
            _end_process(thread)
        if thread not in _apart:
            _apart[thread] = sweep, Worker()
        try:
            (worker := _apart[thread][1]).begin(job)
            return worker.result()
        except (EOFError, OSError):
            _end_process(thread)
    raise RunError(f"a worker's process died {_ATTEMPTS} times in one batch; it may lack memory")


def _end_process(thread: int) -> None:
    _, worker = _apart.pop(thread)
    worker.kill()
    worker.close()
