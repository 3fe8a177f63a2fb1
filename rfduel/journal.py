"""The journal: an append-only file of slots, which survives whatever ends the run.

One line of JSON describes the fields; after it, each slot is one fixed-size little-endian record.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from rfduel.agents.game import SlotRecord
from rfduel.core.errors import InputError

_Fields = list[tuple[str, str, list[int]]]
_SLOT = struct.Struct("<q")
_MAX_HEADER_BYTES = 2**16
_CHUNK_BYTES = 2**23


class JournalWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)  # one write for each slot: nothing waits in a buffer
        self._described = False

    def append(self, slot: int, record: SlotRecord) -> None:
        """Store the slot of a single run."""
        arrays = msgspec.structs.astuple(record)
        data = b"".join((_SLOT.pack(slot), *arrays))
        if not self._described:
            names = record.__struct_fields__
            fields = [
                (name, array.dtype.str, array.shape[1:]) for name, array in zip(names, arrays, strict=True)
            ]
            data = msgspec.json.encode([("slot", "<i8", ()), *fields]) + b"\n" + data
            self._described = True
        written = self._file.write(data)
        while written < len(data):  # the disk is full, and the next write will say so
            written += self._file.write(data[written:])

    def close(self) -> None:
        self._file.close()


def count_journal(path: Path) -> int:
    """The number of whole slots."""
    dtype, start = read_header(path)
    return 0 if dtype is None else (path.stat().st_size - start) // dtype.itemsize


def read_journal(path: Path) -> Iterator[np.ndarray]:
    """The whole slots, as structured arrays of a few megabytes each."""
    dtype, start = read_header(path)
    if dtype is None:
        return
    slots, step = count_journal(path), max(_CHUNK_BYTES // dtype.itemsize, 1)
    for first in range(0, slots, step):
        yield np.fromfile(path, dtype, min(step, slots - first), offset=start + first * dtype.itemsize)


def read_header(path: Path) -> tuple[np.dtype | None, int]:
    """The records' type, or None before the first slot, and the offset at which they start."""
    with path.open("rb") as file:
        line = file.readline(_MAX_HEADER_BYTES)
    if not line.endswith(b"\n"):
        return None, 0
    try:
        fields = msgspec.json.decode(line, type=_Fields)
        return np.dtype([(name, kind, tuple(shape)) for name, kind, shape in fields]), len(line)
    except (msgspec.DecodeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a journal of slots ({error})") from None
