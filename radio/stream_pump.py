"""Keeping a stream moving between calls, and noticing when it has stopped."""

import threading
import time
from collections.abc import Callable

from rfduel.core.errors import RunError
from rfduel.radio.port import PortTraits

_LONGEST_REST_S = 0.005


class Pump:
    """A thread that repeats `step` while `running`, and rests whenever `step` finds nothing to do.

    `with pump:` keeps the thread out, so that the caller has the stream to itself, and raises what the
    thread has met. `queue_s` is how long the stream's queue lasts unattended.
    """

    def __init__(self, name: str, step: Callable[[], bool], queue_s: float) -> None:
        self.running = False
        self._step = step
        self._rest_s = min(queue_s / 4, _LONGEST_REST_S)
        self._turn = threading.Condition(threading.Lock())
        self._wanted = self._closed = self._parked = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def __enter__(self) -> None:
        self._wanted = True
        self._turn.acquire()
        self._wanted = False
        if self._failure:
            self._turn.release()
            raise self._failure

    def __exit__(self, *_: object) -> None:
        if self.running and self._parked:
            self._turn.notify()
        self._turn.release()

    def close(self) -> None:
        """Join the thread: closing a stream under a thread that uses it crashes the driver."""
        self._closed = True
        with self._turn:
            self._turn.notify()
        self._thread.join()

    def _run(self) -> None:
        with self._turn:
            while not self._closed:
                self._parked = not self.running
                try:
                    if self._parked:
                        self._turn.wait()
                    elif self._wanted or not self._step():
                        self._turn.wait(self._rest_s)
                except Exception as error:
                    self._failure = error
                    return


class Stall:
    """A deadline that each bit of progress renews."""

    def __init__(self, traits: PortTraits, verb: str) -> None:
        self._traits, self._verb = traits, verb
        self._moved_at = time.monotonic()

    def check(self, moved: bool) -> None:
        now = time.monotonic()
        if moved:
            self._moved_at = now
        elif now - self._moved_at > self._traits.stall_s:
            raise RunError(
                f"The radio {self._traits.name} has {self._verb} no samples for {self._traits.stall_s:g} s. "
                "Check that it is still plugged in."
            )
