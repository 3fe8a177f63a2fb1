"""A virtual radio's transmit stream: a queue that fills, tails that are held back, and status reports."""

from collections import deque
from collections.abc import Callable

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.soapy.binding import END_BURST, HAS_TIME, TIMEOUT, UNDERFLOW
from rfduel.sim.virtual.clock import Brake, Clock
from rfduel.sim.virtual.models import Model

_NOTHING = np.empty(0, np.complex64)

Status = tuple[int, int, int]
"""When it happens, what `readStreamStatus` returns, and its flags."""


class Transmitter(Brake):
    """`end` is when the queue runs dry. `radiate(start, samples)` puts whole blocks on the air's timeline."""

    def __init__(
        self, model: Model, clock: Clock, block: int, blocks: int, radiate: Callable[[int, Samples], None]
    ) -> None:
        self.block = block
        self.in_burst = self._warned = False
        self.end = 0
        self.reports: deque[Status] = deque(maxlen=64)
        self._model, self._clock, self._radiate = model, clock, radiate
        self._capacity = block * blocks + model.tx_in_flight
        self._held = _NOTHING
        self._grid: int | None = None
        self._streaming = False  # whether a block of this burst has been queued

    def activate(self, on_grid: bool = False) -> None:
        """`on_grid`: the hardware takes a block at fixed times, and sends zeros if none is ready."""
        self.active = True
        self._grid = self._clock.now if on_grid else None

    def deactivate(self) -> None:
        self.active = self.in_burst = self._streaming = False
        self.end = min(self.end, self._clock.now)

    def horizon(self) -> int | None:
        return self.end - self._model.tx_latency if self.in_burst and self._streaming else None

    def write(self, samples: Samples, last: bool, flushes: bool, start: int | None, timeout_s: float) -> int:
        """Take what fits. If that is all, `last` ends the burst, and pads it if the driver `flushes`."""
        self.use()
        self._warned = False
        count = min(len(samples), self._model.tx_mtu, self._capacity // 2)
        if self.block > 1 and self._model.tx_mtu == self.block:
            count = min(count, self.block - len(self._held))
        needed = len(self._held) + count
        room_at = self.end + needed + -needed % self.block - self._capacity
        self._clock.wait_until(min(room_at, self._clock.after(timeout_s)))
        if self._clock.now < room_at or not self.active:
            return TIMEOUT
        last &= count == len(samples)
        self._queue(samples[:count], last and flushes, start)
        self.in_burst = not last
        if last:
            self._streaming = False
            if self._model.tx_acks:
                self.reports.append((self.end, 0, END_BURST | HAS_TIME))
        return count

    def queue_tail(self) -> None:
        self._queue(_NOTHING, True, None)

    def status(self, timeout_s: float) -> Status:
        deadline = self._clock.after(timeout_s)
        horizon = None if self._clock.real else self.horizon()
        if timeout_s and horizon is not None and deadline > horizon:
            # The writer would be waiting for itself. It gets one chance to write; after that it runs dry.
            self.abandoned, self._warned = self._warned, True
            deadline = deadline if self.abandoned else horizon
        self._clock.wait_until(min(self.reports[0][0], deadline) if self.reports else deadline)
        if self.reports and self.reports[0][0] <= self._clock.now:
            return self.reports.popleft()
        return 0, TIMEOUT, 0

    def _queue(self, samples: Samples, flush: bool, start: int | None) -> None:
        if len(self._held):
            samples = np.concatenate((self._held, samples))
        tail = len(samples) % self.block
        whole = len(samples) - tail + (self.block if flush and tail else 0)
        self._held = samples[whole:]
        if not whole:
            return
        earliest = self._clock.now + self._model.tx_latency
        if self._grid is not None:
            earliest += (self._grid - earliest) % self.block
        dry = earliest > self.end and (self._streaming or self._grid is not None)
        if dry and self._model.tx_reports_underflow:
            self.reports.append((min(self.end, self._clock.now), UNDERFLOW, 0))
        begin = max(self.end, earliest, start or 0)
        self._radiate(begin, samples[:whole])
        self.end, self._streaming = begin + whole, True
