"""The power in equal slices of a band, block by block, from a stream of samples.

Slices touch each other and DC, so they are cut from a windowed FFT and not by the channeliser.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rfduel.core.arrays import Floats, Samples
from rfduel.core.errors import InputError
from rfduel.core.jit import kernel, simd_kernel
from rfduel.radio.channeliser import Singles, block_power
from rfduel.radio.detector import LEAKAGE
from rfduel.radio.plan import MAX_CHANNELS

SLICE_BINS = 32

_EDGE_BINS = 4  # the Blackman window spreads a tone over three bins each way
_FRAMES = 4  # half-overlapping FFTs in a block
_GAP_SAMPLES = 16  # this many equal samples in a row stand for samples that were dropped
_BATCH_SAMPLES = 1 << 17
_LEAST_BATCH_BLOCKS = 16
_ROUNDING = 1e-11  # of a constant's power: what float32 leaves when DC is taken out
_MAGNITUDES = np.uint64(0x7FFFFFFF_7FFFFFFF)  # all of a sample but its two signs


@dataclass(frozen=True)
class Blocks:
    """Consecutive blocks, with the lowest frequency first in each row."""

    spectra: Singles
    """[blocks, bins]. The bins of a block add up to its power."""
    power: Floats
    """[blocks, slices]. NaN throughout a block that has a sample that is not finite."""
    own_power: Floats
    """`power` without what spilt in from a neighbour, and 0 where it could all be leakage."""
    filled: Floats
    """[blocks]. The share of the samples that lie outside runs of equal ones."""


class Slicer:
    """Measures `channels` slices in blocks of 64 x `channels` samples, with DC taken out."""

    def __init__(self, channels: int) -> None:
        if not 1 <= channels <= MAX_CHANNELS:
            raise InputError(f"The number of channels must be from 1 to {MAX_CHANNELS}, not {channels}.")
        self.channels, self.bins = channels, channels * SLICE_BINS
        self.overlap = self.bins // 2
        self.block = _FRAMES * self.overlap
        window = np.blackman(self.bins + 1)[:-1]
        self._window = window / math.sqrt(_FRAMES * self.bins * (window @ window))

    @property
    def independent_samples(self) -> float:
        """How many samples a slice's power is worth in noise: its mean squared, over its variance."""
        window, lags = self._window, np.arange(1 - SLICE_BINS, SLICE_BINS)
        shared = window[: self.overlap] * window[self.overlap :]
        variance = sum(
            pairs * ((SLICE_BINS - abs(lags)) @ abs(np.fft.fft(product, self.bins)[lags]) ** 2)
            for pairs, product in ((_FRAMES, window**2), (2 * (_FRAMES - 1), shared))
        )
        return float((_FRAMES * SLICE_BINS * (window @ window)) ** 2 / variance)

    def measure(self, chunks: Iterable[Samples]) -> Iterator[Blocks]:
        """Every whole block, in batches that do not depend on the chunking."""
        from scipy.fft import fft

        # The shift puts the lowest frequency in bin 0, and the slices' edges midway between bins.
        shift = np.exp(1j * np.pi * (1 - 1 / self.bins) * np.arange(self.bins))
        window = (self._window * shift).astype(np.complex64)
        taper = np.blackman(self.block).astype(np.float32)
        taper /= taper.sum()
        batch_blocks = max(_LEAST_BATCH_BLOCKS, _BATCH_SAMPLES // self.block)
        scratch = np.empty((batch_blocks * _FRAMES, self.bins), np.complex64)
        for batch in self._batches(chunks, batch_blocks * self.block):
            count = (len(batch) - self.overlap) // self.block
            by_block, frames = batch[: count * self.block].reshape(count, -1), scratch[: count * _FRAMES]
            total = block_power(by_block, self.block)[:, 0]
            _cut_frames(batch, _dc_offset(by_block, total, taper), window, frames)
            spectra = np.zeros((count, self.bins), np.float32)
            _add_spectra(fft(frames, overwrite_x=True).view(np.float32), spectra)
            spectra[(total == 0) | (np.einsum("ij->i", spectra) < _ROUNDING * total)] = 0
            power, own_power = np.empty((2, count, self.channels))
            _slice_powers(spectra, power, own_power)
            filled = np.empty(count)
            _filled_shares(batch[self.overlap // 2 :].view(np.uint64), self.block, filled)
            yield Blocks(spectra, power, own_power, filled)

    def _batches(self, chunks: Iterable[Samples], step: int) -> Iterator[Samples]:
        batch, filled = np.empty(step + self.overlap, np.complex64), 0
        for chunk in chunks:
            while len(chunk):
                taken = min(len(chunk), len(batch) - filled)
                batch[filled : filled + taken] = chunk[:taken]
                chunk, filled = chunk[taken:], filled + taken
                if filled == len(batch):
                    yield batch
                    batch[: self.overlap], filled = batch[step:], self.overlap
        if filled >= self.block + self.overlap:
            yield batch[:filled]


def _dc_offset(by_block: Samples, power: Floats, taper: Singles) -> np.complex64:
    """The median of the quieter blocks' means, so a burst on the centre frequency is not taken for DC."""
    live = np.isfinite(power) & (power > 0)
    if not live.any():
        return np.complex64(0)
    means = np.empty((2, len(by_block)), np.float32)
    _tapered_means(by_block.view(np.float32), taper, means)
    quiet = live & (power <= 2 * np.sort(power[live])[live.sum() // 20])
    return np.complex64(complex(*np.median(means[:, quiet], axis=1)))


@simd_kernel
def _tapered_means(by_block: Singles, taper: Singles, means: Singles) -> None:
    for block in range(len(by_block)):
        real = imaginary = np.float32(0.0)
        for index in range(len(taper)):
            real += taper[index] * by_block[block, 2 * index]
            imaginary += taper[index] * by_block[block, 2 * index + 1]
        means[0, block], means[1, block] = real, imaginary


@kernel
def _filled_shares(words: NDArray[np.uint64], block: int, filled: Floats) -> None:
    for index in range(len(filled)):
        gaps = 0
        for start in range(index * block, (index + 1) * block, _GAP_SAMPLES):
            end = start
            while end < start + _GAP_SAMPLES and (words[end] == words[start] or not words[end] & _MAGNITUDES):
                end += 1
            gaps += end == start + _GAP_SAMPLES
        filled[index] = 1 - gaps * _GAP_SAMPLES / block


@kernel
def _cut_frames(samples: Samples, dc: np.complex64, window: Samples, frames: Samples) -> None:
    for frame in range(len(frames)):
        piece = samples[frame * (len(window) // 2) :]
        for index in range(len(window)):
            frames[frame, index] = (piece[index] - dc) * window[index]


@kernel
def _add_spectra(transforms: Singles, spectra: Singles) -> None:
    for frame in range(len(transforms)):
        parts, spectrum = transforms[frame], spectra[frame // _FRAMES]
        for index in range(len(spectrum)):
            real, imaginary = parts[2 * index], parts[2 * index + 1]
            spectrum[index] += real * real + imaginary * imaginary


@simd_kernel
def _slice_powers(spectra: Singles, power: Floats, own_power: Floats) -> None:
    channels = power.shape[1]
    edges = np.empty(2 * channels)
    for block in range(len(spectra)):
        total = strongest = 0.0
        for channel in range(channels):
            bins = spectra[block, channel * SLICE_BINS :]
            whole = low = high = np.float32(0.0)
            for index in range(SLICE_BINS):
                whole += bins[index]
            for index in range(_EDGE_BINS):
                low += bins[index]
                high += bins[SLICE_BINS - 1 - index]
            power[block, channel], edges[2 * channel], edges[2 * channel + 1] = whole, low, high
            total, strongest = total + power[block, channel], max(strongest, power[block, channel])
        for channel in range(channels):
            if not total < math.inf:  # reordered arithmetic folds math.isfinite away
                power[block, channel] = np.nan
            own = power[block, channel]
            for side in range(2):
                edge = 2 * channel + side
                across = edges[(edge + 2 * side - 1) % len(edges)]
                # A signal just across the edge, well above this slice's own, has spilt over it.
                if channels > 1 and across > max(2 * edges[edge], 0.5 * (own - edges[edge])):
                    own -= edges[edge]
            own_power[block, channel] = own if own > LEAKAGE * strongest else 0.0
