"""A critically sampled polyphase filterbank on the grid of a channel plan.

Channel k's output is y[t] = sum over n of h[n] x[tM + n] exp(-2 pi j k n / M), up to a constant phase,
where M is `plan.bins`. The prototype h is close to root-Nyquist, so white noise of power s comes out
white with power s / M, and the energy of n outputs is chi-squared with 2n degrees of freedom. A signal
inside `plan.bandwidth_hz` keeps its power.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rfduel.core.arrays import Floats, Samples
from rfduel.core.jit import kernel, simd_kernel, slot_kernel
from rfduel.radio.plan import ChannelPlan

Singles = NDArray[np.float32]

TAPS_PER_BIN = 16

_KAISER_BETA = 5.9
_CUTOFF_BINS = 0.5266  # puts the half-power point half a bin out
_TILE = 256  # outputs computed at a time, so that the working set stays in cache


def prototype(bins: int) -> Floats:
    """The low-pass filter of a bank of `bins` bins, with a gain of 1."""
    length = TAPS_PER_BIN * bins
    time = (np.arange(length) - (length - 1) / 2) / bins
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * time / TAPS_PER_BIN) ** 2))
    taps: Floats = np.sinc(2 * _CUTOFF_BINS * time) * window
    return taps / float(taps.sum())


def channelise(plan: ChannelPlan, window: Samples, channel: int | None = None) -> Samples:
    """Split one window into [channels, frames] at `plan.channel_rate`, or into [1, frames] for one channel.

    Only outputs whose filter lies wholly inside the window are given, so there is no edge transient.
    Output t is centred on input t M + (`TAPS_PER_BIN` M - 1) / 2.

    >>> plan = ChannelPlan(4)
    >>> tone = np.exp(2j * np.pi * plan.offsets_hz[2] / plan.sample_rate * np.arange(1100))
    >>> block_power(channelise(plan, tone), 85).round(2).tolist()
    [[0.0], [0.0], [1.0], [0.0]]
    """
    branches, turns = _tables(plan)
    if channel is not None:
        turns = turns[channel][np.newaxis]
    frames = max(0, len(window) // plan.bins - (TAPS_PER_BIN - 1))
    outputs = np.empty((len(turns), frames), np.complex64)
    _analyse(_interleaved(window), branches, turns, outputs.view(np.float32))
    return outputs


class Channeliser:
    """`channelise` for a stream that starts from silence. The output does not depend on the chunking."""

    def __init__(self, plan: ChannelPlan) -> None:
        self.plan = plan
        self.reset()

    def reset(self) -> None:
        """Forget the past, as after a gap."""
        self._history = np.zeros((TAPS_PER_BIN - 1) * self.plan.bins, np.complex64)

    def process(self, samples: Samples) -> Samples:
        """The next [channels, frames]: one frame for every `plan.bins` samples."""
        window = np.concatenate((self._history, samples), dtype=np.complex64)
        outputs = channelise(self.plan, window)
        self._history = window[outputs.shape[1] * self.plan.bins :].copy()
        return outputs


def synthesise(plan: ChannelPlan, baseband: Samples, channel: int) -> Samples:
    """Raise samples at `plan.channel_rate` onto a channel, at the same power and with the filter's tails.

    `channelise` gives back as many samples as went in: the same ones, if they fit the channel.
    """
    padded = np.zeros(len(baseband) + 2 * (TAPS_PER_BIN - 1), np.complex64)
    padded[TAPS_PER_BIN - 1 : TAPS_PER_BIN - 1 + len(baseband)] = baseband
    samples = np.empty((len(baseband) + TAPS_PER_BIN - 1) * plan.bins, np.complex64)
    _interpolate(padded.view(np.float32), *_transmit_tables(plan, channel), samples.view(np.float32))
    return samples


def block_power(channel_samples: Samples, block: int) -> Floats:
    """The mean power of each whole block of `block` samples, as [channels, blocks]."""
    power = np.empty((len(channel_samples), channel_samples.shape[1] // block))
    _block_power(_interleaved(channel_samples), block, power)
    return power


def _interleaved(samples: Samples) -> Singles:
    return np.ascontiguousarray(samples, np.complex64).view(np.float32)


def _phases(plan: ChannelPlan) -> Floats:
    """Each channel's carrier phase over one frame. Counted from the middle, it has odd symmetry."""
    return 2 * np.pi / plan.bins * np.outer(plan.channel_bins, np.arange(plan.bins) - (plan.bins - 1) / 2)


@lru_cache(maxsize=16)
def _tables(plan: ChannelPlan) -> tuple[Singles, Singles]:
    """The taps as [bins, taps], and the cosine and sine for each channel and pair of mirrored branches."""
    branches = prototype(plan.bins).reshape(TAPS_PER_BIN, plan.bins).T
    pairs = (plan.bins + 1) // 2
    phases = _phases(plan)[:, :pairs]
    turns = np.zeros((plan.channels, pairs + pairs % 2, 2), np.float32)  # the kernel takes two at a time
    turns[:, :pairs] = np.stack((np.cos(phases), np.sin(phases)), axis=-1)
    if plan.bins % 2:
        turns[:, pairs - 1] /= 2  # the middle branch is its own mirror
    return np.ascontiguousarray(branches, np.float32), turns


