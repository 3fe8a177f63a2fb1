"""The policy seam of the secrecy game, for Alice and the eavesdroppers alike."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from rfduel.agents.agent import Policy
from rfduel.agents.secrecy.settings import LearningSettings
from rfduel.core.arrays import Floats, Ints, Keys

LISTEN, JAM = range(2)
"""An eavesdropper's actions. Alice's are indices into her powers."""


class SecrecyBrief(NamedTuple):
    """All that a policy is told before the game."""

    keys: Keys
    actions: int
    powers: list[float]
    eavesdroppers: int
    eavesdropper: int | None
    """Which eavesdropper this is, or None for Alice."""
    learning: LearningSettings


class SecrecyPolicy(Policy, ABC):
    @abstractmethod
    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        """Each run's action. Alice moves first, so what she has sensed is always UNKNOWN_LEVEL."""

    def learn(self, slot: int, action: Ints, utility: Floats) -> None:
        """Take in the own utility of the slot just played. It is NaN where there is nothing to learn."""
