"""Holds one radio and the flowgraph on it. Runs under GNU Radio's Python.

    python child_host.py COMPILED_FOLDER SOCKET_FOLDER CONTROL_FD

A request is a line of JSON, [object, method, arguments], and its reply is [error, result]. Object 0 is the
`Host`; a result that JSON cannot carry becomes a further object. When standard input closes or a signal
comes, the radio is shut down and the process exits, whatever the main thread is doing.
"""

import importlib
import json
import os
import select
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import SoapySDR

_SHUTDOWN_LIMIT_S = 2


class Attendance:
    """Notes where the radio went unread for `limit_s`: this process was held up, or the graph was full."""

    def __init__(self, counts: Callable[[], tuple[int, int]], full: int, limit_s: float) -> None:
        self._counts, self._full, self._limit_s = counts, full, limit_s
        self._read_at, self._position = time.monotonic(), 0
        self._doubt: tuple[int, int] | None = None
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def absence(self) -> tuple[int, int] | None:
        """Two positions in the stream, between which lies every absence since the last call."""
        self._look()
        with self._lock:
            doubt, self._doubt = self._doubt, None
        return doubt

    def _watch(self) -> None:
        with suppress(KeyError):  # the graph has been shut down
            while True:
                time.sleep(self._limit_s / 8)
                self._look()

    def _look(self) -> None:
        with self._lock:
            (entered, left), now = self._counts(), time.monotonic()
            if now - self._read_at > self._limit_s:
                self._doubt = (self._doubt[0] if self._doubt else self._position, entered)
            if entered != self._position or entered - left < self._full:
                self._read_at, self._position = now, entered


class Host:
    def __init__(self) -> None:
        self._device: Any = None
        self._halves: dict[str, Any] = {}
        self._starting = threading.Lock()
        self._application: Any = None
        self.leaving = False

    def open(self, arguments: str) -> Any:
        """SoapySDR hands gr-soapy's blocks this same device."""
        self._device = SoapySDR.Device(arguments)
        return self._device

    def build(self, half: str, parameters: dict[str, Any]) -> None:
        module = importlib.import_module(half)
        if hasattr(module, "Qt"):
            self._application = module.Qt.QApplication(["rfduel"])
        self._halves[half] = getattr(module, half)(**parameters)

    def start_receiver(self, block: int) -> None:
        """Some drivers wait until a read is full, and one keeps a half-read block, so reads are one block."""
        graph = self._halves["receiver"]
        graph.rx_radio.set_max_output_buffer(0)  # a start leaves a limit behind, which overrides the least
        graph.rx_radio.set_min_output_buffer(4 * block)
        graph.rx_radio.set_min_noutput_items(block)
        graph.rx_radio.set_max_noutput_items(block)
        if hasattr(graph, "rx_stream"):
            graph.rx_stream.set_max_noutput_items(block)
        with self._starting:
            graph.start()

    def stop_receiver(self) -> int:
        """Returns how many items it has sent."""
        graph = self._halves["receiver"]
        graph.stop()
        graph.wait()
        return self.received()[1]

    def received(self) -> tuple[int, int]:
        """The items that have entered the receiver, and those that have left it."""
        graph = self._halves["receiver"]
        return graph.rx_radio.nitems_written(0), graph.rx_stream.nitems_read(0)

    def attendance(self, block: int, limit_s: float) -> Attendance:
        return Attendance(self.received, 3 * block, limit_s)

    def start_transmitter(self, length_tag: str, buffer: int) -> None:
        graph = self._halves["transmitter"]
        graph.tx_radio.set_length_tag_name(length_tag)
        graph.tx_stream.set_min_output_buffer(buffer)
        graph.tx_stream.set_blkd_input_timer_value(0)  # or it sleeps 250 ms whenever it has been idle
        with self._starting:
            graph.start()

    def transmitted(self, timed: bool) -> tuple[int, int | None]:
        """The samples that the driver has taken, and then the radio's time in ns."""
        taken = self._halves["transmitter"].tx_radio.nitems_read(0)
        return taken, self._device.getHardwareTime() if timed else None

    def show(self) -> None:
        """Returns when the user closes the window."""
        self._halves["receiver"].resize(1000, 760)
        self._halves["receiver"].show()
        self._application.exec_()

    def shut_down(self) -> None:
        """Minimum gain; then deactivate and closeStream, which gr-soapy does as it stops; then close."""
        self.leaving = True
        with suppress(RuntimeError):
            if self._device is not None and self._device.getNumChannels(SoapySDR.SOAPY_SDR_TX):
                least_db = self._device.getGainRange(SoapySDR.SOAPY_SDR_TX, 0).minimum()
                self._device.setGain(SoapySDR.SOAPY_SDR_TX, 0, least_db)
        self._starting.acquire()
        for half in sorted(self._halves, reverse=True):
            self._halves[half].stop()
            self._halves[half].wait()
        if self._application is None:  # a window can only be destroyed by its own thread
            self._halves.clear()
        if self._device is not None:
            self._device.close()


def serve(host: Host, control: socket.socket) -> None:
    objects: list[Any] = [host]

    def refer(value: Any) -> dict[str, int]:
        objects.append(value)
        return {"object": len(objects) - 1}

    def resolve(value: dict[str, Any]) -> Any:
        return objects[value["object"]] if "object" in value else value

    for line in control.makefile("rb"):
        target, method, arguments = json.loads(line, object_hook=resolve)
        try:
            reply = [None, getattr(objects[target], method)(*arguments)]
        except Exception as error:
            if host.leaving:  # the request came too late, and our exit will say why
                return
            reply = [str(error) or repr(error), None]
        control.sendall(json.dumps(reply, default=refer).encode() + b"\n")


def leave_when_told(host: Host, signals: int, socket_folder: str) -> None:
    select.select([0, signals], [], [])
    signal.alarm(_SHUTDOWN_LIMIT_S)  # kills a graph that will not stop
    shutil.rmtree(socket_folder, ignore_errors=True)
    host.shut_down()
    os._exit(0)


def main(compiled_folder: str, socket_folder: str, control_fd: str) -> None:
    sys.path.insert(0, compiled_folder)
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    host = Host()
    leaving = threading.Thread(target=leave_when_told, args=(host, signals, socket_folder))
    leaving.start()
    with suppress(OSError, ValueError):  # the parent died in the middle of a request
        serve(host, socket.socket(fileno=int(control_fd)))
    leaving.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
