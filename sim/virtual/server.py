"""The ether process: one thread for each connection, all under the clock's lock."""

import gc
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rfduel.core.errors import InputError
from rfduel.radio.soapy.binding import LOG_ERROR, RX, STREAM_ERROR, TX
from rfduel.radio.soapy.profiles import join_args, split_args
from rfduel.sim.ether_channel import add_noise, add_path, digitise, unbalance
from rfduel.sim.virtual import wire
from rfduel.sim.virtual.bench import Bench
from rfduel.sim.virtual.driver import Driver
from rfduel.sim.virtual.ether import ServerSettings
from rfduel.sim.virtual.settings import LoggedError
from rfduel.sim.virtual.wire import DriverError, Message

_CONTROLS = {
    "now_s",
    "advance",
    "set_gain",
    "radiated",
    "transmitting",
    "unplug",
    "drop_samples",
    "fail_tune",
}
_SOCKET_BUFFER = 1 << 22


class Connection:
    """A radio has three for its streams, and one for settings, whose end means that its program died."""

    def __init__(self, bench: Bench, line: socket.socket) -> None:
        self._bench, self._line = bench, line
        self._driver: Driver | None = None
        self._owner = False

    def serve(self) -> None:
        clock = self._bench.clock
        try:
            with self._line, suppress(EOFError, OSError):
                while True:
                    request = wire.receive(self._line)
                    with clock.changed:
                        clock.tick()
                        reply = self._answer(request)
                        self._bench.tidy()
                        clock.wake()
                    wire.send(self._line, reply)
        finally:
            if self._driver and self._owner:
                with clock.changed:
                    self._bench.release(self._driver, closed=False)

    def _answer(self, request: Message) -> Message:
        try:
            if request.code == wire.CALL:
                name, *words = bytes(request.payload).decode().split("\0")[:-1]
                return Message(0, payload=_words(self._call(name, words)))
            if request.code == wire.CONTROL:
                name, *arguments = msgspec.json.decode(request.payload)
                if name not in _CONTROLS:
                    raise DriverError(f'unknown control "{name}"')
                return Message(0, payload=msgspec.json.encode(getattr(self._bench, name)(*arguments)))
            return self._stream(request)
        except LoggedError as error:
            return Message(LOG_ERROR, payload=_words(str(error)))
        except (DriverError, InputError, ValueError, OverflowError) as error:
            if request.code in (wire.CALL, wire.CONTROL):
                return Message(wire.THROW, payload=_words(str(error)))
            print(f"ether: {error}", file=sys.stderr)
            return Message(STREAM_ERROR)

    def _stream(self, request: Message) -> Message:
        driver = self._opened()
        if not driver.hardware.plugged:
            return driver.unplugged(RX if request.code == wire.READ else TX)
        if request.code == wire.READ:
            return driver.read(request)
        if request.code == wire.WRITE:
            return driver.write(request)
        return driver.status(request.samples, request.timeout_us * 1e-6)

    def _call(self, name: str, words: list[str]) -> object:
        if name == "find":
            return [join_args(radio) for radio in self._bench.find(split_args(words[0]))]
        if name == "open":
            self._driver, self._owner = self._bench.open(split_args(words[0]), int(words[1])), True
            return self._driver.hardware.name
        if name == "attach":
            self._driver = self._bench.drivers.get(words[0])
            return None
        driver = self._opened()
        if name == "close":
            self._bench.release(driver, closed=True)
            return None
        if not driver.hardware.plugged:
            raise DriverError("no such device (it may have been disconnected)")
        method = getattr(driver, name)
        return method(*(kind(word) for kind, word in zip(_parameter_types(name), words, strict=True)))

    def _opened(self) -> Driver:
        if not self._driver:
            raise DriverError("no radio is open")
        return self._driver


@cache
def _parameter_types(name: str) -> list[Callable[[str], Any]]:
    return [kind for key, kind in getattr(Driver, name).__annotations__.items() if key != "return"]


def _words(result: object) -> bytes:
    values = result if isinstance(result, list | tuple) else () if result is None else (result,)
    return "".join(f"{int(value) if isinstance(value, bool) else value}\0" for value in values).encode()


def _compile_kernels() -> None:
    """Now, and not inside a read with a timeout."""
    samples = np.zeros(4, np.complex64)
    add_path(samples, 0, samples.copy())
    add_noise(samples, 0, np.uint64(0), 1.0)
    unbalance(samples, 0j, 0j)
    digitise(samples, 8)


def _accept(bench: Bench, listener: socket.socket) -> None:
    while True:
        line, _ = listener.accept()
        line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        threading.Thread(target=Connection(bench, line).serve, daemon=True).start()


def main() -> None:
    """Serve until standard input closes, which it does when the parent exits in any way."""
    path, settings = Path(sys.argv[1]), msgspec.json.decode(sys.argv[2], type=ServerSettings)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        listener.listen(128)
        _compile_kernels()
        gc.freeze()
        threading.Thread(target=_accept, args=(Bench(settings), listener), daemon=True).start()
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), b"\n")
            sys.stdin.buffer.read()
    finally:
        shutil.rmtree(path.parent, ignore_errors=True)
    os._exit(0)  # nothing else needs saving, and numba is slow to unload


if __name__ == "__main__":
    main()
