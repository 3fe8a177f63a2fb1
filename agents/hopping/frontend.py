"""What each role of the hopping game may do to the air. Every array has a runs axis."""

from abc import ABC, abstractmethod

import msgspec

from rfduel.agents.agent import FrontEnd
from rfduel.core.arrays import Bools, Emission, Floats, Ints

NO_CHANNEL = -1


class Reception(msgspec.Struct):
    delivered: Bools
    unknown: Bools
    """Samples were missing, so a packet may have been sent unseen."""
    reward: Floats
    """The throughput measured, in the scenario's units. Meaningful where delivered."""
    estimate: Floats
    """(runs, states): what the packet carried. Meaningful where delivered."""


class SensorFrontEnd(FrontEnd, ABC):
    @abstractmethod
    def sense(self, slot: int, channel: Ints, interference: Emission) -> tuple[Bools, Bools]:
        """Whether the channel is busy, and whether that is unknown because samples were missing."""

    @abstractmethod
    def send(self, slot: int, channel: Ints, sending: Bools, estimate: Floats) -> Emission:
        """Send the estimate, in the runs that are `sending`."""


class EstimatorFrontEnd(FrontEnd, ABC):
    @abstractmethod
    def receive(self, slot: int, packet: Emission, interference: Emission) -> Reception:
        """Look for this slot's packet on every channel."""


class JammerFrontEnd(FrontEnd, ABC):
    @abstractmethod
    def jam(self, slot: int, jammed: Bools) -> Emission:
        """Hold interference on the `jammed` (runs, channels) until `release`."""

    @abstractmethod
    def locate(self, slot: int, packet: Emission) -> Ints:
        """The channel on which the sensor was heard in this slot, or NO_CHANNEL."""
