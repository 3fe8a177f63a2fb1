"""How much of the time each equal slice of a band is busy, from a stream of samples of any length.

Only a histogram of each slice's power is kept. The floor is read from it at the end, so a signal that
is on from the first sample is judged against quiet that comes later.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rfduel.core.arrays import Floats, Ints, Samples
from rfduel.core.errors import InputError
from rfduel.core.jit import kernel
from rfduel.radio.channeliser import Singles
from rfduel.radio.detector import Threshold, noise_floors, noise_level
from rfduel.radio.passband import clean_share, evenness, middle
from rfduel.radio.slices import SLICE_BINS, Blocks, Slicer

_START_UP_SAMPLES = 16384  # a radio's first buffers can hold an earlier capture
_QUIET_SHARE = 0.02
_QUIET_ROWS = 0.2
_LEAST_SAMPLES = 4
_STEP_DB = 0.1
_LOWEST_DB = -300.0
_LEVELS_DB = np.arange(_LOWEST_DB + _STEP_DB / 2, -_LOWEST_DB, _STEP_DB)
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
    slicer = Slicer(channels)
    waterfall = _Waterfall(slicer.bins)
    floor_counts, own_counts = np.zeros((2, channels, len(_LEVELS_DB)), np.int64)
    for blocks in slicer.measure(chunks):
        start_up = (
            0 if waterfall.blocks else min(-(-_START_UP_SAMPLES // slicer.block), len(blocks.power) // 4)
        )
        # A block with a gap would pull the floor down, so it is scaled up, or left out if half is gap.
        whole_power = blocks.power / np.where(blocks.filled > 0.5, blocks.filled, np.inf)[:, np.newaxis]
        _count(whole_power[start_up:], floor_counts)
        _count(blocks.own_power, own_counts)
        waterfall.add(blocks)
    known_blocks = int(waterfall.row_blocks.sum())
    if not known_blocks:
        least = slicer.block + slicer.overlap
        raise InputError(f"Too few samples: {channels} channels take at least {least} finite ones.")

    floor, samples = _floors(floor_counts, waterfall, slicer.independent_samples)
    threshold_db = _decibels(floor * [(threshold or Threshold()).over_floor(count) for count in samples])
    steps_above = (_LEVELS_DB - np.nan_to_num(threshold_db)[:, np.newaxis]) / _STEP_DB
    block_s = slicer.block / sample_rate
    return Occupancy(
        center_hz=center_hz + (np.arange(channels) - (channels - 1) / 2) * sample_rate / channels,
        occupancy=(own_counts * np.clip(steps_above + 0.5, 0, 1)).sum(axis=1) / known_blocks,
        floor_db=_decibels(floor),
        threshold_db=threshold_db,
        bandwidth_hz=sample_rate / channels,
        resolution_s=block_s,
        duration_s=waterfall.blocks * block_s,
        unknown_s=(waterfall.blocks - known_blocks) * block_s,
        waterfall_db=_decibels(waterfall.mean() * waterfall.rows.shape[1] / channels),
    )


def busy_shares(chunks: Callable[[], Iterable[Samples]], channels: int, slot_samples: int) -> Floats:
    """The share of each whole slot that each slice is busy, as [slots, channels].

    `chunks` is called twice: to find the thresholds, and to judge the blocks.
    """
    limit = 10 ** (measure_occupancy(chunks(), channels, 1.0).threshold_db / 10)
    slicer, sizes = Slicer(channels), []

    def counted() -> Iterator[Samples]:
        for chunk in chunks():
            sizes.append(len(chunk))
            yield chunk

    busy = np.concatenate([blocks.own_power > limit for blocks in slicer.measure(counted())])
    # The first and last blocks stand for the few samples outside any block.
    block_edges = np.arange(len(busy) + 1) * slicer.block + slicer.overlap // 2
    block_edges[0], block_edges[-1] = 0, sum(sizes)
    slot_edges = np.arange(0, sum(sizes) + 1, slot_samples)
    busy_so_far = (np.cumsum(np.append(0, column * np.diff(block_edges))) for column in busy.T)
    at_slot_edges = np.column_stack([np.interp(slot_edges, block_edges, total) for total in busy_so_far])
    return np.diff(at_slot_edges, axis=0) / slot_samples


class _Waterfall:
    """Sums of spectra over time. Rows merge in pairs when they run out."""

    def __init__(self, bins: int) -> None:
        pooled = min(SLICE_BINS, 1 << ((bins - 1) // _WATERFALL_COLUMNS).bit_length())
        self.rows = np.zeros((_WATERFALL_ROWS, bins // pooled))
        self.row_blocks = np.zeros(_WATERFALL_ROWS)
        self.blocks, self._blocks_per_row = 0, 1

    def add(self, blocks: Blocks) -> None:
        first, self.blocks = self.blocks, self.blocks + len(blocks.power)
        while self.blocks > _WATERFALL_ROWS * self._blocks_per_row:
            for rows in (self.rows, self.row_blocks):
                rows[: _WATERFALL_ROWS // 2] = rows[::2] + rows[1::2]
                rows[_WATERFALL_ROWS // 2 :] = 0
            self._blocks_per_row *= 2
        _paint(blocks.spectra, blocks.power, first, self._blocks_per_row, self.rows, self.row_blocks)

    def mean(self) -> Floats:
        used = math.ceil(self.blocks / self._blocks_per_row)
        return self.rows[:used] / np.maximum(1, self.row_blocks[:used, np.newaxis])


def _floors(counts: Ints, waterfall: _Waterfall, flat_samples: float) -> tuple[Floats, Floats]:
    """Each slice's own floor, or the band's if it was never idle; and the independent samples in a block."""
    slices, rows = len(counts), waterfall.mean()
    if not rows.any():
        return np.full(slices, np.nan), np.full(slices, flat_samples)
    quiet = np.quantile(rows[rows.any(axis=1)], _QUIET_ROWS, axis=0)
    share = clean_share(quiet)
    samples = np.maximum(flat_samples * evenness(quiet, share, slices), _LEAST_SAMPLES)
    levels = 10 ** (_LEVELS_DB / 10)
    floor = np.array(
        [
            noise_level(levels, row.astype(float), count, _QUIET_SHARE)[0] if row.any() else np.inf
            for row, count in zip(counts, samples, strict=True)
        ]
    )
    # A radio's filters lower the noise at the band's edges, so only the middle sets the band's floor.
    # The mean spectrum shows it between signals when every slice holds one.
    live_blocks = counts.sum(axis=1).max() or waterfall.blocks
    spectrum = waterfall.rows.sum(axis=0) / live_blocks * len(quiet) / slices
    between_signals = float(np.quantile(spectrum[middle(len(quiet), share)], 0.1))
    return noise_floors(floor, min(floor[middle(slices, share)].min(), between_signals)), samples


def _decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.where(power > 0, power, np.nan))


@kernel
def _count(power: Floats, counts: Ints) -> None:
    for block in range(len(power)):
        for channel in range(len(counts)):
            if power[block, channel] > 0:
                level = int((10 * math.log10(power[block, channel]) - _LOWEST_DB) / _STEP_DB)
                counts[channel, min(max(level, 0), counts.shape[1] - 1)] += 1


@kernel
def _paint(
    spectra: Singles, power: Floats, first: int, blocks_per_row: int, rows: Floats, row_blocks: Floats
) -> None:
    pooled = spectra.shape[1] // rows.shape[1]
    for block in range(len(spectra)):
        if not math.isnan(power[block, 0]):
            row = (first + block) // blocks_per_row
            row_blocks[row] += 1
            for offset in range(pooled):
                bins = spectra[block, offset:]
                for column in range(rows.shape[1]):
                    rows[row, column] += bins[column * pooled]
