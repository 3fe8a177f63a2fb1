"""Where each real driver departs from the common behaviour."""

# ruff: noqa: N802

from collections.abc import Mapping

from rfduel.radio.soapy.binding import (
    END_ABRUPT,
    END_BURST,
    HAS_TIME,
    LOG_ERROR,
    NOT_SUPPORTED,
    ONE_PACKET,
    OVERFLOW,
    RX,
    STREAM_ERROR,
    TIME_ERROR,
    TIMEOUT,
    TX,
)
from rfduel.sim.virtual.driver import Driver
from rfduel.sim.virtual.hardware import Hardware
from rfduel.sim.virtual.settings import clamp
from rfduel.sim.virtual.wire import DriverError, Message

_LIBIIO_TIMEOUT_US = 5_000_000


def _with_timeout(request: Message, timeout_us: int, real_time: bool) -> Message:
    """For a driver that sets its own timeout. A poll must not move a stepped clock, so there it stays one."""
    return request._replace(timeout_us=timeout_us) if real_time or request.timeout_us else request


class Uhd(Driver):
    frequency_names = ("RF", "BB")

    def tune(self, directions: tuple[int, ...], frequency_hz: float) -> None:
        far = abs(frequency_hz - self.hardware.frequency_hz[RX]) > 100e6
        super().tune(directions, clamp(frequency_hz, self.model.frequency_hz))
        if far and RX in directions and self.receiver and self.receiver.active:
            self.receiver.drop(self.clock.after(0.1) - self.clock.now)  # it stops to recalibrate

    def round_rate(self, rate: float) -> float:
        master_clock = 32e6 if rate <= 32e6 else 61.44e6
        return master_clock / round(master_clock / super().round_rate(rate))

    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        block, blocks = super().buffers(direction, args)
        if direction == TX:
            return block, blocks
        packet = min(int(args.get("spp", 0)) or block, block)
        return packet, int(self.device_args.get("num_recv_frames", blocks))

    def deactivateStream(self, direction: int) -> int:
        return super().deactivateStream(direction) if direction == RX else 0

    def read(self, request: Message) -> Message:
        if request.flags & ONE_PACKET and self.receiver:
            request = request._replace(samples=min(request.samples, self.receiver.block))
        reply = super().read(request)
        return Message(STREAM_ERROR) if reply.code == TIME_ERROR else reply

    def write(self, request: Message) -> Message:
        reply = super().write(request)
        if not request.samples and request.flags & END_BURST and self.transmitter:
            self.leave("in burst", max(self.transmitter.end, self.clock.now))
        return reply if reply.code else Message(TIMEOUT)


class HackRf(Driver):
    """Half duplex with one oscillator. A read or a write switches direction by itself."""

    half_duplex = True

    def __init__(self, hardware: Hardware, device_args: Mapping[str, str]) -> None:
        super().__init__(hardware, device_args)
        self._asked_hz = [0.0, 0.0]
        self._mode: int | None = None

    def getFrequency(self, direction: int, name: str) -> float:
        return self._asked_hz[direction] if name in ("", "RF") else 0.0

    def tune(self, directions: tuple[int, ...], frequency_hz: float) -> None:
        self._asked_hz[directions[0]] = frequency_hz
        super().tune((TX, RX), frequency_hz)

    def round_rate(self, rate: float) -> float:
        return max(1.0, rate)

    def round_gain(self, gain_db: float) -> float:
        return float(int(gain_db))

    def setGain(self, direction: int, name: str, gain_db: float) -> None:
        if name == "AMP":
            gain_db = 14.0 * (gain_db > 0)
        if name or gain_db <= self.getGainRange(direction, "")[1]:  # above the range, the old gain stays
            super().setGain(direction, name, gain_db)
        if direction == TX and not name and 24 <= gain_db <= 61:
            super().setGain(TX, "AMP", 14)
            super().setGain(TX, "VGA", gain_db - 14)

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        if self._mode == direction:
            return 0
        if self._mode is not None:  # only a direct switch restores that direction's frequency
            self.deactivateStream(self._mode)
            super().tune((TX, RX), self._asked_hz[direction])
        self.join_clock()
        if direction == TX:
            self.tx.activate(on_grid=True)
            self.enter("active")
        else:
            self.rx.activate(self.clock.now)
        self._mode = direction
        return 0

    def deactivateStream(self, direction: int) -> int:
        if self._mode != direction:
            return 0
        self._mode = None
        if direction == TX:
            return super().deactivateStream(TX)
        self.rx.deactivate(keep_remainder=True)
        return 0

    def closeStream(self, direction: int) -> None:
        super().closeStream(direction)  # which does not deactivate: the oscillator goes on leaking
        if self._mode == direction:
            self._mode = None

    def read(self, request: Message) -> Message:
        if self.receiver and self._mode != RX:
            self.activateStream(RX, 0, 0, 0)
        reply = super().read(request)
        return reply._replace(flags=END_ABRUPT) if reply.code == OVERFLOW else reply


