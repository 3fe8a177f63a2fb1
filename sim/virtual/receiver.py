"""A virtual radio's receive stream: blocks, a queue that overflows, and stale samples."""

from collections.abc import Callable

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.soapy.binding import END_BURST, MORE_FRAGMENTS, OVERFLOW, TIME_ERROR, TIMEOUT
from rfduel.sim.virtual.air import FOREVER
from rfduel.sim.virtual.clock import Brake, Clock
from rfduel.sim.virtual.models import Model

_LATENCY = 200  # from the last sample of a block to the host
_PACED_SLACK_S = 0.008
_NOTHING = np.empty(0, np.complex64)

Reading = tuple[int, int, int, Samples]
"""What a read returns, its flags, the time of its first sample, and the samples."""


class Receiver(Brake):
    """`position` is the time of the next sample that will be made; `render(start, count)` makes them."""

    def __init__(
        self, model: Model, clock: Clock, block: int, blocks: int, render: Callable[[int, int], Samples]
    ) -> None:
        self.block = block
        self.position = self.delivered = 0
        self._model, self._clock, self._render = model, clock, render
        self._capacity = self._slack = block * blocks
        if clock.paced:  # a reader that is a whole queue behind would slow every slot down
            self._slack = min(self._capacity, (2 + round(_PACED_SLACK_S * clock.rate / block)) * block)
        self._origin, self._stop = 0, FOREVER
        self._stale, self._stale_start = _NOTHING, 0  # samples that were made before they were read
        self._lost = self._late = False
        self._drop: tuple[int, int] | None = None

    def activate(self, start: int, count: int = 0, late: bool = False) -> None:
        """Take `count` samples from `start` on, or all. A command that came `late` is cancelled."""
        self.use()
        self.active, self._late, self._lost = not late, late, False
        self._origin = self.position = start
        self._stop = start + count if count else FOREVER
        if self._model.rx_junk and not self.delivered:
            junk = np.random.default_rng(0).uniform(-0.7, 0.7, 2 * self._model.rx_junk)
            self._stale = junk.astype(np.float32).view(np.complex64)
            self._stale_start = start - len(self._stale)

    def deactivate(self, keep_remainder: bool = False) -> None:
        remainder = -(self.position - self._origin) % self.block
        keep = keep_remainder and self.active and remainder
        self._stale = self._render(self.position, remainder) if keep else _NOTHING
        self.active = False

    def drop(self, count: int) -> None:
        """Lose at least `count` samples, from the next block that begins."""
        start = self._block_edge(self._clock.now + self.block - 1)
        self._drop = (start, self._block_edge(start + count + self.block - 1))

    def horizon(self) -> int | None:
        return self.position + self._slack + _LATENCY if self.active and self._stop == FOREVER else None

    @property
    def expects_more(self) -> bool:
        return self.active and self.position < self._stop

    def overflow(self) -> None:
        """Apply the driver's policy, if the queue has filled."""
        ready = min(self._ready(), self._stop)
        if not self.active or ready - self.position <= self._capacity:
            return
        if self._model.rx_overflow == "drops newest" and not self._lost:
            kept = self._render(self.position, max(self._capacity - len(self._stale), 0))
            self._stale_start = self.position - len(self._stale)
            self._stale = np.concatenate((self._stale, kept))
        self.position = ready - self._capacity * (self._model.rx_overflow == "drops oldest")
        self._lost = True

    def read(self, count: int, timeout_s: float) -> Reading:
        self.overflow()
        self.use()
        if self._late:
            self._late = False
            return TIME_ERROR, 0, 0, _NOTHING
        if len(self._stale):
            samples, self._stale = np.split(
                self._stale, [count if self._model.rx_fills else min(count, self.block)]
            )
            self._stale_start += len(samples)
            return self._deliver(self._stale_start - len(samples), samples, 0)
        if self._lost and self._model.rx_overflow != "drops oldest":
            self.position = max(self.position, min(self._ready(), self._stop))
        if self._drop and self.position >= self._drop[0]:
            self.position, self._drop, self._lost = max(self.position, self._drop[1]), None, True
        if self._lost:
            self._lost = False
            if self._model.rx_reports_loss:
                return OVERFLOW, 0, 0, _NOTHING
        return self._read_fresh(count, timeout_s)

    def _read_fresh(self, count: int, timeout_s: float) -> Reading:
        start = self.position
        edge = self._block_edge(start + (self._slack if self._model.rx_fills else self.block))
        stop = min(start + count, edge, self._stop, self._drop[0] if self._drop else FOREVER)
        due = self._block_edge(stop + self.block - 1) + _LATENCY if self.active and stop > start else FOREVER
        self._clock.wait_until(min(due, self._clock.after(timeout_s)))
        stop = min(stop, self._ready())
        if not self.active or stop <= start or start != self.position:
            return TIMEOUT, 0, 0, _NOTHING
        self.position = stop
        flags = END_BURST * (stop == self._stop) | MORE_FRAGMENTS * (stop != self._block_edge(stop))
        return self._deliver(start, self._render(start, stop - start), flags)

    def _deliver(self, start: int, samples: Samples, flags: int) -> Reading:
        self.delivered += len(samples)
        return len(samples), flags, start, samples

    def _ready(self) -> int:
        return self._block_edge(self._clock.now - _LATENCY)

    def _block_edge(self, time: int) -> int:
        return time - (time - self._origin) % self.block
