"""What radios send to measure each other, and what a listener makes of it.

A tone gives the carrier offset, however large. Once that is corrected, a train of modem bursts gives each
channel's gain and the power steps. Both stay on the experiment's own channels.
"""

from typing import NamedTuple

import numpy as np

from rfduel.core.arrays import Floats, Samples
from rfduel.radio.channeliser import TAPS_PER_BIN, block_power, channelise
from rfduel.radio.modem import FULL_AMPLITUDE, Modem, Stamp
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.sinr import Lock

ATTEMPTS = 3
"""How often a signal may be sent, if it keeps arriving with gaps."""
LOSING_SAMPLES = "keeps losing samples. Lower sample_rate, or give it a USB port of its own."
STEPS_DB = (-8.0, -16.0, -24.0, -32.0, -40.0, -48.0)

_MOST_CHANNELS = 16  # the gains of any others are interpolated
_KNOWN_SYMBOLS = 256
_RUN = np.uint64(0)
_FRAME = 4096
_STEADY_FRAMES = 3
_LEAST_RISE = 10.0  # the tone must stand this far above its bin's quiet power
_MOST_SLIP, _MOST_DRIFT = 2.0, 3e-4  # of a whole train: in a channel's samples, and as a share
_SURELY_FOUND = 0.25  # the SINR above which no whole burst is missed
_QUIET_BLOCK, _QUIET_BLOCKS = 64, 64


class Quiet(NamedTuple):
    """What a receiver hears while the bench is silent."""

    noise_power: Floats
    """For each channel, as the power that such noise would have over the whole band."""
    spectrum: Floats


def quiet_samples(plan: ChannelPlan) -> int:
    return max((_QUIET_BLOCK * _QUIET_BLOCKS + TAPS_PER_BIN) * plan.bins, 8 * _FRAME)


def measure_quiet(plan: ChannelPlan, window: Samples) -> Quiet:
    """Medians, so that a passing signal does not count as noise."""
    noise_power = np.median(block_power(channelise(plan, window), _QUIET_BLOCK), axis=1) * plan.bins
    spectrum = _spectrogram(window).mean(axis=0)
    return Quiet(np.maximum(noise_power, 1e-20), np.maximum(spectrum, np.median(spectrum) + 1e-20))


class Tone:
    """On a channel away from DC, from which an offset of `reach_hz` does not carry it out of the band."""

    def __init__(self, plan: ChannelPlan, reach_hz: float = 0.0) -> None:
        self._rate, self._reach_hz = plan.sample_rate, reach_hz
        best_hz = min(self._rate / 4, 0.35 * self._rate - reach_hz)
        self._offset_hz = float(min(plan.offsets_hz, key=lambda hz: abs(abs(hz) - best_hz)))
        self._ramp = 16 * plan.bins
        self.samples = (_STEADY_FRAMES + 1) * _FRAME + 2 * self._ramp

    def waveform(self) -> Samples:
        time = np.arange(self.samples)
        envelope = np.sin(np.pi / 2 * np.minimum(np.minimum(time, time[::-1]) / self._ramp, 1)) ** 2
        tone = FULL_AMPLITUDE * envelope * np.exp(2j * np.pi * self._offset_hz / self._rate * time)
        return np.asarray(tone, np.complex64)

    def find(self, window: Samples, quiet: Quiet) -> float | None:
        """How far above its place the tone is heard, in Hz. None if it is not within reach."""
        frames = np.lib.stride_tricks.sliding_window_view(_spectrogram(window), _STEADY_FRAMES, axis=0)
        steady = frames.min(axis=2).max(axis=0)
        offsets_hz = np.fft.fftfreq(_FRAME, 1 / self._rate) - self._offset_hz
        steady *= (abs(offsets_hz) <= self._reach_hz) & (steady > _LEAST_RISE * quiet.spectrum)
        return float(offsets_hz[steady.argmax()]) if steady.any() else None


class Locks(NamedTuple):
    """Of a train's bursts. None for one that is too weak."""

    head: Lock | None
    channels: list[Lock | None]
    steps: list[Lock | None]
    tail: Lock | None


class Train:
    """A burst at full amplitude on each of `channels`, then one for each of `STEPS_DB` on the first.

    A further burst at each end shows whether the transmitter ran dry in between, which few drivers report.
    """

    def __init__(self, plan: ChannelPlan) -> None:
        self._plan = plan
        spread = np.linspace(0, plan.channels - 1, min(plan.channels, _MOST_CHANNELS))
        self.channels: list[int] = spread.round().astype(int).tolist()
        measured = [(channel, 0.0) for channel in self.channels] + [(0, step) for step in STEPS_DB]
        self._bursts = [(0, 0.0), *measured, (0, 0.0)]
        self.samples = len(self._bursts) * self._modem().window_samples

    def waveform(self) -> Samples:
        modem = self._modem()
        return np.concatenate(
            [
                modem.modulate(Stamp(_RUN, index), b"", channel, FULL_AMPLITUDE * 10 ** (level_db / 20))
                for index, (channel, level_db) in enumerate(self._bursts)
            ]
        )

    def find(self, window: Samples) -> Locks:
        modem = self._modem()
        found = (
            modem.measure(Stamp(_RUN, index), window, channel)
            for index, (channel, _) in enumerate(self._bursts)
        )
        head, *locks, tail = [None if reception is None else reception.lock for reception in found]
        return Locks(head, locks[: len(self.channels)], locks[len(self.channels) :], tail)

    def is_broken(self, locks: Locks) -> bool:
        """Whether it arrived with a gap, so that what it measured is not the channel."""
        if not (locks.head and locks.tail):
            return all(lock and lock.sinr > _SURELY_FOUND for lock in locks.channels)
        span = (self.samples - self._modem().window_samples) / self._plan.bins
        return abs(locks.tail.time - locks.head.time - span) > _MOST_SLIP + _MOST_DRIFT * span

    def _modem(self) -> Modem:
        """A new one for each sender, since a modem remembers the carrier."""
        return Modem(self._plan, payload_bytes=0, preamble=_KNOWN_SYMBOLS)


def longest_sounding_s(plan: ChannelPlan) -> float:
    """The most air time that one radio's sounding can take."""
    return (ATTEMPTS * (Tone(plan).samples + Train(plan).samples) + 1) / plan.sample_rate


def _spectrogram(window: Samples) -> Floats:
    frames = window[: len(window) // _FRAME * _FRAME].reshape(-1, _FRAME)
    return np.asarray(abs(np.fft.fft(frames * np.hanning(_FRAME).astype(np.float32))) ** 2, np.float64)
