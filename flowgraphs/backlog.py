"""How far a flowgraph's output lags the antenna.

An empty socket does not show that the graph has caught up, since its threads may be waiting for a
processor. Both classes give an upper bound on the number of samples that the radio has taken by now.
"""

import time
from collections import deque
from collections.abc import Callable

from rfduel.flowgraphs.frames import Frame


class RadioClock:
    """For a radio that stamps its samples. gr-soapy passes a stamp on at the start and after an overflow."""

    def __init__(self, sample_rate: float, now_ns: Callable[[], int]) -> None:
        self._rate, self._now_ns = sample_rate, now_ns
        self._anchor = (now_ns() * 1e-9, 0)

    def arrived(self, frame: Frame) -> None:
        for tag in frame.tags:
            if tag.key == "rx_time":
                self._anchor = (sum(tag.value), tag.offset)

    def taken(self) -> float:
        time_s, offset = self._anchor
        return offset + (self._now_ns() * 1e-9 - time_s) * self._rate


class HostClock:
    """For any radio: sampling has gone on at the full rate since the frame that came most promptly.

    Only the last `memory` samples count, so that drift and lost samples do not add up. With the length of
    the driver's queue for that, a graph that has lagged for so long is close to overflowing.
    """

    def __init__(self, sample_rate: float, memory: int, now_s: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._memory, self._now_s = sample_rate, memory, now_s
        self._leads = deque([(0, -sample_rate * now_s())])  # (position, its lead over the clock), falling

    def arrived(self, frame: Frame) -> None:
        position = frame.offset + len(frame.samples)
        lead = position - self._rate * self._now_s()
        while self._leads and self._leads[-1][1] <= lead:
            self._leads.pop()
        self._leads.append((position, lead))
        while self._leads[0][0] < position - self._memory:
            self._leads.popleft()

    def taken(self) -> float:
        return self._leads[0][1] + self._rate * self._now_s()
