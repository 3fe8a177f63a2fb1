"""SoapySDR's stream calls on an opened virtual radio, as most drivers treat them."""

# ruff: noqa: N802

from collections.abc import Mapping

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.soapy.binding import (
    END_BURST,
    HAS_TIME,
    NOT_SUPPORTED,
    RX,
    STREAM_ERROR,
    TIME_ERROR,
    TIMEOUT,
    TX,
)
from rfduel.radio.soapy.profiles import split_args
from rfduel.sim.virtual.hardware import Hardware
from rfduel.sim.virtual.receiver import Receiver
from rfduel.sim.virtual.settings import Settings
from rfduel.sim.virtual.transmitter import Transmitter
from rfduel.sim.virtual.wire import DriverError, Message

_FORMATS = {"CF32": ("f4", 1), "CS16": ("i2", 1 << 15), "CS8": ("i1", 1 << 7)}
_RATE_TOLERANCE = 1e-3


class Driver(Settings):
    """One program's hold on a radio, from open to close."""

    def __init__(self, hardware: Hardware, device_args: Mapping[str, str]) -> None:
        super().__init__(hardware)
        self.device_args = device_args
        self.receiver: Receiver | None = None
        self.transmitter: Transmitter | None = None
        self._formats = ["CF32", "CF32"]
        self.enter("open")

    def close(self) -> None:
        """The driver's destructor."""
        self.abandon()
        if self.model.carrier != "set up":
            self.hardware.leak(False, self.clock.now)

    def abandon(self) -> None:
        """The program has died: its queue is gone, but nothing has turned the oscillator off."""
        self.hardware.antenna.cut(self.clock.now)
        self._remove(TX)
        self._remove(RX)

    def enter(self, state: str, start: int | None = None) -> None:
        if self.model.carrier == state:
            self.hardware.leak(True, start or self.clock.now)

    def leave(self, state: str, stop: int | None = None) -> None:
        if self.model.carrier == state:
            self.hardware.leak(False, stop or self.clock.now)

    def getStreamFormats(self) -> list[str]:
        return list(_FORMATS)

    def getNativeStreamFormat(self, direction: int) -> tuple[str, int]:
        return self.model.native

    def getStreamArgsInfo(self) -> tuple[str, ...]:
        return self.model.stream_args

    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        """The size of a block, and how many the queue holds."""
        model = self.model
        asked = int(args.get("buffers", 0)) if "buffers" in model.stream_args else 0
        if direction == RX:
            return model.rx_block, asked or model.rx_blocks
        return model.tx_block, asked or model.tx_blocks

    def setupStream(self, direction: int, sample_format: str, args: str) -> None:
        if not self.getNumChannels(direction):
            raise DriverError("this radio can only receive")
        if sample_format not in _FORMATS:
            raise DriverError(f'invalid format "{sample_format}"')
        self._remove(direction)
        self._formats[direction] = sample_format
        shape = (self.model, self.clock, *self.buffers(direction, split_args(args)))
        if min(shape[2:]) < 0 or not shape[2]:
            raise DriverError(f'invalid stream arguments "{args}"')
        if direction == RX:
            self.receiver = Receiver(*shape, self.hardware.render)
            self.clock.brakes.append(self.receiver)
        else:
            self.transmitter = Transmitter(*shape, self.hardware.radiate)
            self.clock.brakes.append(self.transmitter)
            self.enter("set up")

    def closeStream(self, direction: int) -> None:
        self._remove(direction)
        if direction == TX and self.model.carrier == "set up":
            self.hardware.antenna.cut(self.clock.now)
            self.leave("set up")

    def getStreamMTU(self, direction: int) -> int:
        return self.rx.block if direction == RX else max(self.tx.block, 2040)

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        self.join_clock()
        if direction == TX:
            self.tx.activate()
            return 0
        now = self.clock.now
        start = self.sample_at(time_ns) if self.model.timed and flags & HAS_TIME else now
        self.rx.activate(start, count if self.model.timed else 0, late=start < now)
        return 0

    def deactivateStream(self, direction: int) -> int:
        if direction == RX:
            self.rx.deactivate()
        else:
            self.tx.deactivate()
            self.hardware.antenna.cut(self.clock.now)
            self.leave("active")
        return 0

    def read(self, request: Message) -> Message:
        if not self.receiver:
            return Message(STREAM_ERROR)
        code, flags, start, samples = self.receiver.read(request.samples, request.timeout_us * 1e-6)
        if code <= 0:
            return Message(code)
        stamp = (flags | HAS_TIME, self.stamp_ns(start)) if self.model.timed else (flags, 0)
        return Message(code, *stamp, payload=self._encode(samples))

    def write(self, request: Message) -> Message:
        transmitter = self.transmitter
        if not transmitter:
            return Message(STREAM_ERROR)
        if not transmitter.active:
            self.activateStream(TX, 0, 0, 0)
        samples = self.decode(request.payload)
        start = self.sample_at(request.time_ns) if self.model.timed and request.flags & HAS_TIME else None
        if start is not None and start < self.clock.now:
            return self.write_late(len(samples))
        last = bool(request.flags & END_BURST) and len(samples) == request.samples
        was_in_burst = transmitter.in_burst
        count = transmitter.write(samples, last, not self.half_duplex, start, request.timeout_us * 1e-6)
        if count > 0 and not was_in_burst:
            self.enter("in burst", transmitter.end - count)
        if count > 0 and not transmitter.in_burst:
            self.leave("in burst", transmitter.end)
        return Message(count)

    def write_late(self, count: int) -> Message:
        """The write looks good, its samples are dropped, and only the status tells."""
        self.tx.reports.append((self.clock.now, TIME_ERROR, 0))
        return Message(count)

    def status(self, direction: int, timeout_s: float) -> Message:
        if direction == RX or not self.transmitter:
            return Message(NOT_SUPPORTED)
        when, code, flags = self.transmitter.status(timeout_s)
        return Message(code, flags, 0 if code == TIMEOUT else self.stamp_ns(when))

    def unplugged(self, direction: int) -> Message:
        """What a stream call gives once the radio has gone."""
        return Message(STREAM_ERROR if self.model.timed else TIMEOUT)

    def join_clock(self) -> None:
        """The first radio to stream sets the ether's rate, and the others must agree."""
        rate = self.getSampleRate()
        if not self.clock.streaming:
            self.clock.set_rate(rate)
        elif abs(rate / self.clock.rate - 1) > _RATE_TOLERANCE:
            raise DriverError(
                f"the virtual radios share one sample clock, and it runs at {self.clock.rate:.0f} S/s"
            )

    @property
    def rx(self) -> Receiver:
        if not self.receiver:
            raise DriverError("the receive stream is not set up")
        return self.receiver

    @property
    def tx(self) -> Transmitter:
        if not self.transmitter:
            raise DriverError("the transmit stream is not set up")
        return self.transmitter

    def _remove(self, direction: int) -> None:
        stream = self.receiver if direction == RX else self.transmitter
        if stream:
            stream.deactivate()
            self.clock.brakes.remove(stream)
        if direction == RX:
            self.receiver = None
        else:
            self.transmitter = None

    def _word_scale(self, direction: int) -> tuple[str, int]:
        word, scale = _FORMATS[self._formats[direction]]
        native, native_scale = self.getNativeStreamFormat(direction)
        return word, native_scale if native == self._formats[direction] else scale

    def _encode(self, samples: Samples) -> memoryview:
        word, scale = self._word_scale(RX)
        parts = samples.view(np.float32)
        return (parts if scale == 1 else (parts * scale).astype(word)).data.cast("B")

    def decode(self, payload: bytes | memoryview) -> Samples:
        word, scale = self._word_scale(TX)
        parts = np.frombuffer(payload, word)
        return (parts if scale == 1 else parts.astype(np.float32) / np.float32(scale)).view(np.complex64)
