"""How far a flowgraph's output lags the antenna.

An empty socket does not show that the graph has caught up, since its threads may be waiting for a
processor. Both classes give an upper bound on the number of samples that the radio has taken by now.
"""

from collections.abc import Callable

from rfduel.flowgraphs.frames import Frame
from rfduel.radio.host_clock import HostClock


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


class FrameClock(HostClock):
    """For any other radio."""

    def arrived(self, frame: Frame) -> None:
        self.reached(frame.offset + len(frame.samples))
