"""gr-zeromq's messages with tags: a header in host order, tags as big-endian PMTs, then the samples."""

import struct
from typing import Any, NamedTuple

import numpy as np

from rfduel.core.arrays import Samples

_HEADER = struct.Struct("=HBQQ")  # magic, version, offset in the stream, number of tags
_MAGIC = (0x5FF0, 1)
_OFFSET = struct.Struct("=Q")
_FALSE, _SYMBOL, _INT64 = 0x01, 0x02, 0x0D
_SCALARS = {0x00: "", _FALSE: "", 0x03: "i", 0x04: "d", 0x05: "dd", 0x06: "", 0x0B: "Q", _INT64: "q"}
_PAIRS = (0x07, 0x09)
_SEQUENCES = (0x08, 0x0C)


class Tag(NamedTuple):
    offset: int
    """Counted from the start of the stream."""
    key: str
    value: Any


class Frame(NamedTuple):
    offset: int
    tags: list[Tag]
    samples: Samples


def encode(frame: Frame) -> bytes:
    """Tags must have whole numbers as their values.

    >>> decode(encode(Frame(7, [Tag(8, "length", 3)], np.ones(2, np.complex64))))[:2]
    (7, [Tag(offset=8, key='length', value=3)])
    """
    tags = [
        _OFFSET.pack(offset)
        + struct.pack(f">BH{len(key)}sBqB", _SYMBOL, len(key), key.encode(), _INT64, value, _FALSE)
        for offset, key, value in frame.tags
    ]
    return b"".join((_HEADER.pack(*_MAGIC, frame.offset, len(tags)), *tags, frame.samples.data))


def decode(message: bytes) -> Frame:
    """Raises `ValueError`, with what the sender did wrong."""
    if len(message) < _HEADER.size or _HEADER.unpack_from(message)[:2] != _MAGIC:
        raise ValueError("samples without tags. Set Pass Tags to Yes in its ZMQ sink")
    offset, count = _HEADER.unpack_from(message)[2:]
    position, tags = _HEADER.size, []
    try:
        for _ in range(count):
            (at,) = _OFFSET.unpack_from(message, position)
            (key, value, _), position = _values(message, position + _OFFSET.size, 3)
            tags.append(Tag(at, key, value))
    except (struct.error, LookupError, RecursionError):
        raise ValueError("a tag that is cut short, or holds a vector of samples") from None
    if (len(message) - position) % 8:
        raise ValueError("items that are not complex samples")
    return Frame(offset, tags, np.frombuffer(message, np.complex64, offset=position))


def _values(message: bytes, position: int, count: int) -> tuple[list[Any], int]:
    values: list[Any] = []
    for _ in range(count):
        kind, position = message[position], position + 1
        value: Any
        if kind == _SYMBOL:
            end = position + 2 + struct.unpack_from(">H", message, position)[0]
            value, position = message[position + 2 : end].decode(errors="replace"), end
        elif kind in _PAIRS:
            value, position = _values(message, position, 2)
        elif kind in _SEQUENCES:
            value, position = _values(message, position + 4, struct.unpack_from(">I", message, position)[0])
        else:
            layout = ">" + _SCALARS[kind]
            value = next(iter(struct.unpack_from(layout, message, position)), None)
            position += struct.calcsize(layout)
        values.append(value)
    return values, position
