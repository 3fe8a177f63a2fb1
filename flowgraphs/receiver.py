"""Samples out of a flowgraph's receiving half, with every gap marked."""

import time
from collections import deque

import zmq

from rfduel.core.arrays import Samples
from rfduel.flowgraphs import frames
from rfduel.flowgraphs.backlog import FrameClock, RadioClock
from rfduel.flowgraphs.process import STALL_S
from rfduel.flowgraphs.radio import FlowgraphRadio
from rfduel.radio.host_clock import ARRIVAL_JITTER_S
from rfduel.radio.port import LOST

_HIGH_WATER = 8  # messages, as in the graph. Past it PUSH waits, so that a loss is the driver's to report
_BLOCKS_ON_THE_WAY = 2 * _HIGH_WATER + 6
_SAMPLES_IN_BUFFERS = 1 << 16
_WAIT_MS = 100
_AUDIT_INTERVAL_S = 1.0
_UNREPORTED_LOSS = ("pluto", "lime")  # a Lime's shows only in stamps that gr-soapy throws away


class Inlet:
    """Starts the receiving half, and takes its frames. `heard_at` is when the last one came."""

    def __init__(self, radio: FlowgraphRadio) -> None:
        self._radio, self._process = radio, radio.process
        self._socket = radio.socket(zmq.PULL)
        self._socket.rcvhwm = _HIGH_WATER
        self._socket.connect(self._process.endpoint("rx"))

    def start(self) -> None:
        self._process.host.start_receiver(self._radio.rx_block)
        self.heard_at = time.monotonic()

    def next(self, wait: bool) -> frames.Frame | None:
        asked_at = time.monotonic()
        if not self._socket.poll(_WAIT_MS * wait):
            self._process.check()
            if asked_at - self.heard_at > STALL_S:
                raise self._process.error(f"has hung: it has delivered no samples for {STALL_S:g} s")
            return None
        self.heard_at = time.monotonic()
        try:
            return frames.decode(self._socket.recv())
        except ValueError as error:
            raise self._process.error(f"sent {error}") from None


class Receiver:
    """`queue` is the most samples that can lie between the antenna and `read`."""

    def __init__(self, radio: FlowgraphRadio) -> None:
        self.running = False
        self._radio, self._process, self._inlet = radio, radio.process, Inlet(radio)
        self._rate = radio.settings.sample_rate
        self._in_graph = _BLOCKS_ON_THE_WAY * radio.rx_block + _SAMPLES_IN_BUFFERS
        self.queue = radio.rx_queue + self._in_graph
        self._pieces: deque[Samples | None] = deque()  # None is a gap

    def start(self) -> None:
        self._clock: RadioClock | FrameClock
        radio, host = self._radio, self._process.host
        self._margin = radio.profile.rx_latency_s * self._rate
        silent = radio.profile.name in _UNREPORTED_LOSS
        if radio.profile.rx_loss == "stamps" and not silent:
            self._clock = RadioClock(self._rate, radio.device.getHardwareTime)
        else:
            self._clock = FrameClock(self._rate, radio.rx_queue)
            self._margin += ARRIVAL_JITTER_S * self._rate
        self._inlet.start()
        self._safe_absence_s = (radio.rx_queue - radio.rx_block) / self._rate
        self._attendance = host.attendance(radio.rx_block, self._safe_absence_s) if silent else None
        self._doubted = range(0)
        self.running = True
        self._position = 0
        self._audited_at = time.monotonic()

    def stop(self) -> None:
        """Stop the radio's stream, and drop what is still on its way."""
        sent = self._process.host.stop_receiver()
        while self._position < sent:
            self._receive(wait=True)
        self._pieces.clear()
        self.running = False

    def read(self, out: Samples, wait: bool) -> int:
        """As `Port.read`. It stops short at a gap."""
        filled = 0
        while filled < len(out):
            if not self._pieces:
                self._receive(wait and not filled)
            if not self._pieces or (filled and self._pieces[0] is None):
                break
            piece = self._pieces.popleft()
            if piece is None:
                return LOST
            count = min(len(piece), len(out) - filled)
            out[filled : filled + count] = piece[:count]
            filled += count
            if count < len(piece):
                self._pieces.appendleft(piece[count:])
        return filled

    def backlog(self) -> int:
        """The most samples that have been taken by now, but not read."""
        unread = sum(len(piece) for piece in self._pieces if piece is not None)
        return unread + round(min(max(self._clock.taken() - self._position, 0), self.queue) + self._margin)

    def _receive(self, wait: bool) -> None:
        heard_before = self._inlet.heard_at
        frame = self._inlet.next(wait)
        if frame is None:
            return
        if self._inlet.heard_at - self._audited_at > _AUDIT_INTERVAL_S:
            self._audit()
        if self._inlet.heard_at - heard_before > self._safe_absence_s:
            self._doubt_absences()
        if frame.offset != self._position:
            self._pieces.append(None)
        if frame.offset not in self._doubted:
            self._add(frame)
        elif frame.offset + len(frame.samples) not in self._doubted:
            self._pieces.append(None)
        self._clock.arrived(frame)
        self._position = frame.offset + len(frame.samples)

    def _add(self, frame: frames.Frame) -> None:
        """gr-soapy tags the first sample, and the first after each overflow."""
        marks = [tag.offset - frame.offset for tag in frame.tags if tag.key == "rx_rate"]
        if frame.offset == 0 and not marks:
            raise self._process.error("drops the radio's tags, which are all that tells of lost samples")
        start = 0
        for mark in marks[frame.offset == 0 :]:
            self._pieces.extend((frame.samples[start:mark], None) if mark > start else (None,))
            start = mark
        self._pieces.append(frame.samples[start:])

    def _doubt_absences(self) -> None:
        """A driver that never tells of an overflow may have lost samples anywhere in its queue."""
        if self._attendance and (absence := self._attendance.absence()):
            start = self._doubted.start if self._position < self._doubted.stop else absence[0]
            self._doubted = range(start, absence[1] + self._radio.rx_queue + self._radio.rx_block)

    def _audit(self) -> None:
        entered, left = self._process.host.received()
        self._audited_at = time.monotonic()
        if abs(entered - left) > self._in_graph:
            raise self._process.error(f"drops or adds samples: {entered} went in, and {left} came out")
