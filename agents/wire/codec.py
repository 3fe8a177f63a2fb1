"""MessagePack with numpy arrays. Nothing on the wire can name a type or run code."""

from typing import Any

import msgspec
import numpy as np

# An agent process holds one run, so an array is a vector or a single row. The extension code says which.
_DTYPES = [np.dtype(name) for name in ("?", "<i8", "<f8", "<c8", "<f4", "u1", "<c16", "<i4", "<u8")]
_CODES = {dtype: 2 * index for index, dtype in enumerate(_DTYPES)}


def _encode_array(array: Any) -> msgspec.msgpack.Ext:
    if array.ndim == 1:
        return msgspec.msgpack.Ext(_CODES[array.dtype], array.tobytes())
    if array.ndim == 2 and len(array) == 1:
        return msgspec.msgpack.Ext(_CODES[array.dtype] + 1, array.tobytes())
    raise TypeError(f"an array of shape {array.shape} does not hold one run")


def _decode_array(code: int, data: memoryview) -> np.ndarray:
    if not 0 <= code < 2 * len(_DTYPES):
        raise msgspec.ValidationError(f"unknown array type {code}")
    dtype = _DTYPES[code >> 1]
    size = len(data) // dtype.itemsize
    # A writable copy, or numba would compile every kernel again for read-only arrays.
    return np.ndarray((1, size) if code & 1 else size, dtype, bytearray(data))


encode = msgspec.msgpack.Encoder(enc_hook=_encode_array).encode


def decoder(kind: Any) -> "msgspec.msgpack.Decoder[Any]":
    """A decoder that raises `msgspec.DecodeError` for anything but `kind`."""
    return msgspec.msgpack.Decoder(kind, ext_hook=_decode_array)
