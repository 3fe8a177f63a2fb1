"""MessagePack with numpy arrays. Nothing on the wire can name a type or run code."""

from typing import Any

import msgspec
import numpy as np

# An agent process holds one run, so an array is a vector or a single row. The extension code says which.
_DTYPES = [np.dtype(name) for name in ("?", "<i8", "<f8", "<c8", "<f4", "u1", "<c16", "<i4", "<u8")]
_CODES = {dtype: 2 * index for index, dtype in enumerate(_DTYPES)}
_LAYOUTS = {code + row: (dtype, dtype.itemsize, row) for dtype, code in _CODES.items() for row in (0, 1)}
_array, _extension = np.ndarray, msgspec.msgpack.Ext


def _encode_array(array: Any) -> msgspec.msgpack.Ext:
    if array.ndim == 1:
        return _extension(_CODES[array.dtype], array.tobytes())
    if array.ndim == 2 and len(array) == 1:
        return _extension(_CODES[array.dtype] + 1, array.tobytes())
    raise TypeError(f"an array of shape {array.shape} does not hold one run")


def _decode_array(code: int, data: memoryview) -> np.ndarray:
    try:
        dtype, item_bytes, is_row = _LAYOUTS[code]
    except KeyError:
        raise msgspec.ValidationError(f"unknown array type {code}") from None
    size = len(data) // item_bytes
    # A writable copy, or numba would compile every kernel again for read-only arrays.
    return _array((1, size) if is_row else size, dtype, bytearray(data))


encode = msgspec.msgpack.Encoder(enc_hook=_encode_array).encode


def decoder(kind: Any) -> "msgspec.msgpack.Decoder[Any]":
    """A decoder that raises `msgspec.DecodeError` for anything but `kind`."""
    return msgspec.msgpack.Decoder(kind, ext_hook=_decode_array)
