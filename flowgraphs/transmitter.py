"""Samples into a flowgraph's transmitting half, as bursts, with no more queued than is accounted for."""

import time

import numpy as np
import zmq

from rfduel.core.arrays import Samples
from rfduel.flowgraphs.frames import Frame, Tag, encode
from rfduel.flowgraphs.process import STALL_S
from rfduel.flowgraphs.radio import FlowgraphRadio
from rfduel.radio.transmit_lead import TransmitLead

_LENGTH_TAG = "burst_length"
_UNTIL_FURTHER_NOTICE = 1 << 60
_MOST_IN_GRAPH = 1 << 17
_SHORTEST_LEAD_S = 0.005  # four threads stand between a write and the driver
_SHORTEST_REST_S, _LONGEST_REST_S = 0.0002, 0.004


class Transmitter:
    """gr-soapy's sink has no status and no timed writes. All that it tells is how much it has taken.

    It ends a burst by a length that is tagged at the start. A burst of unknown length is therefore given an
    endless one, and is cut short by one more sample with a length of 0, which the sink discards.
    """

    def __init__(self, radio: FlowgraphRadio) -> None:
        self._process, profile = radio.process, radio.profile
        self._rate = radio.settings.sample_rate
        self._clocked, self._timed = profile.tx_pacing != "queue", profile.tx_pacing == "radio clock"
        self._latency = profile.tx_latency_s * self._rate
        self._lead = TransmitLead(max(profile.tx_lead_s, _SHORTEST_LEAD_S), self._rate)
        self._fixed_queue = profile.tx_queue + min(profile.tx_queue, _MOST_IN_GRAPH)
        self.underflows = 0
        self._socket = radio.socket(zmq.PUSH)
        self._socket.sndtimeo = round(1000 * STALL_S)
        self._socket.bind(self._process.endpoint("tx"))
        self._started = self._in_burst = self._endless = False
        self._sent = self._taken = self._cuts = 0
        self._ends = self._in_driver = 0.0  # when the driver runs dry, and how long until then, in samples
        self._origin: float | None = None  # when sample 0 would have left, had this burst had no gap
        self._moved_at = time.monotonic()

    @property
    def queue(self) -> int:
        """As `Port.tx_queue`. No more than half of it waits in the graph."""
        return self._lead.samples if self._clocked else self._fixed_queue

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        if not self._started:
            self._start()
        if self._in_burst:
            self._follow()
        waiting, window = self._sent - self._taken, min(self.queue // 2, _MOST_IN_GRAPH)
        # The end of a burst is not paced by the clock: the lease has bounded it.
        room = (_MOST_IN_GRAPH if last else window) - waiting
        if self._clocked and not last:
            room = min(room, int(self.queue - waiting - self._in_driver))
        if (missing := min(len(samples), window // 4) - room) > 0:
            if wait:
                self._rest(missing)
            return 0
        count = min(room, len(samples))
        self._send(samples[:count], len(samples) if last else None)
        return count

    def drain(self) -> None:
        while left := self._sent - self._taken + self._in_driver:
            self._rest(self._in_driver or left / 8)
            self._follow()
        self._lead.end_burst(self.underflows)

    def abort(self) -> None:
        """End an open burst with zeros, without waiting."""
        if self._in_burst:
            self._endless, self._socket.sndtimeo = True, 0
            self._send(np.zeros(32, np.complex64), 32)

    def _start(self) -> None:
        # With room to spare, a message reaches the sink in one piece.
        self._process.host.start_transmitter(_LENGTH_TAG, 4 * _MOST_IN_GRAPH)
        self._started = True
        # The sink can wake up in the middle of a burst that never began, and would discard our first.
        self._endless = self._in_burst = True
        self._send(np.empty(0, np.complex64), 0)
        self.drain()

    def _send(self, samples: Samples, rest_of_burst: int | None) -> None:
        tags = []
        if not self._in_burst:
            tags.append(Tag(self._sent, _LENGTH_TAG, rest_of_burst or _UNTIL_FURTHER_NOTICE))
            self._endless, self._origin = rest_of_burst is None, None
        self._in_burst = len(samples) != rest_of_burst
        if self._endless and not self._in_burst:
            tags.append(Tag(self._sent + len(samples), _LENGTH_TAG, 0))
            samples = np.append(samples, np.complex64(0))
            self._cuts += 1
        try:
            self._socket.send(encode(Frame(self._sent, tags, samples)))
        except zmq.Again:
            self._process.check()
            raise self._process.error(f"has not connected to {self._process.endpoint('tx')}") from None
        self._sent += len(samples)
        self._moved_at = time.monotonic()

    def _follow(self) -> None:
        taken, time_ns = self._process.host.transmitted(self._timed)
        before = (self._taken, self._in_driver)
        if taken > self._sent:
            raise self._process.error(f"adds samples: {self._sent} went in, and {taken} came out")
        if self._process.marks["tG"] > self._cuts:
            raise self._process.error("drops the tags that mark bursts, so its sink has discarded samples")
        if self._clocked:
            now = (time_ns * 1e-9 if self._timed else time.monotonic()) * self._rate
            if taken > self._taken:
                self._ends = max(self._ends, now + self._latency) + taken - self._taken
            self._in_driver = max(self._ends - now, 0)
            if self._in_burst and taken > self._taken and self._origin is None:
                self._origin = self._ends - taken
            elif self._in_burst and self._origin is not None and now > self._origin + self._sent:
                self.underflows, self._origin = self.underflows + 1, None
        self._taken = taken
        if (taken, self._in_driver) != before or (taken == self._sent and not self._in_driver):
            self._moved_at = time.monotonic()
        elif time.monotonic() - self._moved_at > STALL_S:
            raise self._process.error(
                f"has hung or drops samples: {self._sent} went in, and only {taken} came out"
            )

    def _rest(self, samples: float) -> None:
        time.sleep(min(max(samples / self._rate, _SHORTEST_REST_S), _LONGEST_REST_S))
