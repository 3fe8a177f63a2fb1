"""How much of the time each equal slice of a band is busy, from a stream of samples of any length.

Slices touch each other and DC, so they are cut from a windowed FFT, not by the channeliser. Only a
histogram of each slice's power is kept. The floor is read from it at the end, so a signal that is on
from the first sample is judged against quiet that comes later.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rfduel.core.arrays import Floats, Ints, Samples
from rfduel.core.errors import InputError
from rfduel.core.jit import kernel, simd_kernel
from rfduel.radio.channeliser import Singles, block_power
from rfduel.radio.detector import LEAKAGE, Threshold, never_idle, noise_level
from rfduel.radio.plan import CLEAN_BAND, MAX_CHANNELS

_SLICE_BINS = 32
_EDGE_BINS = 4  # the Blackman window spreads a tone over three bins each way
_FRAMES = 4  # half-overlapping FFTs in a block
_BATCH_SAMPLES = 1 << 17
_LEAST_BATCH_BLOCKS = 16
_START_UP_SAMPLES = 16384  # a radio's first buffers can hold an earlier capture
_QUIET_SHARE = 0.02
_STEP_DB = 0.1
_LOWEST_DB = -300.0
_LEVELS_DB = np.arange(_LOWEST_DB + _STEP_DB / 2, -_LOWEST_DB, _STEP_DB)
_LEVELS = 10 ** (_LEVELS_DB / 10)
_WATERFALL_ROWS = 1024
_WATERFALL_COLUMNS = 512


@dataclass(frozen=True)
class Occupancy:
    """One value for each slice, lowest first. Powers are in dB of full scale, and NaN for no power."""

    center_hz: Floats
    occupancy: Floats
    """The share of the time that the slice was busy, leaving out `unknown_s`."""
    floor_db: Floats
    threshold_db: Floats
    bandwidth_hz: float
    resolution_s: float
    """The length of the blocks that are judged. A shorter pulse makes its whole block busy."""
    duration_s: float
    unknown_s: float
    """The time whose samples were not finite."""
    waterfall_db: Floats
    """Mean power as [time, frequency], scaled to the width of a slice."""


def measure_occupancy(
    chunks: Iterable[Samples],
    channels: int,
    sample_rate: float,
    center_hz: float = 0.0,
    threshold: Threshold | None = None,
) -> Occupancy:
    """Judge `channels` equal slices in blocks of 64 x `channels` samples. The chunking does not matter.

    >>> noise = np.random.default_rng(1).standard_normal(400_000, np.float32).view(np.complex64)
    >>> noise[50_000:100_000] += 3 * np.exp(2j * np.pi * 0.1 * np.arange(50_000))
    >>> measure_occupancy([noise], 4, 2e6).occupancy.round(2).tolist()
    [0.0, 0.0, 0.25, 0.0]
    """
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"The number of channels must be from 1 to {MAX_CHANNELS}, not {channels}.")
    meter = _Meter(channels)
    for batch in _batches(chunks, meter.batch_samples, meter.hop):
        meter.add(batch)
    if not meter.known_blocks:
        raise InputError(
            f"Too few samples: {channels} channels take at least {meter.block + meter.hop} finite ones."
        )
    floor = meter.floors()
    limit = floor * (threshold or Threshold()).over_floor(meter.independent_samples)
    above_db = _LEVELS_DB - np.nan_to_num(_decibels(limit))[:, np.newaxis]
    busy = (meter.own_counts * np.clip(above_db / _STEP_DB + 0.5, 0, 1)).sum(axis=1)
    block_s = meter.block / sample_rate
    return Occupancy(
        center_hz=center_hz + (np.arange(channels) - (channels - 1) / 2) * sample_rate / channels,
        occupancy=busy / meter.known_blocks,
        floor_db=_decibels(floor),
        threshold_db=_decibels(limit),
        bandwidth_hz=sample_rate / channels,
        resolution_s=block_s,
        duration_s=meter.blocks * block_s,
        unknown_s=(meter.blocks - meter.known_blocks) * block_s,
        waterfall_db=_decibels(meter.waterfall() * _SLICE_BINS),
    )


class _Meter:
    """Histograms of each slice's power, and a waterfall of bounded size."""

    def __init__(self, channels: int) -> None:
        self.channels, self.size = channels, channels * _SLICE_BINS
        self.hop = self.size // 2
        self.block = _FRAMES * self.hop
        self.batch_samples = self.block * max(_LEAST_BATCH_BLOCKS, _BATCH_SAMPLES // self.block)
        self.blocks = self.known_blocks = 0
        self.floor_counts = np.zeros((channels, len(_LEVELS)), np.int64)
        self.own_counts = np.zeros_like(self.floor_counts)

        window = np.blackman(self.size + 1)[:-1]
        window /= math.sqrt(_FRAMES * self.size * (window @ window))
        self.independent_samples = _independent_samples(window)
        # The shift puts the lowest frequency in bin 0, and the slices' edges midway between bins.
        shift = np.exp(1j * np.pi * (1 - 1 / self.size) * np.arange(self.size))
        self._window = (window * shift).astype(np.complex64)
        self._frames = np.empty((self.batch_samples // self.hop, self.size), np.complex64)

        pooled = next(
            bins for bins in (1, 2, 4, 8, 16, 32) if bins == 32 or self.size <= bins * _WATERFALL_COLUMNS
        )
        self._rows = np.zeros((_WATERFALL_ROWS, self.size // pooled))
        self._row_blocks = np.zeros(_WATERFALL_ROWS)
        self._blocks_per_row = 1

    def add(self, batch: Samples) -> None:
        from scipy.fft import fft

        blocks = (len(batch) - self.hop) // self.block
        by_block = batch[: blocks * self.block].reshape(blocks, self.block)
        power = block_power(by_block, self.block)[:, 0]
        frames = self._frames[: blocks * _FRAMES]
        _cut_frames(batch, _dc_offset(by_block, power), self._window, frames)
        spectra = np.empty((blocks, self.size), np.float32)
        _block_spectra(fft(frames, overwrite_x=True).view(np.float32), spectra)
        spectra[power == 0] = 0
        start_up = 0 if self.blocks else min(math.ceil(_START_UP_SAMPLES / self.block), blocks // 4)
        self.known_blocks += _count(spectra, start_up, self.floor_counts, self.own_counts)
        while self.blocks + blocks > _WATERFALL_ROWS * self._blocks_per_row:
            for rows in (self._rows, self._row_blocks):
                rows[: _WATERFALL_ROWS // 2] = rows[::2] + rows[1::2]
                rows[_WATERFALL_ROWS // 2 :] = 0
            self._blocks_per_row *= 2
        _paint(spectra, self.blocks, self._blocks_per_row, self._rows, self._row_blocks)
        self.blocks += blocks

    def waterfall(self) -> Floats:
        used = math.ceil(self.blocks / self._blocks_per_row)
        bins = self.size // self._rows.shape[1]
        return self._rows[:used] / (bins * np.maximum(1, self._row_blocks[:used, np.newaxis]))

    def floors(self) -> Floats:
        """Each slice's own floor, or the band's for a slice that was never idle."""
        live = self.floor_counts.any(axis=1)
        if not live.any():
            return np.full(self.channels, np.nan)
        floor = np.array(
            [
                noise_level(_LEVELS, counts, self.independent_samples, _QUIET_SHARE)[0]
                if any_live
                else np.inf
                for counts, any_live in zip(self.floor_counts.astype(float), live, strict=True)
            ]
        )
        # A radio's filters lower the noise at the band's edges, so only the middle sets the band's floor.
        # The mean spectrum shows it between signals when every slice holds one.
        live_blocks = self.floor_counts.sum(axis=1).max()
        spectrum = self._rows.sum(axis=0) / live_blocks * self._rows.shape[1] / self.channels
        band_floor = min(_middle(floor).min(), float(np.quantile(_middle(spectrum), 0.1)))
        return np.where(never_idle(floor, band_floor), band_floor, floor)


def _batches(chunks: Iterable[Samples], size: int, overlap: int) -> Iterator[Samples]:
    """Pieces that start `size` apart and are `overlap` longer. The last holds at least a block."""
    batch, filled = np.empty(size + overlap, np.complex64), 0
    for chunk in chunks:
        while len(chunk):
            taken = min(len(chunk), len(batch) - filled)
            batch[filled : filled + taken] = chunk[:taken]
            chunk, filled = chunk[taken:], filled + taken
            if filled == len(batch):
                yield batch
                batch[:overlap], filled = batch[size:], overlap
    if filled >= (_FRAMES + 1) * overlap:
        yield batch[:filled]


def _dc_offset(by_block: Samples, power: Floats) -> np.complex64:
    """The median of the quieter blocks' means: a burst on the centre frequency is not taken for DC."""
    live = np.isfinite(power) & (power > 0)
    if not live.any():
        return np.complex64(0)
    quiet = live & (power <= 2 * np.sort(power[live])[live.sum() // 20])
    with np.errstate(invalid="ignore", over="ignore"):
        means = by_block.mean(axis=1)[quiet]
    return np.complex64(complex(np.median(means.real), np.median(means.imag)))


def _independent_samples(window: Floats) -> float:
    """How many independent samples a slice's power is worth: its mean squared, over its variance."""
    hop = len(window) // 2
    lags = np.arange(1 - _SLICE_BINS, _SLICE_BINS)
    variance = 0.0
    for pairs, product in ((_FRAMES, window**2), (2 * (_FRAMES - 1), window[:hop] * window[hop:])):
        variance += pairs * ((_SLICE_BINS - abs(lags)) @ abs(np.fft.fft(product, len(window))[lags]) ** 2)
    return float((_FRAMES * _SLICE_BINS * (window @ window)) ** 2 / variance)


def _middle(values: Floats) -> Floats:
    skipped = round(len(values) * (1 - CLEAN_BAND) / 2)
    return values[skipped : len(values) - skipped]


def _decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.where(power > 0, power, np.nan))


@kernel
def _cut_frames(samples: Samples, dc: np.complex64, window: Samples, frames: Samples) -> None:
    for frame in range(len(frames)):
        piece = samples[frame * (len(window) // 2) :]
        for index in range(len(window)):
            frames[frame, index] = (piece[index] - dc) * window[index]


@simd_kernel
def _block_spectra(transforms: Singles, spectra: Singles) -> None:
    for block in range(len(spectra)):
        for index in range(spectra.shape[1]):
            spectra[block, index] = 0
        for frame in range(_FRAMES):
            parts = transforms[_FRAMES * block + frame]
            for index in range(spectra.shape[1]):
                spectra[block, index] += parts[2 * index] ** 2 + parts[2 * index + 1] ** 2


@simd_kernel
def _count(spectra: Singles, start_up: int, floor_counts: Ints, own_counts: Ints) -> int:
    """Count each slice's power, and its power without what leaked in. Returns the number of finite blocks."""
    channels, known = len(own_counts), 0
    powers, edges = np.empty(channels), np.empty(2 * channels)
    for block in range(len(spectra)):
        total = strongest = 0.0
        for channel in range(channels):
            bins = spectra[block, channel * _SLICE_BINS :]
            power = low = high = np.float32(0.0)
            for index in range(_SLICE_BINS):
                power += bins[index]
            for index in range(_EDGE_BINS):
                low += bins[index]
                high += bins[_SLICE_BINS - 1 - index]
            powers[channel], edges[2 * channel], edges[2 * channel + 1] = power, low, high
            total, strongest = total + power, max(strongest, float(power))
        if not math.isfinite(total):
            spectra[block, 0] = np.nan
            continue
        known += 1
        for channel in range(channels):
            own = powers[channel]
            if block >= start_up and own > 0:
                floor_counts[channel, _level(own)] += 1
            for edge, across in (
                (2 * channel, 2 * channel - 1),
                (2 * channel + 1, (2 * channel + 2) % len(edges)),
            ):
                # A signal well above this slice's own, just across the edge, has spilt over it.
                if channels > 1 and edges[across] > max(2 * edges[edge], 0.5 * (own - edges[edge])):
                    own -= edges[edge]
            if own > LEAKAGE * strongest:
                own_counts[channel, _level(own)] += 1
    return known


@kernel
def _level(power: float) -> int:
    return min(max(int((10 * math.log10(power) - _LOWEST_DB) / _STEP_DB), 0), len(_LEVELS) - 1)


@simd_kernel
def _paint(spectra: Singles, first: int, blocks_per_row: int, rows: Floats, row_blocks: Floats) -> None:
    """Add the blocks that `_count` did not mark with NaN to the waterfall."""
    pooled = spectra.shape[1] // rows.shape[1]
    for block in range(len(spectra)):
        if not math.isnan(spectra[block, 0]):
            row = (first + block) // blocks_per_row
            row_blocks[row] += 1
            for offset in range(pooled):
                bins = spectra[block, offset:]
                for column in range(rows.shape[1]):
                    rows[row, column] += bins[column * pooled]
