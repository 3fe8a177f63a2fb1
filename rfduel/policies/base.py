"""The classes that a user's policy derives from, one for each role."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeGuard

import numpy as np


@dataclass(frozen=True)
class Brief:
    """All that a policy is told before the game."""

    rng: np.random.Generator
    """Seeded by the run's seed and the role. Draw from nothing else, and runs can be repeated."""
    options: dict[str, Any] = field(default_factory=dict)
    """The scenario's `[options]` table."""
    channels: int = 0
    period: int | None = None
    """`sensor.period`, if the scenario gives it."""
    powers: tuple[float, ...] = ()
    eavesdropper: int | None = None
    """Which eavesdropper this is."""


class Feedback(NamedTuple):
    """What the sensor knows of a slot. With neither flag set, it sent and heard nothing back."""

    busy: bool
    acknowledged: bool
    reward: float
    """0 unless acknowledged."""


class UserPolicy(ABC):  # noqa: B024
    """One instance plays one run. A scenario names it by `name`, or else by its class name."""

    name: ClassVar[str] = ""

    def __init__(self, brief: Brief) -> None:
        self.brief = brief


class SensorPolicy(UserPolicy):
    @abstractmethod
    def choose(self, slot: int) -> int:
        """The channel to sense, and to send on if it is idle."""

    def learn(self, slot: int, channel: int, feedback: Feedback) -> None:
        """Called after each slot, unless samples were missing."""


class JammerPolicy(UserPolicy):
    @abstractmethod
    def choose(self, slot: int) -> Iterable[int]:
        """The numbers of the channels to jam."""

    def learn(self, slot: int, heard_channel: int | None) -> None:
        """Override this to listen: where the sensor was heard in this slot, if anywhere."""


class AlicePolicy(UserPolicy):
    @abstractmethod
    def choose(self, slot: int) -> int:
        """An index into `brief.powers`."""

    def learn(self, slot: int, level: int, utility: float) -> None:
        """Called after each slot, unless samples were missing."""


class EavesdropperPolicy(UserPolicy):
    @abstractmethod
    def choose(self, slot: int, sensed_level: int | None) -> bool:
        """Whether to jam, given the index of Alice's power as sensed (None if samples were missing)."""

    def learn(self, slot: int, jammed: bool, utility: float) -> None:
        """Called after each slot, unless samples were missing."""


KEY_OF_BASE: dict[type[UserPolicy], str] = {
    SensorPolicy: "sensor.policy",
    JammerPolicy: "jammer.kind",
    AlicePolicy: "alice.policy",
    EavesdropperPolicy: "eavesdroppers.policy",
}
"""The scenario key that selects a policy of each kind."""


def is_policy_class(value: Any) -> TypeGuard[type[UserPolicy]]:
    return isinstance(value, type) and issubclass(value, tuple(KEY_OF_BASE))
