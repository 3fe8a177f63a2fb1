"""The seam under the signal chain: samples in and out of one node's radio.

Samples are complex baseband around one fixed tuning, with full scale at 1. Nothing here needs a
timestamp: the conductor's phases order the calls, and each call returns only once its effect on the
air is certain. Arrays that cross the seam are not changed afterwards by either side.

A simulated device has no air to share between processes, so its transmit calls return an `Emission`,
which the conductor carries to the receivers as `air`. A real radio returns `()` and ignores `air`.
"""

from collections.abc import Sequence
from typing import Protocol

from rfduel.core.arrays import Emission, Samples


class Device(Protocol):
    """One node's radio. `slot` labels the call in logs and leases, and keys a simulation's noise."""

    @property
    def sample_rate(self) -> float:
        """Samples a second, in both directions."""

    def send(self, slot: int, burst: Samples) -> Emission:
        """Transmit `burst` once, and return when its last sample has left."""

    def hold(self, slot: int, loop: Samples) -> Emission:
        """Repeat `loop` without a gap until `release`, and return when it is on the air."""

    def release(self) -> None:
        """Stop a held loop, and return when the air is clear of it. Does nothing if none is held."""

    def sense(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        """Exactly `count` samples, all taken after this call began. None if any were missing."""

    def listen(self, slot: int) -> None:
        """Open a window for `collect`, dropping any earlier one."""

    def collect(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        """Close the window: at least `count` samples that hold all that was sent since `listen`.

        The window may begin before `listen` and end after this call, so a burst lies at an unknown delay
        in it. None if any samples were missing.
        """

    def close(self) -> None:
        """Fall silent and free the radio. Safe to call twice."""
