"""What a transmitter may do, and the gate that every transmitted sample passes."""

import math
import time
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from rfduel.core.arrays import Ints, Samples
from rfduel.core.errors import InputError, RunError

Band = tuple[float, float]

LOG_VERSION = 1

_MOST_LEAKAGE = 1e-3  # share of a transmission's energy that may lie outside the permitted channels
_FFT_STEP = 512  # bursts are padded to a multiple of this, which keeps the FFT fast


class Permit(msgspec.Struct, frozen=True, kw_only=True):
    """One role's leave to transmit. Frequencies are absolute, as (low, high)."""

    role: str
    band_hz: Band
    channels_hz: tuple[Band, ...]
    max_gain_db: float
    interference: bool
    """Whether the role may hold a waveform on the air, and not only send bursts."""
    lease_s: float
    """The most air time in one slot. A held waveform stops when it is used up."""
    time_limit_s: float
    """Counted from the opening of the radio."""
    log_path: str
    """Each transmission is appended here as a line of JSON, before it leaves."""

    def check(self, center_hz: float, gain_db: float) -> None:
        """Refuse a tuning or a gain that this permit does not cover. Call it before opening the radio."""
        low, high = self.band_hz
        band = f"the band {low / 1e6:g}-{high / 1e6:g} MHz"
        if not low <= center_hz <= high:
            raise InputError(f"{self.role}: the oscillator at {center_hz / 1e6:g} MHz lies outside {band}.")
        for bottom, top in self.channels_hz:
            if not low <= bottom < top <= high:
                raise InputError(
                    f"{self.role}: the channel {bottom / 1e6:g}-{top / 1e6:g} MHz lies outside {band}."
                )
        if not gain_db <= self.max_gain_db:
            raise InputError(
                f"{self.role}: a gain of {gain_db:g} dB is above the cap of {self.max_gain_db:g} dB."
            )
        if not (0 < self.lease_s < math.inf and 0 < self.time_limit_s < math.inf):
            raise InputError(f"{self.role}: the lease and the time limit must be positive and finite.")


class Transmission(msgspec.Struct, frozen=True):
    """A line of the log. A "hold" states the most samples that its lease covers, its "release" those sent."""

    version: int
    unix_s: float
    role: str
    slot: int
    kind: Literal["burst", "hold", "release"]
    samples: int
    center_hz: float
    gain_db: float
    channels: tuple[int, ...]
    """Indices into the permit's channels."""


class Gate:
    """Checks each waveform against a permit, keeps the account of the lease, and writes the log."""

    def __init__(self, permit: Permit, center_hz: float, sample_rate: float, gain_db: float) -> None:
        from scipy.fft import fft  # several times faster than numpy's on complex64

        permit.check(center_hz, gain_db)
        self._fft = fft
        self._permit, self._center_hz, self._gain_db = permit, center_hz, gain_db
        self._channels = tuple(
            ((low - center_hz) / sample_rate, (high - center_hz) / sample_rate)
            for low, high in permit.channels_hz
        )
        self._lease = int(permit.lease_s * sample_rate)
        self._slot, self._left = -1, 0
        self._expiry = time.monotonic() + permit.time_limit_s
        try:
            self._log = Path(permit.log_path).open("ab", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._refusal(f"its log {permit.log_path} cannot be opened: {error.strerror}") from error

    @property
    def expired(self) -> bool:
        """Whether the time limit has passed."""
        return time.monotonic() >= self._expiry

    def admit_burst(self, slot: int, burst: Samples) -> None:
        """Let `burst` leave once, or raise."""
        channels = self._admit(slot, burst, len(burst) + -len(burst) % _FFT_STEP)
        if len(burst) > self._left:
            raise self._refusal(f"slot {slot} needs more than its lease of {self._permit.lease_s:g} s")
        self._record("burst", len(burst), channels)
        self._left -= len(burst)

    def admit_loop(self, slot: int, loop: Samples) -> int:
        """Let `loop` be held, or raise. Returns how many samples the lease covers."""
        if not self._permit.interference:
            raise self._refusal("its permit allows no interference")
        channels = self._admit(slot, loop, len(loop))
        self._record("hold", self._left, channels)
        return self._left

    def end_loop(self, samples: int) -> None:
        """Charge a held loop to the lease."""
        self._left -= samples
        self._record("release", samples, ())

    def close(self) -> None:
        self._log.close()

    def _admit(self, slot: int, samples: Samples, fft_size: int) -> tuple[int, ...]:
        if self.expired:
            raise self._refusal(f"the time limit of {self._permit.time_limit_s:g} s has passed")
        if slot < self._slot:
            raise self._refusal(f"the lease of slot {slot} has ended")
        if slot > self._slot:
            self._slot, self._left = slot, self._lease
        if samples.dtype != np.complex64 or samples.ndim != 1 or not samples.flags.c_contiguous:
            raise self._refusal("its samples are not one contiguous row of complex64")
        if not len(samples) or not np.abs(samples.view(np.float32)).max() < 1:
            raise self._refusal("its samples are missing, NaN or beyond full scale")
        parts = self._fft(samples, fft_size).view(np.float32)
        starts, labels = _stretches(self._channels, fft_size)
        outside, *energies = np.bincount(labels, np.add.reduceat(parts * parts, 2 * starts)).tolist()
        least = _MOST_LEAKAGE * (outside + sum(energies))
        if outside > least:
            raise self._refusal("its signal is not confined to the permitted channels")
        return tuple(channel for channel, energy in enumerate(energies) if energy > least)

    def _record(
        self, kind: Literal["burst", "hold", "release"], samples: int, channels: tuple[int, ...]
    ) -> None:
        who = (LOG_VERSION, time.time(), self._permit.role, self._slot)
        line = Transmission(*who, kind, samples, self._center_hz, self._gain_db, channels)
        unwritten = msgspec.json.encode(line) + b"\n"
        try:
            while unwritten:  # a disk that fills takes part of a line, and fails only on the rest
                unwritten = unwritten[self._log.write(unwritten) :]
        except OSError as error:
            raise self._refusal(f"its log cannot be written: {error.strerror}") from error

    def _refusal(self, reason: str) -> RunError:
        return RunError(f"The interlock stopped {self._permit.role} from transmitting: {reason}.")


@lru_cache(maxsize=32)
def _stretches(channels: tuple[Band, ...], fft_size: int) -> tuple[Ints, Ints]:
    """Cut an FFT's bins at the edges of channels, which are given in cycles a sample.

    Returns the first bin of each stretch, and its channel counted from 1, or 0 for none.
    """
    frequencies, labels = np.fft.fftfreq(fft_size), np.zeros(fft_size, np.int64)
    for label, (low, high) in enumerate(channels, 1):
        labels[(low <= frequencies) & (frequencies <= high)] = label
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return starts, labels[starts]
