"""The spectra that a live run keeps in its folder, for the page and for playback."""

import bisect
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rfduel.agents.game import SlotRecord
from rfduel.core.arrays import Floats, Ints
from rfduel.journal import JournalWriter, read_header
from rfduel.radio.spectrum import Spectrum

WATERFALL_FILE = "waterfall.journal"
WATERFALL_SLOTS = 42
_MOST_SHARE = 0.02


class _Line(SlotRecord):
    row: Ints
    """Of the slot in the run's tables."""
    center_hz: Floats
    sample_rate: Floats
    levels: np.ndarray


class WaterfallWriter:
    """Takes a screenful of slots in a row, then rests until that has cost 2% of the run's time at most.

    With time to spare it never rests.
    """

    def __init__(self, folder: Path, take: Callable[[], Spectrum | None]) -> None:
        self._path, self._take = folder / WATERFALL_FILE, take
        self._journal: JournalWriter | None = None
        self._taken, self._earned_s = 0, time.monotonic()

    def add(self, slot: int, row: int, spare_time: bool) -> None:
        started_s = time.monotonic()
        if self._taken % WATERFALL_SLOTS == 0:
            if started_s < self._earned_s and not spare_time:
                return
            self._earned_s = started_s
        self._taken += 1
        if spectrum := self._take():
            self._journal = self._journal or JournalWriter(self._path)
            fields = np.array([row]), np.array([spectrum.center_hz]), np.array([spectrum.sample_rate])
            self._journal.append(slot, _Line(*fields, np.frombuffer(spectrum.levels, np.uint8)[np.newaxis]))
        if not spare_time:
            self._earned_s += (time.monotonic() - started_s) / _MOST_SHARE

    def close(self) -> None:
        if self._journal:
            self._journal.close()


def read_waterfall(folder: Path, rows: int) -> np.ndarray | None:
    """The latest screenful of lines among the run's first `rows` slots, if there is any."""
    path = folder / WATERFALL_FILE
    dtype, start = read_header(path) if path.exists() else (None, 0)
    if dtype is None or (count := (path.stat().st_size - start) // dtype.itemsize) == 0:
        return None
    lines = np.memmap(path, dtype, "r", start, (count,)).view(np.ndarray)
    stop = bisect.bisect_left(lines["row"], rows)
    latest = lines[max(stop - WATERFALL_SLOTS, 0) : stop].copy()
    return latest[latest["row"] > latest["row"][-1] - WATERFALL_SLOTS] if stop else None
