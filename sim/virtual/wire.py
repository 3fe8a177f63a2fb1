"""Messages between module.cpp and the ether: a header, then `size` bytes, each way.

A CALL carries words that each end in a zero byte. Its reply's code is 0, negative to make the module
throw, or a SoapySDR log level to make it log. READ, WRITE and STATUS carry a stream call's arguments,
and their reply's code is what that call returns. CONTROL is for `Ether`, and carries JSON.
"""

import socket
import struct
from typing import NamedTuple

CALL, READ, WRITE, STATUS, CONTROL = range(5)
THROW = -1
SOCKET_VARIABLE = "RFDUEL_ETHER"

_HEADER = struct.Struct("=iiqqqq")
_LARGEST_PAYLOAD = 1 << 28


class Message(NamedTuple):
    code: int
    flags: int = 0
    time_ns: int = 0
    samples: int = 0
    timeout_us: int = 0
    payload: bytes | memoryview = b""


class DriverError(Exception):
    """What a real driver would throw."""


def send(line: socket.socket, message: Message) -> None:
    payload = message.payload
    header = _HEADER.pack(*message[:-1], len(payload))
    sent = line.sendmsg((header, payload))
    if sent < len(header) + len(payload):
        line.sendall((header + payload)[sent:])


def receive(line: socket.socket) -> Message:
    """Raises `EOFError` when the peer has gone."""
    code, flags, time_ns, samples, timeout_us, size = _HEADER.unpack(_exactly(line, _HEADER.size))
    if not 0 <= size <= _LARGEST_PAYLOAD:
        raise EOFError
    return Message(code, flags, time_ns, samples, timeout_us, _exactly(line, size) if size else b"")


def _exactly(line: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = line.recv(size - len(data), socket.MSG_WAITALL)
        if not more:
            raise EOFError
        data += more
    return data
