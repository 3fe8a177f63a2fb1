"""Writing SigMF as a stream, so that the pair on disk is valid at every moment."""

import heapq
import itertools
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError, RunError
from rfduel.radio.recording_metadata import Annotation

_EXTENSION = {"name": "rfduel", "version": "1.0.0", "optional": True}
_FLUSH_S = 0.25
_PAGE_BYTES = 4096  # a kill can cut a write short only at the edge of a page
_LEAST_ROOM_BYTES = 1 << 16
_TAIL = b"]}\n"


class SigmfWriter:
    """Writes `stem`.sigmf-data (cf32_le) and `stem`.sigmf-meta. It refuses to replace either.

    Samples go straight to the file. Annotations follow within a quarter of a second, into blank room kept
    inside the JSON, so the pair opens even after SIGKILL. Annotating in order of `start` is fastest.
    Keys in `extra` belong in the `rfduel:` namespace.
    """

    def __init__(
        self,
        stem: str | os.PathLike[str],
        sample_rate: float,
        center_hz: float | None = None,
        description: str = "",
        extra: Mapping[str, object] | None = None,
    ) -> None:
        self.data_path, self.meta_path = Path(f"{stem}.sigmf-data"), Path(f"{stem}.sigmf-meta")
        self.samples = 0
        header = {
            "core:datatype": "cf32_le",
            "core:version": "1.2.0",
            "core:sample_rate": sample_rate,
            "core:recorder": "rfduel",
            "core:description": description,
            "core:extensions": [_EXTENSION],
            **(extra or {}),
        }
        capture = _given({"core:sample_start": 0, "core:frequency": center_hz})
        empty = _encode({"global": header, "captures": [capture], "annotations": []})
        self._head = empty.removesuffix(b"]}") + b"\n"
        self._pending: list[tuple[int, int, bytes]] = []
        self._stored = self._last_start = self._position = self._room_end = 0
        self._flushed_at = time.monotonic()
        for path in (self.data_path, self.meta_path):
            if path.exists():
                raise InputError(f"{path} exists already.")
        with self._writing():
            self._data = self.data_path.open("xb")
            self._rewrite([], keep_room=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, samples: Samples) -> None:
        """Append samples."""
        with self._writing():
            self._data.write(np.ascontiguousarray(samples, "<c8").data)
            self._data.flush()
        self.samples += samples.size
        self._flush_if_due()

    def annotate(
        self,
        start: int,
        count: int,
        label: str,
        low_hz: float | None = None,
        high_hz: float | None = None,
        extra: Mapping[str, object] | None = None,
    ) -> None:
        """Describe `count` samples from number `start`. It is stored once those samples are written."""
        fields = {
            "core:sample_start": start,
            "core:sample_count": count,
            "core:label": label,
            "core:freq_lower_edge": low_hz,
            "core:freq_upper_edge": high_hz,
        }
        self._pending.append((start, start + count, _encode({**_given(fields), **(extra or {})})))
        self._flush_if_due()

    def close(self) -> None:
        """Store the last annotations, and drop the blank room."""
        with self._writing():
            self._data.close()
            self._rewrite(self._take_ready(), keep_room=False)

    def _take_ready(self) -> list[tuple[int, bytes]]:
        ready = [(start, text) for start, stop, text in self._pending if stop <= self.samples]
        self._pending = [entry for entry in self._pending if entry[1] > self.samples]
        return sorted(ready, key=lambda entry: entry[0])

    def _flush_if_due(self) -> None:
        if time.monotonic() - self._flushed_at < _FLUSH_S:
            return
        ready = self._take_ready()
        with self._writing():
            with self.meta_path.open("r+b", buffering=0) as meta:
                left = list(itertools.dropwhile(lambda entry: self._fill_room(meta.fileno(), *entry), ready))
            if left:
                self._rewrite(left, keep_room=True)
        self._flushed_at = time.monotonic()

    def _fill_room(self, descriptor: int, start: int, text: bytes) -> bool:
        """Store one annotation with one write inside one page, if it fits and keeps the order."""
        line, position = _line(text, self._stored), self._position
        if position % _PAGE_BYTES + len(line) > _PAGE_BYTES:
            position += -position % _PAGE_BYTES
        if start < self._last_start or len(line) > min(_PAGE_BYTES, self._room_end - position):
            return False
        os.pwrite(descriptor, line, position)
        self._stored, self._last_start, self._position = self._stored + 1, start, position + len(line)
        return True

    def _rewrite(self, new: list[tuple[int, bytes]], keep_room: bool) -> None:
        """Merge annotations into a new file, which then takes the old one's place. The room doubles."""
        draft = self.meta_path.with_name(f".{self.meta_path.name}.new")
        stored, last_start = 0, 0
        with draft.open("wb") as meta:
            meta.write(self._head)
            for start, text in heapq.merge(self._read_stored(), new, key=lambda entry: entry[0]):
                meta.write(_line(text, stored))
                stored, last_start = stored + 1, start
            position = meta.tell()
            room_pages = max(position, _LEAST_ROOM_BYTES) // _PAGE_BYTES if keep_room else 0
            meta.writelines(itertools.repeat(b" " * _PAGE_BYTES, room_pages))
            meta.write(_TAIL)
        draft.replace(self.meta_path)
        self._stored, self._last_start = stored, last_start
        self._position, self._room_end = position, position + room_pages * _PAGE_BYTES

    def _read_stored(self) -> Iterator[tuple[int, bytes]]:
        if self._stored:
            with self.meta_path.open("rb") as meta:
                for line in itertools.islice(meta, 1, 1 + self._stored):
                    text = line.strip(b" ,\n")
                    yield msgspec.json.decode(text, type=Annotation).sample_start, text

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"Cannot write the recording {self.data_path}: {error.strerror}.") from error


def _line(text: bytes, index: int) -> bytes:
    return (b"," if index else b"") + text + b"\n"


def _given(fields: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}


def _encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
