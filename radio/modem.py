"""The burst modem: QPSK packets on one channel of a plan.

A burst is a BPSK preamble, then the payload and its CRC-32 under a rate-1/2 code. The run and slot numbers
choose the preamble and the scrambling, and enter the CRC. So they cost no air time, and a packet of any
other run or slot is neither found nor accepted.
"""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.jit import simd_kernel
from rfduel.core.streams import bits
from rfduel.radio.channeliser import TAPS_PER_BIN, channelise, synthesise
from rfduel.radio.modem_coding import TAIL_BITS, encode, invert, viterbi
from rfduel.radio.modem_pulse import ROLL_OFF, SPAN, shape
from rfduel.radio.modem_sync import MARKER, follow, search, search_weak
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.sinr import Lock, fit

FULL_AMPLITUDE = 0.4  # the greatest rms of a burst, which keeps its peaks under 0.75 of full scale

_CRC_BYTES = 4
_LONGEST_FIT = 1024  # symbols; over more, 40 ppm of clock offset is no longer a first-order error
_LEAST_SCORE = 0.2
_LEAST_SINR = 1.0  # below 0 dB the marker alone is not to be trusted, and no packet decodes
_LEAST_ENERGY = 25.0  # SINR times symbols; a search of pure noise stays below it
_CHANNELS_TRIED = 3


class Stamp(NamedTuple):
    """The run and the slot that a burst belongs to."""

    run: np.uint64
    slot: int


class Reception(NamedTuple):
    """A burst that was found. `payload` is None unless it passed its CRC."""

    channel: int
    lock: Lock
    payload: bytes | None


