"""What each role of the secrecy game may do to the air. Every array has a runs axis."""

from abc import ABC, abstractmethod

from rfduel.agents.agent import FrontEnd
from rfduel.core.arrays import Bools, Emission, Floats, Ints

UNKNOWN_LEVEL = -1


class AliceFrontEnd(FrontEnd, ABC):
    @abstractmethod
    def pilot(self, slot: int, level: Ints) -> Emission:
        """Let the eavesdroppers sense the power, an index into the scenario's powers."""

    @abstractmethod
    def send(self, slot: int, level: Ints) -> Emission:
        """Send this slot's burst."""


class BobFrontEnd(FrontEnd, ABC):
    @abstractmethod
    def measure(self, slot: int, burst: Emission, jamming: list[Emission]) -> Floats:
        """log2(1 + SINR) of Alice's burst, or NaN where samples were missing.

        `jamming` has one emission for each eavesdropper. An eavesdropper that is jamming may return anything.
        """


class EavesdropperFrontEnd(BobFrontEnd):
    @abstractmethod
    def sense(self, slot: int, pilot: Emission) -> Ints:
        """Alice's power level, or UNKNOWN_LEVEL where samples were missing."""

    @abstractmethod
    def jam(self, slot: int, jamming: Bools) -> Emission:
        """Hold interference until `release`, in the runs that are `jamming`."""
