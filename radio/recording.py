"""Reading IQ recordings: SigMF pairs and archives, and raw files. Memory does not grow with the file."""

import bisect
import hashlib
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.radio.recording_files import StoredFile
from rfduel.radio.recording_lookup import find_recording
from rfduel.radio.recording_metadata import Capture, Metadata, part_type

_CHUNK_SAMPLES = 1 << 18
_LOWEST_RATE = 100.0


@dataclass(frozen=True)
class Segment:
    """A SigMF capture: `samples` samples from number `start`, stored from `first_byte`."""

    start: int
    samples: int
    first_byte: int
    center_hz: float | None


@dataclass(frozen=True)
class Recording:
    """An IQ recording. Samples come as complex64, with integers scaled to a full scale of 1.

    Of several interleaved `streams` (SigMF's `num_channels`), the first is read.
    """

    data: StoredFile
    sample_rate: float
    part: np.dtype
    streams: int
    segments: tuple[Segment, ...]
    sha512: str | None

    @property
    def samples(self) -> int:
        return self.segments[-1].start + self.segments[-1].samples

    @property
    def center_hz(self) -> float | None:
        """The tuning of the first capture, if the recording gives it."""
        return self.segments[0].center_hz

    def read(self, start: int, count: int) -> Samples:
        """`count` samples from number `start`, or fewer where the recording ends."""
        if start < 0 or count < 0:
            raise InputError(f"Cannot read {count} samples from sample {start}.")
        stop = min(start + count, self.samples)
        index = bisect.bisect(self.segments, start, key=lambda segment: segment.start) - 1
        pieces = [np.empty(0, np.complex64)]
        with self.data.open() as file:
            while start < stop:
                segment = self.segments[index]
                pieces.append(self._read_segment(file, segment, start - segment.start, stop - start))
                start, index = start + len(pieces[-1]), index + 1
        return np.concatenate(pieces)

    def chunks(self, segments: Iterable[Segment] | None = None) -> Iterator[Samples]:
        """Every sample in order, or those of some segments."""
        size = max(1, _CHUNK_SAMPLES // self.streams)
        with self.data.open() as file:
            for segment in self.segments if segments is None else segments:
                for skip in range(0, segment.samples, size):
                    yield self._read_segment(file, segment, skip, size)

    def verify(self) -> None:
        """Compare the data with the metadata's checksum, if it has one. This reads the whole file."""
        if not self.sha512:
            return
        digest = hashlib.sha512()
        with self.data.open() as file:
            while piece := file.read(1 << 20):
                digest.update(piece)
        if digest.hexdigest() != self.sha512.lower():
            raise InputError(
                f"{self.data.path} is truncated or was changed: it does not match its core:sha512."
            )

    def _read_segment(self, file: IO[bytes], segment: Segment, skip: int, most: int) -> Samples:
        count, sample_bytes = min(most, segment.samples - skip), 2 * self.streams * self.part.itemsize
        file.seek(segment.first_byte + skip * sample_bytes)
        stored = file.read(count * sample_bytes)
        if len(stored) < count * sample_bytes:
            raise InputError(f"{self.data.path} was truncated while it was being read.")
        parts = np.frombuffer(stored, self.part).reshape(count, -1)[:, :2]
        if self.part.kind == "u":
            middle = 1 << (8 * self.part.itemsize - 1)
            parts = (parts ^ middle).view(f"i{self.part.itemsize}")
        with np.errstate(over="ignore", invalid="ignore"):
            singles = parts.astype(np.float32, order="C")
        if self.part.kind != "f":
            singles *= 2.0 ** (1 - 8 * self.part.itemsize)
        return singles.view(np.complex64).ravel()


def open_recording(
    path: str | os.PathLike[str], sample_rate: float | None = None, raw_format: str | None = None
) -> Recording:
    """Open a SigMF archive, either file of a SigMF pair or their common stem, or a raw file.

    A raw file needs `sample_rate`, and `raw_format` (cu8, cs8, cs16 or cf32) unless its extension tells.
    For SigMF, `sample_rate` replaces the metadata's.
    """
    path = typed_path(path)
    data, metadata = find_recording(path, raw_format)
    header, name = metadata.header, str(path)
    part = part_type(header.datatype, name)
    segments = _segments(metadata, data, 2 * header.num_channels * part.itemsize)
    rate = header.sample_rate if sample_rate is None else sample_rate
    if rate is None:
        raise InputError(f"{name} does not give its sample rate. Give it in Hz, as in --rate 2e6.")
    if not _LOWEST_RATE <= rate < math.inf:
        raise InputError(f"{name}: a sample rate of {rate:g} Hz cannot be right. 2 MS/s is written 2e6.")
    return Recording(data, float(rate), part, header.num_channels, segments, header.sha512)


def _segments(metadata: Metadata, data: StoredFile, sample_bytes: int) -> tuple[Segment, ...]:
    """Lay the captures over the file, and check that it holds all that the metadata describes."""
    header, captures = metadata.header, metadata.captures
    extra_bytes = header.trailing_bytes + sum(capture.header_bytes for capture in captures)
    samples, spare_bytes = divmod(data.size - extra_bytes, sample_bytes)
    if samples <= 0:
        raise InputError(f"{data.path} holds no samples: it is empty or truncated.")
    if spare_bytes:
        raise InputError(
            f"{data.path} is truncated, or is not {header.datatype}: it ends {spare_bytes} bytes "
            f"into a sample of {sample_bytes}."
        )
    starts, following = [], 0
    for capture in captures:
        starts.append(following if capture.sample_start is None else capture.sample_start)
        following = starts[-1] + capture.length
    if starts != sorted(starts):
        raise InputError(f"{data.path}: the captures are not in order of core:sample_start.")
    ends = (annotation.sample_start + annotation.sample_count for annotation in metadata.annotations)
    described = max(max(starts, default=0), max(ends, default=0)) - header.offset
    if described > samples + 1:  # writers differ by one on where an annotation ends
        raise InputError(f"{data.path} is truncated: it holds {samples} samples of at least {described}.")

    # Writers differ, too, on whether captures count from core:offset.
    origin = header.offset if starts and starts[0] >= header.offset else 0
    bounds = [0, *(min(start - origin, samples) for start in starts[1:]), samples]
    segments, skipped_bytes, center_hz = [], 0, None
    for capture, start, stop in zip(captures or [Capture()], bounds, bounds[1:], strict=False):
        skipped_bytes += capture.header_bytes
        center_hz = center_hz if capture.frequency is None else capture.frequency
        if stop > start:
            segments.append(Segment(start, stop - start, skipped_bytes + start * sample_bytes, center_hz))
    return tuple(segments)