class RtlSdr(Driver):
    frequency_names = ("RF", "CORR")

    def getFrequency(self, direction: int, name: str) -> float:
        return super().getFrequency(direction, name) + self.hardware.correction_ppm * (name != "RF")

    def setFrequency(self, direction: int, name: str, frequency_hz: float) -> None:
        if name != "RF":  # the overall call hands its leftover, 0, to the correction
            self.hardware.correction_ppm = int(frequency_hz) if name else 0
            self.hardware.apply()
        super().setFrequency(direction, name, frequency_hz)

    def round_rate(self, rate: float) -> float:
        if not any(least <= rate <= most for least, most in self.model.rates):
            raise DriverError(f"setSampleRate failed: {rate:.0f} is not supported")
        crystal = 28.8e6 * 2**22
        return float(int(crystal / (int(crystal / rate) & ~3)))

    def round_gain(self, gain_db: float) -> float:
        return float(int(gain_db))

    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        block, blocks = super().buffers(direction, args)
        return int(args.get("bufflen", 0)) // 2 or block, blocks

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        return NOT_SUPPORTED if flags else super().activateStream(direction, 0, 0, 0)

    def hasHardwareTime(self) -> bool:
        return True

    def getHardwareTime(self) -> int:
        """A count of what has reached the host, in bytes, so it runs twice too fast."""
        return round(2e9 * self.receiver.delivered / self.clock.rate) if self.receiver else 0

    def read(self, request: Message) -> Message:
        time_ns = self.getHardwareTime()
        reply = super().read(request)
        return reply._replace(flags=reply.flags | HAS_TIME, time_ns=time_ns) if reply.code > 0 else reply


class Pluto(Driver):
    def __init__(self, hardware: Hardware, device_args: Mapping[str, str]) -> None:
        super().__init__(hardware, device_args)
        self.automatic_gain = True
        hardware.gain_db[RX] = self.model.rx_gains_db[""][1]  # where the AGC settles on a quiet band
        hardware.apply()

    def round_gain(self, gain_db: float) -> float:
        return float(int(gain_db))

    def getNativeStreamFormat(self, direction: int) -> tuple[str, int]:
        return self.model.native if direction == RX else ("CS16", 32768)

    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        block, blocks = super().buffers(direction, args)
        if direction == RX:
            block = int(args.get("bufflen", 0)) or 1 << int(self.getSampleRate() / 60).bit_length()
        return block, blocks

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        return NOT_SUPPORTED if flags & ~END_BURST else super().activateStream(direction, 0, 0, 0)

    def deactivateStream(self, direction: int) -> int:
        if direction == RX:
            return super().deactivateStream(RX)
        self.tx.queue_tail()
        self.tx.in_burst = False
        return 0

    def read(self, request: Message) -> Message:
        if self.receiver and not self.receiver.active:
            return Message(0)
        return super().read(_with_timeout(request, _LIBIIO_TIMEOUT_US, self.clock.real))

    def write(self, request: Message) -> Message:
        return super().write(_with_timeout(request, _LIBIIO_TIMEOUT_US, self.clock.real))

    def status(self, direction: int, timeout_s: float) -> Message:
        return Message(NOT_SUPPORTED)

    def unplugged(self, direction: int) -> Message:
        return Message(TIMEOUT if direction == RX else LOG_ERROR)  # which looks like three samples sent


class BladeRf(Driver):
    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        block, blocks = super().buffers(direction, args)
        length = int(args.get("buflen", 0)) or block
        return length + -length % 1024, max(blocks, 2)

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        refused = direction == TX and flags
        return NOT_SUPPORTED if refused else super().activateStream(direction, flags, time_ns, count)

    def read(self, request: Message) -> Message:
        if not (self.receiver and self.receiver.active):
            return Message(TIMEOUT)
        least_us = round(2e6 * self.receiver.block / self.clock.rate)
        request = _with_timeout(request, max(request.timeout_us, least_us), self.clock.real)
        return super().read(request._replace(samples=min(request.samples, self.receiver.block)))

    def write_late(self, count: int) -> Message:
        return Message(TIME_ERROR)


class Lime(Driver):
    frequency_names = ("RF", "BB")

    def round_gain(self, gain_db: float) -> float:
        return float(round(gain_db))

    def buffers(self, direction: int, args: Mapping[str, str]) -> tuple[int, int]:
        block, blocks = super().buffers(direction, args)
        return block, max(int(args.get("bufferLength", 0)) // block or blocks, 4)

    def setupStream(self, direction: int, sample_format: str, args: str) -> None:
        super().setupStream(direction, sample_format, args)
        if direction == TX:
            self.tx.reports.append((0, TIME_ERROR, 0))  # the first status is always "late"

    def activateStream(self, direction: int, flags: int, time_ns: int, count: int) -> int:
        if not self.rate:
            raise DriverError("the sample rate has not been configured")
        return super().activateStream(direction, flags, time_ns, count)

    def write(self, request: Message) -> Message:
        reply = super().write(request)
        if reply.code > 0 and not self.tx.in_burst:  # the converter holds the burst's last sample
            self.hardware.leak(True, self.tx.end, complex(self.decode(request.payload)[-1]))
        return reply

    def getHardwareTime(self) -> int:
        return self.stamp_ns(self.receiver.position) if self.receiver and self.receiver.active else 0

    def setHardwareTime(self, time_ns: int, what: str) -> None:
        if what:
            raise DriverError(f'unknown time source "{what}"')
        super().setHardwareTime(time_ns, what)


DRIVERS: dict[str, type[Driver]] = {
    "uhd": Uhd,
    "hackrf": HackRf,
    "rtlsdr": RtlSdr,
    "pluto": Pluto,
    "bladerf": BladeRf,
    "lime": Lime,
}
