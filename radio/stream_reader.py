"""Continuous reading from a port, and windows cut from it."""

from dataclasses import dataclass, field

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.port import LOST, Port
from rfduel.radio.stream_pump import Pump, Stall

_LARGEST_READ = 1 << 17
_LONGEST_WINDOW = 1 << 25  # a window that nobody collects must not fill the memory


@dataclass(eq=False)
class _Window:
    """The samples from position `start` on, for as long as none are missing."""

    start: int
    pieces: list[Samples] = field(default_factory=list)
    whole: bool = True

    def add(self, position: int, samples: Samples) -> None:
        if position - self.start > _LONGEST_WINDOW:
            self.lose(position)
        if self.whole and position + len(samples) > self.start:
            self.pieces.append(samples[max(self.start - position, 0) :].copy())

    def lose(self, position: int) -> None:
        if position >= self.start:
            self.whole, self.pieces = False, []

    def samples(self, stop: int) -> Samples | None:
        return np.concatenate(self.pieces)[: stop - self.start] if self.whole else None


class StreamReader:
    """Callers read the port themselves, which costs no hand-over; between calls a pump keeps it drained.

    Reading starts at the first call. Positions count the samples that have been read.
    """

    def __init__(self, port: Port) -> None:
        self.overflows = 0
        self._port, self._traits = port, port.traits
        self._buffer = np.empty(max(_LARGEST_READ, self._traits.rx_block), np.complex64)
        self._position = 0
        self._listening: _Window | None = None
        self._sensing: _Window | None = None
        queue_s = self._traits.rx_queue / self._traits.sample_rate
        self._pump = Pump(f"{self._traits.name} reader", self._read_ready, queue_s)

    def sense(self, count: int) -> Samples | None:
        """Exactly `count` samples, all taken after this call began."""
        with self._pump:
            # A receiver that has only now been started holds nothing stale.
            start = self._present() if self._pump.running else self._start()
            window = self._sensing = _Window(start)
            self._read_to(start + count)
            self._sensing = None
            return window.samples(start + count)

    def listen(self) -> None:
        """Open a window that begins no later than now."""
        with self._pump:
            self._listening = None
            if self._pump.running:
                self._catch_up()
            else:
                self._read_to(self._start())
            self._listening = _Window(self._position)

    def collect(self, count: int) -> Samples | None:
        """Close the window, once it reaches to now and holds `count` samples."""
        with self._pump:
            window = self._listening
            if window is None:
                return None
            stop = max(self._present(), window.start + count)
            self._read_to(stop)
            self._listening = None
            return window.samples(stop)

    def pause(self) -> None:
        """Stop reading until the next `sense` or `listen`: a read would switch a half-duplex radio back."""
        with self._pump:
            self._pump.running = False
            self._listening = None

    def close(self) -> None:
        self._pump.close()

    def _start(self) -> int:
        """Start reading, and return the first position that can be trusted."""
        self._pump.running = True
        return self._position + self._traits.rx_startup

    def _present(self) -> int:
        """Catch up, and return a position whose sample was taken after this call began."""
        self._catch_up()
        return self._position + self._port.rx_latency

    def _catch_up(self) -> None:
        # Some drivers block and never look empty, but no queue holds more than this.
        most = self._position + self._traits.rx_queue
        stall = Stall(self._traits, "delivered")
        while self._position < most and not self._port.rx_blocks:
            before = self._position
            if not self._read_ready():
                break
            stall.check(self._position > before)

    def _read_to(self, position: int) -> None:
        stall = Stall(self._traits, "delivered")
        while self._position < position:
            wanted = max(position - self._position, self._traits.rx_block)
            stall.check(self._read(self._buffer[:wanted], wait=True) > 0)

    def _read_ready(self) -> bool:
        """Read without waiting, and tell whether more may be ready."""
        count = self._read(self._buffer, wait=False)
        return count == LOST or count >= (len(self._buffer) if self._traits.rx_empties else 1)

    def _read(self, buffer: Samples, wait: bool) -> int:
        count = self._port.read(buffer, wait)
        windows = [window for window in (self._listening, self._sensing) if window]
        if count == LOST:
            self.overflows += 1
            for window in windows:
                window.lose(self._position)
        elif count:
            for window in windows:
                window.add(self._position, buffer[:count])
            self._position += count
        return count
