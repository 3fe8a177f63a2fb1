"""Keeping a stream moving between calls, and noticing when it has stopped."""

import threading
import time
from collections.abc import Callable

from rfduel.core.errors import RunError
from rfduel.radio.port import PortTraits

_LONGEST_REST_S = 0.005
_HUNG_S = 60.0  # longer than any driver's own timeout


class Pump:
    """A thread that repeats `step` while `running`, and rests whenever `step` finds nothing to do.

    `with pump:` keeps the thread out, so that the caller has the stream to itself, and raises what the
    thread has met. `queue_s` is how long the stream's queue lasts unattended.
    """

    def __init__(self, name: str, step: Callable[[], bool], queue_s: float) -> None:
        self.running = False
        self._step = step
        self._rest_s = min(queue_s / 4, _LONGEST_REST_S)
        self._turn = threading.Lock()
        self._wake = threading.Event()
        self._wanted = self._closed = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def __enter__(self) -> None:
        self._wanted = True
        taken = self._turn.acquire(timeout=_HUNG_S)
        self._wanted = False
        if not taken:
            raise RunError(f"The driver has hung in the {self._thread.name}.")
        if self._failure:
            self._turn.release()
            raise self._failure

    def __exit__(self, *_: object) -> None:
        self._turn.release()
        if self.running and not self._wake.is_set():
            self._wake.set()

    def close(self) -> None:
        """Join the thread: closing a stream under a thread that uses it crashes the driver."""
        self._closed = True
        self._wake.set()
        self._thread.join(_HUNG_S)
        if self._thread.is_alive():
            raise RunError(f"The driver has hung in the {self._thread.name}.")

    def _run(self) -> None:
        while not self._closed and not self._failure:
            # It never blocks on the lock, which a caller that Ctrl-C has interrupted may still hold.
            if self._turn.acquire(blocking=False):
                try:
                    while self.running and not (self._wanted or self._closed) and self._step():
                        pass
                except Exception as error:
                    self._failure = error
                self._turn.release()
            time.sleep(self._rest_s)
            if not self.running:
                self._wake.clear()
                if not (self.running or self._closed):
                    self._wake.wait()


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
