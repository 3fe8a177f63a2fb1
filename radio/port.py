"""The raw sample streams of one tuned radio, as SoapySDR or a flowgraph provides them.

A port knows nothing of slots or permits. `StreamDevice` builds a `Device` on it, and is its only caller:
one thread at a time reads, and one thread at a time writes.
"""

from dataclasses import dataclass
from typing import Protocol

from rfduel.core.arrays import Samples

LOST = -1
"""What `Port.read` returns, once, at the place in the stream where samples are missing."""


@dataclass(frozen=True, kw_only=True)
class PortTraits:
    """How a port is set, and bounds on its queues in samples. A bound that is too large only costs time."""

    name: str
    sample_rate: float
    center_hz: float
    tx_gain_db: float | None
    """None if the transmitter is not open."""
    half_duplex: bool = False

    rx_block: int
    """The fewest samples to ask for in one read."""
    rx_queue: int
    """The most samples that can lie ready to be read."""
    rx_empties: bool = False
    """Whether a read that gives less than it was asked for has taken all that was ready."""
    rx_startup: int
    """Samples to discard after the first read: they may be junk from an earlier run."""

    tx_block: int
    """Each burst is padded with zeros to a multiple of this."""
    tx_flush: int
    """Zeros to write after each burst: `tx_queue` to push it out, or 0 if `drain` can tell that it left."""
    tx_preroll: int = 0
    """Zeros to write before a burst of several blocks, so that a late write finds the queue full."""

    stall_s: float = 6.0
    """A stream that does not move for this long has failed."""


class Port(Protocol):
    """Calls with `wait` block for a short time, well under a second, or until they can do something.

    Calls without it return at once. That keeps background threads from driving a virtual radio's clock.
    A failure is a `RunError` that names the radio.
    """

    @property
    def traits(self) -> PortTraits: ...

    @property
    def underflows(self) -> int:
        """How often the transmitter has run dry inside a burst."""

    @property
    def rx_blocks(self) -> bool:
        """Whether even a read without `wait` has proved to block, so that the queue never looks empty."""

    @property
    def rx_latency(self) -> int:
        """The most samples that have been taken by now but are not ready, or if `rx_blocks`, not read."""

    @property
    def tx_queue(self) -> int:
        """The most samples of an unfinished burst that can be accepted, and not yet have left the antenna.

        It may change between bursts.
        """

    def read(self, out: Samples, wait: bool) -> int:
        """Fill the start of `out`, and return the count (0 if none are ready) or `LOST`."""

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        """Queue the start of `samples`, and return the count. With `last`, a full count ends the burst."""

    def drain(self) -> None:
        """Called after each burst's last write. Return when the burst has left."""

    def close(self) -> None:
        """Shut the transmitter down at once, with no drain, and free the radio. Safe to call twice."""