@simd_kernel
def known_symbols(run: np.uint64, slot: int, count: int) -> Samples:
    """This slot's pseudo-random BPSK sequence. It is the preamble, and then it scrambles the packet."""
    symbols = np.empty(count, np.complex64)
    for start in range(0, count, 64):
        word, out = bits(run, slot, start // 64), symbols[start : start + 64]
        for k in range(len(out)):
            out[k] = 1 - 2 * np.int64(word >> np.uint64(k) & np.uint64(1))
    return symbols


def samples_per_symbol(plan: ChannelPlan) -> int:
    """The fewest of a channel's samples to a symbol, 2 to 4, that leave room for the carrier offset."""
    return max(2, math.ceil((1 + ROLL_OFF) * plan.channel_rate / plan.signal_bandwidth_hz - 1e-9))


def symbol_rate(plan: ChannelPlan) -> float:
    """Symbols a second, which is also the noise bandwidth in Hz that an SINR refers to."""
    return plan.channel_rate / samples_per_symbol(plan)


def window_samples(plan: ChannelPlan, symbols: int) -> int:
    """A burst's length at the plan's sample rate, which is also the shortest window that holds it."""
    return ((symbols + SPAN - 1) * samples_per_symbol(plan) + TAPS_PER_BIN - 1) * plan.bins


@dataclass
class Modem:
    """One end of a link. A preamble longer than the least lets `measure` hear what cannot be decoded.

    >>> modem, stamp = Modem(ChannelPlan(4), payload_bytes=5), Stamp(np.uint64(1), slot=7)
    >>> window = np.pad(modem.modulate(stamp, b"hello", channel=2), 300)
    >>> modem.receive(stamp, window)[::2]
    (2, b'hello')
    >>> modem.receive(stamp._replace(slot=8), window) is None
    True
    """

    plan: ChannelPlan
    payload_bytes: int
    preamble: int = MARKER

    def __post_init__(self) -> None:
        self.sps = samples_per_symbol(self.plan)
        self.symbols = self.preamble + 8 * (self.payload_bytes + _CRC_BYTES) + TAIL_BITS
        self.window_samples = window_samples(self.plan, self.symbols)
        self._carrier, self._misses = 0.0, 0

    def modulate(
        self, stamp: Stamp, payload: bytes, channel: int, amplitude: float = FULL_AMPLITUDE
    ) -> Samples:
        """The burst at the plan's sample rate, with an rms of `amplitude`."""
        symbols = known_symbols(*stamp, self.symbols)
        symbols[self.preamble :] *= encode(np.unpackbits(np.frombuffer(_seal(stamp, payload), np.uint8)))
        return self.transmit(symbols * np.float32(amplitude), channel)

    def transmit(self, symbols: Samples, channel: int) -> Samples:
        """Any symbols as a burst on one channel."""
        return synthesise(self.plan, shape(symbols, self.sps), channel)

    def receive(self, stamp: Stamp, window: Samples) -> Reception | None:
        """This slot's packet, from whichever channel holds it. None if none passed its CRC."""
        channels = channelise(self.plan, window)
        known = known_symbols(*stamp, self.symbols)
        # A packet whose marker lies any later would run off the end.
        heads = channels[:, : channels.shape[1] - (self.symbols - MARKER - 2) * self.sps]
        finds = sorted([(*search(head, self.sps, known), k) for k, head in enumerate(heads)], reverse=True)
        for score, time, carrier, channel in finds[:_CHANNELS_TRIED]:
            lock = self._lock_strong(channels[channel], known, score, time, carrier)
            if lock is not None:
                lock, payload = self._decode(stamp, channels[channel], known, lock)
                if payload is not None:
                    return Reception(channel, lock, payload)
        return None

    def measure(self, stamp: Stamp, window: Samples, channel: int = 0) -> Reception | None:
        """This slot's burst on a known channel, decoded or not. None if it is too weak to find."""
        samples = channelise(self.plan, window, channel)[0]
        known = known_symbols(*stamp, self.symbols)
        lock = self.acquire(samples, known)
        return None if lock is None else Reception(channel, *self._decode(stamp, samples, known, lock))

    def acquire(self, samples: Samples, known: Samples) -> Lock | None:
        """Lock on to the preamble in one channel's samples, however weak."""
        lock = self._lock_strong(samples, known, *search(samples, self.sps, known))
        lock = lock or self._lock_weak(samples, known, self._carrier, 0.0)
        self._misses += 1
        # A search over every carrier is slow, so it waits for miss 1, 2, 4, 8, 16, and then every 32nd.
        reach = self.plan.carrier_offset_hz / self.plan.channel_rate
        if lock is None and (self._misses.bit_count() == 1 or self._misses % 32 == 0):
            lock = self._lock_weak(samples, known, 0.0, reach)
        if lock is not None:
            self._carrier, self._misses = lock.carrier, 0
        return lock

    def _lock_strong(
        self, samples: Samples, known: Samples, score: float, time: float, carrier: float
    ) -> Lock | None:
        if score < _LEAST_SCORE:
            return None
        # Each fit leaves the carrier close enough for one six times as long.
        count = MARKER
        while (lock := fit(samples, self.sps, time, carrier, known[:count])).sinr > _LEAST_SINR:
            if count == self.preamble:
                return lock
            time, carrier, count = lock.time, lock.carrier, min(6 * count, self.preamble)
        return None

    def _lock_weak(self, samples: Samples, known: Samples, carrier: float, reach: float) -> Lock | None:
        preamble = known[: self.preamble]
        lock = fit(samples, self.sps, *search_weak(samples, self.sps, preamble, carrier, reach), preamble)
        return lock if lock.sinr * self.preamble > _LEAST_ENERGY else None

    def _decode(
        self, stamp: Stamp, samples: Samples, known: Samples, lock: Lock
    ) -> tuple[Lock, bytes | None]:
        """The payload if it passes its CRC, and then a lock that is fitted to the packet's symbols too."""
        if lock.sinr <= _LEAST_SINR:
            return lock, None
        coded = follow(samples, self.sps, *lock[:3], self.preamble, self.symbols - self.preamble)
        coded *= known[self.preamble :]
        for decoder in (invert, viterbi):
            decided = decoder(coded)
            packet = np.packbits(decided).tobytes()
            if _seal(stamp, packet[:-_CRC_BYTES]) == packet:
                if self.preamble < _LONGEST_FIT:
                    sent = known[:_LONGEST_FIT].copy()
                    sent[self.preamble :] *= encode(decided[:_LONGEST_FIT])[: len(sent) - self.preamble]
                    lock = fit(samples, self.sps, lock.time, lock.carrier, sent)
                return lock, packet[:-_CRC_BYTES]
        return lock, None


def _seal(stamp: Stamp, payload: bytes) -> bytes:
    """The payload and the CRC of run, slot and payload."""
    return payload + zlib.crc32(struct.pack("<QQ", *stamp) + payload).to_bytes(_CRC_BYTES, "little")