@lru_cache(maxsize=256)
def _transmit_tables(plan: ChannelPlan, channel: int) -> tuple[Singles, Samples]:
    reversed_branches = np.ascontiguousarray(plan.bins * _tables(plan)[0][:, ::-1])
    return reversed_branches, np.exp(1j * _phases(plan)[channel]).astype(np.complex64)


@kernel
def _analyse(samples: Singles, branches: Singles, turns: Singles, outputs: Singles) -> None:
    """Inner loops run along time, so SIMD reorders no sum and any chunking gives the same bits."""
    bins, frames = len(branches), outputs.shape[1] // 2
    delayed = np.empty((2, _TILE + TAPS_PER_BIN), np.float32)
    mirrored = np.empty((4, _TILE), np.float32)
    folded = np.empty((4 * turns.shape[1], _TILE), np.float32)
    for row in range(len(folded) - 4, len(folded)):  # an odd number of pairs leaves these unwritten
        for t in range(_TILE):
            folded[row, t] = 0.0
    total = np.empty((2, _TILE), np.float32)
    for start in range(0, frames, _TILE):
        count = min(_TILE, frames - start)
        for pair in range((bins + 1) // 2):
            for side in range(2):
                branch = bins - 1 - pair if side else pair
                at = np.uint64(2 * (start * bins + branch))
                for t in range(count + TAPS_PER_BIN - 1):
                    delayed[0, t] = samples[at]
                    delayed[1, t] = samples[at + np.uint64(1)]
                    at += np.uint64(2 * bins)
                for part in range(2):
                    _filter(delayed[part], branches[branch], mirrored[2 * side + part], count)
            for part in range(2):
                for t in range(count):
                    folded[4 * pair + part, t] = mirrored[part, t] + mirrored[2 + part, t]
                for t in range(count):
                    folded[4 * pair + 2 + part, t] = mirrored[part, t] - mirrored[2 + part, t]
        for channel in range(len(turns)):
            for t in range(count):
                total[0, t] = total[1, t] = 0.0
            for pair in range(0, turns.shape[1], 2):
                _turn(folded[4 * pair :], turns[channel, pair:], total, count)
            out = outputs[channel, 2 * start :]
            for t in range(count):
                out[2 * t] = total[0, t]
                out[2 * t + 1] = total[1, t]


@kernel
def _interpolate(padded: Singles, branches: Singles, carrier: Samples, samples: Singles) -> None:
    bins = len(branches)
    frames = len(samples) // (2 * bins)
    planes, filtered = np.empty((2, len(padded) // 2), np.float32), np.empty((2, frames), np.float32)
    for t in range(planes.shape[1]):
        planes[0, t], planes[1, t] = padded[2 * t], padded[2 * t + 1]
    for branch in range(bins):
        for part in range(2):
            _filter(planes[part], branches[branch], filtered[part], frames)
        cos, sin, at = carrier[branch].real, carrier[branch].imag, np.uint64(2 * branch)
        for t in range(frames):
            real, imaginary = filtered[0, t], filtered[1, t]
            filtered[0, t], filtered[1, t] = real * cos - imaginary * sin, real * sin + imaginary * cos
        for t in range(frames):
            samples[at], samples[at + np.uint64(1)] = filtered[0, t], filtered[1, t]
            at += np.uint64(2 * bins)


@slot_kernel
def _filter(delayed: Singles, taps: Singles, filtered: Singles, count: int) -> None:
    for t in range(count):
        total = np.float32(0.0)
        for tap in range(TAPS_PER_BIN):
            total += taps[tap] * delayed[t + tap]
        filtered[t] = total


@slot_kernel
def _turn(folded: Singles, turns: Singles, total: Singles, count: int) -> None:
    """Add (sum cos - j difference sin) of two pairs of branches."""
    cos0, sin0, cos1, sin1 = turns[0, 0], turns[0, 1], turns[1, 0], turns[1, 1]
    for t in range(count):
        total[0, t] += (cos0 * folded[0, t] + sin0 * folded[3, t]) + (
            cos1 * folded[4, t] + sin1 * folded[7, t]
        )
    for t in range(count):
        total[1, t] += (cos0 * folded[1, t] - sin0 * folded[2, t]) + (
            cos1 * folded[5, t] - sin1 * folded[6, t]
        )


@simd_kernel
def _block_power(samples: Singles, block: int, power: Floats) -> None:
    for channel in range(power.shape[0]):
        for index in range(power.shape[1]):
            parts = samples[channel, 2 * block * index :]
            energy = np.float32(0.0)
            for part in range(2 * block):
                energy += parts[part] * parts[part]
            power[channel, index] = energy / block
