"""The one place where samples leave: bursts and held loops, through the gate and into a port."""

from dataclasses import dataclass

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.radio.permit import Gate, Permit
from rfduel.radio.port import Port
from rfduel.radio.stream_pump import Pump, Stall

_LARGEST_WRITE = 1 << 17
_TAIL = 32  # zeros after every burst, since some radios hold their last sample
_FADE = (np.sin(np.linspace(0, np.pi / 2, 64)) ** 2).astype(np.float32)  # keeps a loop's edges from clicking


@dataclass
class _Hold:
    tiled: Samples
    period: int
    leased: int
    written: int = 0

    def next(self, count: int) -> Samples:
        phase = self.written % self.period
        samples = self.tiled[phase : phase + count]
        if self.written < len(_FADE):
            samples = samples.copy()
            fade = _FADE[self.written : self.written + count]
            samples[: len(fade)] *= fade
        return samples


class StreamWriter:
    """Flow control tells when samples are on the air: once n are accepted, n - `tx_queue` have left."""

    def __init__(self, port: Port, permit: Permit) -> None:
        self.overruns = 0
        self._port, self._traits = port, port.traits
        traits = self._traits
        if traits.tx_gain_db is None:
            raise InputError(f"{permit.role} must transmit, but {traits.name} has no open transmitter.")
        self._gate = Gate(permit, traits.center_hz, traits.sample_rate, traits.tx_gain_db)
        self._hold: _Hold | None = None
        self._pump = Pump(f"{traits.name} writer", self._feed, port.tx_queue / traits.sample_rate)

    @property
    def holding(self) -> bool:
        return self._hold is not None

    def send(self, slot: int, burst: Samples) -> None:
        """Transmit `burst` once, and return when it has left."""
        with self._pump:
            self._release()
            self._gate.admit_burst(slot, burst)
            if self._traits.tx_preroll and len(burst) > self._traits.tx_block:
                burst = np.pad(burst, (self._traits.tx_preroll, 0))
            self._finish(burst, 0)

    def hold(self, slot: int, loop: Samples) -> None:
        """Repeat `loop` until `release` or the end of the lease, and return when it is on the air."""
        with self._pump:
            self._release()
            leased = self._gate.admit_loop(slot, loop) - len(_FADE)
            on_air = self._whole_blocks(self._port.tx_queue + len(_FADE))
            if leased < on_air:
                raise InputError(
                    f"{self._traits.name} queues {on_air / self._traits.sample_rate:.3g} s of samples, "
                    "which is more than the lease covers."
                )
            tiled = np.tile(loop, min(on_air, _LARGEST_WRITE) // len(loop) + 2)
            hold = self._hold = _Hold(tiled, len(loop), leased - leased % self._traits.tx_block)
            stall = Stall(self._traits, "taken")
            while hold.written < on_air:
                stall.check(self._write_loop(hold, on_air, wait=True))
            self._pump.running = True

    def release(self) -> None:
        """End a held loop, and return when the air is clear of it."""
        with self._pump:
            self._release()

    def close(self) -> None:
        """Stop feeding the port. What is queued stays queued: closing the port cuts it off."""
        self._pump.close()
        self._gate.close()

    def _feed(self) -> bool:
        hold = self._hold
        assert hold
        if hold.written < hold.leased and not self._gate.expired:
            return self._write_loop(hold, hold.leased, wait=False)
        self.overruns += 1
        self._end(hold)
        return False

    def _release(self) -> None:
        if hold := self._hold:
            # With a full queue, the loop ends at the same sample however the pump was scheduled.
            full = min(hold.written + self._whole_blocks(self._port.tx_queue), hold.leased)
            while hold.written < full and self._write_loop(hold, full, wait=False):
                pass
            self._end(hold)

    def _end(self, hold: _Hold) -> None:
        self._pump.running = False
        self._finish(hold.next(len(_FADE)) * _FADE[::-1], hold.written)
        self._hold = None
        self._gate.end_loop(hold.written + len(_FADE))

    def _write_loop(self, hold: _Hold, stop: int, wait: bool) -> bool:
        most = min(len(hold.tiled) - hold.period, stop - hold.written)
        count = self._port.write(
            hold.next(most - most % self._traits.tx_block or most), last=False, wait=wait
        )
        hold.written += count
        return count > 0

    def _finish(self, samples: Samples, written: int) -> None:
        """Write the last `samples` of a burst that has `written` before them, pad it, and drain it."""
        length = self._whole_blocks(written + len(samples) + _TAIL) - written
        rest = np.zeros(length + self._whole_blocks(self._traits.tx_flush), np.complex64)
        rest[: len(samples)] = samples
        stall = Stall(self._traits, "taken")
        while len(rest):
            count = self._port.write(rest, last=True, wait=True)
            stall.check(count > 0)
            rest = rest[count:]
        self._port.drain()

    def _whole_blocks(self, count: int) -> int:
        return count + -count % self._traits.tx_block
