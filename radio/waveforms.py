"""The lab interferer's waveforms: generic, and confined to the channels of one plan."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np

from rfduel.core.arrays import Bools, Samples
from rfduel.core.streams import generator
from rfduel.radio.plan import ChannelPlan

Waveform = Literal["noise", "tone", "chirp"]

FULL_LEVEL = 0.22  # rms with every channel on: 13 dB of back-off, so that Gaussian peaks fit
PEAK = 0.95

_LEAST_SAMPLES = 16384
_LEAST_FRAMES = 384  # of one channel, so that a loop outlasts a packet
_LINES_PER_SWEEP = 24  # a sweep then takes about 64 of a channel's samples
_CACHED_SAMPLES = 1 << 21


class Interferer:
    """Loops that repeat without a seam. Each is built from its spectrum, which is zero off its channels.

    Every channel that is on gets the same `power`, however many are on. A loop whose peak would pass
    `PEAK` is scaled down as a whole, because clipping would spread it to the neighbours.

    >>> interferer = Interferer(ChannelPlan(4), "noise", level_db=-10, key=np.uint64(1))
    >>> loop = interferer.loop(np.array([True, False, True, False]))
    >>> round(float(np.mean(abs(loop) ** 2)) / interferer.power, 3)
    2.0
    """

    def __init__(self, plan: ChannelPlan, waveform: Waveform, level_db: float, key: np.uint64) -> None:
        self.plan = plan
        self.power = channel_power(plan, level_db)
        self._size = max(_LEAST_SAMPLES, 1 << (_LEAST_FRAMES * plan.bins).bit_length())
        lines_per_hz = self._size / plan.sample_rate
        half = round(plan.bandwidth_hz / 2 * lines_per_hz)
        lines = np.arange(-half, half)
        self._lines = np.rint(plan.offsets_hz * lines_per_hz).astype(int)[:, None] + lines
        phases = generator(key).random((plan.channels, len(lines) if waveform == "noise" else 1))
        magnitudes = {"noise": np.ones(len(lines)), "tone": lines == 0, "chirp": _chirp(half)[lines]}
        spectra = magnitudes[waveform] * np.exp(2j * np.pi * phases)
        self._spectra = spectra * math.sqrt(self.power) / np.linalg.norm(spectra[0])
        self._cached = lru_cache(max(1, _CACHED_SAMPLES // self._size))(self._build)

    def loop(self, channels: Bools) -> Samples:
        """One period of the waveform on the channels that are true."""
        return self._cached(channels.tobytes())

    def _build(self, channels: bytes) -> Samples:
        on = np.frombuffer(channels, np.bool_)
        spectrum = np.zeros(self._size, np.complex64)
        spectrum[self._lines[on]] = self._spectra[on]
        loop = np.fft.ifft(spectrum, norm="forward")
        return np.asarray(loop * (PEAK / max(float(abs(loop).max()), PEAK)), np.complex64)


def channel_power(plan: ChannelPlan, level_db: float) -> float:
    """The power on each channel that is on, with full scale at 1. `level_db` is at most 0."""
    return float(FULL_LEVEL**2 / plan.channels * 10 ** (level_db / 10))


def _chirp(half: int) -> np.ndarray:
    """The spectrum of repeated upward sweeps over lines -half to half."""
    sweeps = half // _LINES_PER_SWEEP
    time = np.arange(4 * half) * sweeps / (4 * half) % 1 - 0.5
    return np.fft.fft(np.exp(2j * np.pi * half / sweeps * time**2))
