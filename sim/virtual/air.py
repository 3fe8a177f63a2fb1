"""What is on the air, kept as a timeline so that a receiver's samples are made only when it reads them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.sim.ether_channel import add_path

FOREVER = 1 << 62

_ONES = np.ones(1024, np.complex64)


class Oscillator(NamedTuple):
    """A radio's true frequency, and the level of full scale at its antenna in sqrt(mW)."""

    frequency_hz: float
    amplitude: float


@dataclass(slots=True)
class Piece:
    """A stretch of one transmitter's output. With no samples, it is a leaking oscillator."""

    start: int
    stop: int
    oscillator: Oscillator
    samples: Samples | None = None

    def between(self, start: int, stop: int) -> "Piece":
        start, stop = max(start, self.start), min(stop, self.stop)
        samples = None if self.samples is None else self.samples[start - self.start : stop - self.start]
        return Piece(start, stop, self.oscillator, samples)


class Antenna:
    """One transmitter's pieces: those that receivers may still read, and those that are queued."""

    def __init__(self) -> None:
        self.signal: list[Piece] = []
        self.carrier: list[Piece] = []

    def during(self, start: int, stop: int) -> Iterator[Piece]:
        for pieces in (self.carrier, self.signal):
            for piece in reversed(pieces):
                if piece.stop <= start:
                    break
                if piece.start < stop:
                    yield piece

    def cut(self, now: int) -> list[Piece]:
        """Take back the signal that has not yet left."""
        unsent = [piece.between(now, FOREVER) for piece in self.signal if piece.stop > now]
        self.signal = [piece.between(0, now) for piece in self.signal if piece.start < now]
        return unsent

    def retune(self, now: int, oscillator: Oscillator) -> None:
        """What is still queued goes out with the new frequency and gain."""
        unsent = self.cut(now)
        self.signal += [replace(piece, oscillator=oscillator) for piece in unsent]

    def leak(self, start: int, oscillator: Oscillator | None) -> None:
        """From `start` on, leak this oscillator, or none."""
        self.carrier = [piece for piece in self.carrier if piece.start < start]
        if self.carrier:
            self.carrier[-1].stop = min(self.carrier[-1].stop, start)
        if oscillator:
            self.carrier.append(Piece(start, FOREVER, oscillator))

    def forget(self, before: int) -> None:
        self.signal = [piece for piece in self.signal if piece.stop > before]
        self.carrier = [piece for piece in self.carrier if piece.stop > before]


class Air:
    """Flat paths between antennas, each with a fixed phase and a delay of a few whole samples."""

    LONGEST_DELAY = 16

    def __init__(self, attenuation_db: float) -> None:
        self.antennas: dict[str, Antenna] = {}
        self.gains_db: dict[tuple[str, str], float] = {}
        self._default_gain_db = -attenuation_db

    def add_arrivals(self, out: Samples, start: int, receiver: str, tuning: Oscillator, rate: float) -> None:
        """Add what reaches `receiver` from `start` on. Its filter stops what is tuned far away."""
        for name, antenna in self.antennas.items():
            path_hash = zlib.crc32(f"{name}>{receiver}".encode())
            delay = path_hash % self.LONGEST_DELAY
            for piece in antenna.during(start - delay, start - delay + len(out)):
                offset = (piece.oscillator.frequency_hz - tuning.frequency_hz) / rate
                if abs(offset) >= 0.5:
                    continue
                path = 10 ** (self.gains_db.get((name, receiver), self._default_gain_db) / 20)
                gain = path * piece.oscillator.amplitude / tuning.amplitude * 1j ** (path_hash / 1e9)
                first, last = max(piece.start + delay, start), piece.stop + delay
                leak = piece.samples is None
                add_path(
                    out[first - start : last - start],
                    first,
                    _ONES if piece.samples is None else piece.samples,
                    gain=gain,
                    delay=0 if leak else piece.start + delay,
                    carrier_offset=offset,
                    looped=leak,
                )
