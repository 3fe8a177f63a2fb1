"""The policy seam of the hopping game."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from rfduel.agents.agent import Policy
from rfduel.agents.hopping.settings import JammerSettings, SensorSettings
from rfduel.core.arrays import Bools, Floats, Ints, Keys

# The outcome of a slot, as the sensor can know it.
ACKNOWLEDGED = 0
"""The packet arrived, and its reward came back."""
BUSY = 1
"""The channel seemed busy, so nothing was sent."""
UNANSWERED = 2
"""Sent, but no feedback: the packet or the feedback was lost."""
UNKNOWN = 3
"""Samples were missing. There is nothing to learn."""


class SensorBrief(NamedTuple):
    """All that a sensor's policy is told before the game."""

    keys: Keys
    channels: int
    settings: SensorSettings
    true_period: int
    """For the policies that, as in the paper, know the jammer's period."""
    reward_scale: float = 1.0
    """The largest size of a channel's mean, for the textbook learners, which need rewards near [0, 1]."""

    @property
    def period(self) -> int:
        return self.settings.period or self.true_period


class JammerBrief(NamedTuple):
    """All that a jammer's policy is told before the game."""

    keys: Keys
    channels: int
    settings: JammerSettings


class SensorPolicy(Policy, ABC):
    @abstractmethod
    def choose(self, slot: int) -> Ints:
        """The channel to sense in each run."""

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        """Take in the slot just played. `reward` is 0 unless the outcome is ACKNOWLEDGED."""


class JammerPolicy(Policy, ABC):
    listens = False
    """Whether it senses the sensor, and so gets `learn` calls."""

    @abstractmethod
    def choose(self, slot: int) -> Bools:
        """(runs, channels): where to interfere."""

    def learn(self, slot: int, heard_channel: Ints) -> None:
        """Take in where the sensor was heard, or NO_CHANNEL."""
