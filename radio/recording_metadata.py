"""The parts of SigMF metadata that reading needs. Other keys, and so unknown extensions, are ignored."""

import re
from typing import Annotated

import msgspec
import numpy as np

from rfduel.core.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=0)]


class _Core(msgspec.Struct, rename=lambda name: f"core:{name}", gc=False):
    pass


class Global(_Core):
    datatype: str
    sample_rate: float | None = None
    num_channels: Annotated[int, msgspec.Meta(ge=1)] = 1
    offset: Count = 0
    dataset: str | None = None
    trailing_bytes: Count = 0
    sha512: str | None = None


class Capture(_Core):
    sample_start: Count | None = None
    length: Count = 0  # SDRangel writes this in place of the start
    header_bytes: Count = 0
    frequency: float | None = None


class Annotation(_Core):
    sample_start: Count = 0
    sample_count: Count = 0


class Metadata(msgspec.Struct):
    header: Global = msgspec.field(name="global")
    captures: list[Capture] = []
    annotations: list[Annotation] = []


def parse_metadata(text: bytes, name: str) -> Metadata:
    """Decode the JSON of the file called `name`."""
    try:
        return msgspec.json.decode(text.decode("utf-8-sig", "replace"), type=Metadata, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is not SigMF metadata: {error}.") from None


def part_type(datatype: str, name: str) -> np.dtype:
    """The type of the I and Q parts of a SigMF data type.

    >>> part_type("ci16_be", "capture").str
    '>i2'
    """
    match = re.fullmatch(r"([rc])(f32|f64|[iu](?:8|16|32))(_le|_be)?", datatype.strip().lower())
    if not match:
        raise InputError(f"{name} has the data type {datatype!r}, which SigMF does not define.")
    domain, part, order = match.groups()
    if domain == "r":
        raise InputError(f"{name} holds real-valued samples ({datatype}), not complex IQ samples.")
    return np.dtype(f"{'>' if order == '_be' else '<'}{part[0]}{int(part[1:]) // 8}")
