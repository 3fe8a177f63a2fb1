"""A `Port` on a radio in a supervised flowgraph."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError, RunError
from rfduel.flowgraphs.graphs import TRANSCEIVER
from rfduel.flowgraphs.radio import FlowgraphRadio
from rfduel.flowgraphs.receiver import Receiver
from rfduel.flowgraphs.transmitter import Transmitter
from rfduel.radio.permit import Permit
from rfduel.radio.port import PortTraits
from rfduel.radio.soapy.binding import RX, TX
from rfduel.radio.soapy.tuning import RadioSettings


class FlowgraphPort:
    """Opens a radio in our transceiver, or in `flowgraph`, an edited copy of it.

    The transmitter is built only against a permit that covers the tuning. Each half is started by its first
    use. A half-duplex radio stops receiving for a write, and starts afresh for the next read.
    """

    rx_blocks = False

    def __init__(
        self, settings: RadioSettings, permit: Permit | None = None, flowgraph: Path | None = None
    ) -> None:
        radio = self._radio = FlowgraphRadio(flowgraph or TRANSCEIVER, TRANSCEIVER, settings, permit)
        self._direction: int | None = None
        with ExitStack() as opened:
            opened.callback(radio.close)
            self._receiver = Receiver(radio)
            self._transmitter = Transmitter(radio) if permit else None
            opened.callback(self._end_burst)
            self._opened = opened.pop_all()
        self.traits = PortTraits(
            name=settings.device,
            sample_rate=settings.sample_rate,
            center_hz=settings.center_hz,
            tx_gain_db=radio.gains_db.get(TX),
            half_duplex=radio.half_duplex,
            rx_block=1,
            rx_queue=self._receiver.queue,
            rx_empties=True,
            rx_startup=radio.profile.rx_startup,
            tx_block=radio.profile.tx_block,
            tx_flush=radio.profile.tx_queue,
            tx_preroll=radio.profile.tx_preroll,
        )

    @property
    def pid(self) -> int:
        """The flowgraph's process."""
        return self._radio.process.pid

    @property
    def underflows(self) -> int:
        """Those that a write returns, or that a clock shows: gr-soapy never asks for a stream's status."""
        return self._radio.process.marks["sU"] + (self._transmitter.underflows if self._transmitter else 0)

    @property
    def tx_queue(self) -> int:
        return self._transmitter.queue if self._transmitter else 0

    @property
    def rx_latency(self) -> int:
        with self._naming_failures():
            return self._receiver.backlog()

    def read(self, out: Samples, wait: bool) -> int:
        with self._naming_failures():
            if not self._receiver.running:
                self._turn(RX)
                self._receiver.start()
            return self._receiver.read(out, wait)

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        if not self._transmitter:
            raise InputError(f"The radio {self.traits.name} was opened without a permit to transmit.")
        with self._naming_failures():
            self._turn(TX)
            return self._transmitter.write(samples, last, wait)

    def drain(self) -> None:
        if self._transmitter:
            with self._naming_failures():
                self._transmitter.drain()

    def close(self) -> None:
        self._opened.close()

    def _turn(self, direction: int) -> None:
        """A read would switch a half-duplex radio back, and both directions share one amplifier."""
        if self.traits.half_duplex and direction != self._direction:
            if self._receiver.running:
                self._receiver.stop()
            self._radio.device.setGain(direction, 0, self._radio.gains_db[direction])
            self._direction = direction

    def _end_burst(self) -> None:
        if self._transmitter:
            with suppress(RunError):
                self._transmitter.abort()

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise self._radio.process.error(f"failed: {error}") from error
