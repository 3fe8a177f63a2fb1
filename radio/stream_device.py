"""A `Device` on the raw streams of a radio."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

import msgspec

from rfduel.core.arrays import Emission, Samples
from rfduel.core.errors import RunError
from rfduel.radio.permit import Permit
from rfduel.radio.port import Port
from rfduel.radio.stream_reader import StreamReader
from rfduel.radio.stream_writer import StreamWriter


class StreamFaults(msgspec.Struct, frozen=True):
    """What has gone wrong on one radio without stopping it."""

    overflows: int
    """Gaps in what was received."""
    underflows: int
    """Gaps in what was transmitted."""
    overruns: int
    """Held waveforms that were cut off, because their slot outlasted the lease."""


class StreamDevice:
    """Owns `port` from here on. Without a permit it only listens.

    Any exception inside a call closes it, so the transmitter is off before the caller hears of it.
    """

    def __init__(self, port: Port, permit: Permit | None = None) -> None:
        self.traits = port.traits
        self._port = port
        self._closed = False
        self.shut_down = False
        """Whether `close` has run to its end."""
        with ExitStack() as opened:
            opened.callback(port.close)
            self._reader = StreamReader(port)
            opened.callback(self._reader.close)
            self._writer = StreamWriter(port, permit) if permit else None
            if self._writer:
                opened.callback(self._writer.close)
            self._opened = opened.pop_all()

    @property
    def sample_rate(self) -> float:
        return self.traits.sample_rate

    @property
    def faults(self) -> StreamFaults:
        overruns = self._writer.overruns if self._writer else 0
        return StreamFaults(self._reader.overflows, self._port.underflows, overruns)

    def send(self, slot: int, burst: Samples) -> Emission:
        with self._closing_on_error():
            self._transmitter().send(slot, burst)
        return ()

    def hold(self, slot: int, loop: Samples) -> Emission:
        with self._closing_on_error():
            self._transmitter().hold(slot, loop)
        return ()

    def release(self) -> None:
        if self._writer and not self._closed:
            with self._closing_on_error():
                self._writer.release()

    def sense(self, slot: int, count: int, air: Sequence[Emission] = ()) -> Samples | None:
        with self._closing_on_error():
            return None if self._deaf() else self._reader.sense(count)

    def listen(self, slot: int) -> None:
        with self._closing_on_error():
            if not self._deaf():
                self._reader.listen()

    def collect(self, slot: int, count: int, air: Sequence[Emission] = ()) -> Samples | None:
        with self._closing_on_error():
            return self._reader.collect(count)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._opened.close()
            self.shut_down = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _transmitter(self) -> StreamWriter:
        if not self._writer:
            raise RunError(f"The interlock stopped {self.traits.name} from transmitting: it has no permit.")
        if self.traits.half_duplex:
            self._reader.pause()
        return self._writer

    def _deaf(self) -> bool:
        return self.traits.half_duplex and self._writer is not None and self._writer.holding

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        if self._closed:
            raise RunError(f"The radio {self.traits.name} has been closed.")
        try:
            yield
        except BaseException:
            self.close()
            raise
