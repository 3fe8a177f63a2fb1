"""What the roles that are played from outside observe, do and earn. Every array has a runs axis."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from rfduel.agents.game import SlotLoop, SlotRecord
from rfduel.agents.hopping.jammers import true_period
from rfduel.agents.hopping.loop import HoppingLoop
from rfduel.agents.hopping.policy import UNKNOWN
from rfduel.agents.secrecy.loop import SecrecyLoop, SecrecyRecord
from rfduel.core.arrays import Floats, Ints
from rfduel.core.jit import slot_kernel
from rfduel.scenario import HoppingScenario, Scenario, SecrecyScenario


class Seats(ABC):
    """`roles` are played from outside, and the others by the scenario's policies."""

    record: SlotRecord
    """The ground truth of the latest slot."""

    @abstractmethod
    def action_count(self, role: str) -> int: ...

    @abstractmethod
    def observation_space(self, role: str) -> spaces.Space[Any]: ...

    @abstractmethod
    def begin(self, loop: SlotLoop, runs: int) -> None:
        """Start an episode."""

    @abstractmethod
    def play(self, slot: int, actions: Mapping[str, Ints]) -> None:
        """Play the rest of the slot."""

    @abstractmethod
    def observe(self, slot: int, role: str) -> Ints:
        """A new array of what the role knows when it has to choose in `slot`."""

    @abstractmethod
    def reward(self, role: str) -> Floats:
        """Of the latest slot."""


class HoppingSeats(Seats):
    def __init__(self, scenario: HoppingScenario) -> None:
        self._channels = scenario.channels.count
        self._period = scenario.sensor.period or true_period(scenario.jammer, self._channels)

    def action_count(self, role: str) -> int:
        """The jammer's last action is to rest."""
        return self._channels + (role == "jammer")

    def observation_space(self, role: str) -> spaces.Space[Any]:
        """The phase, then the sensor's last channel and outcome, or where the jammer last heard it."""
        latest = [self._channels, UNKNOWN + 1] if role == "sensor" else [self._channels + 1]
        return spaces.MultiDiscrete([self._period, *latest])

    def begin(self, loop: SlotLoop, runs: int) -> None:
        self._loop = cast(HoppingLoop, loop)
        self._loop.outcome[:] = UNKNOWN
        self._channel = np.zeros(runs, dtype=np.int64)

    def play(self, slot: int, actions: Mapping[str, Ints]) -> None:
        target = actions.get("jammer")
        jammed = None if target is None else target[:, None] == np.arange(self._channels)
        self.record = record = self._loop.step(slot, actions.get("sensor"), jammed)
        self._channel, self._earned = record.channel, record.reward

    def observe(self, slot: int, role: str) -> Ints:
        phase = (slot - 1) % self._period
        if role == "sensor":
            observation = np.empty((self._channel.size, 3), np.int64)
            _fill(observation, phase, self._channel, self._loop.outcome)
            return observation
        heard = -1 if self._loop.heard_channel is None else self._loop.heard_channel
        observation = np.full((self._channel.size, 2), phase)
        observation[:, 1] = heard % (self._channels + 1)
        return observation

    def reward(self, role: str) -> Floats:
        return self._loop.feedback if role == "sensor" else -self._earned


@slot_kernel
def _fill(observation: Ints, phase: int, channel: Ints, outcome: Ints) -> None:
    for run in range(channel.size):
        observation[run, 0], observation[run, 1], observation[run, 2] = phase, channel[run], outcome[run]


class SecrecySeats(Seats):
    record: SecrecyRecord

    def __init__(self, scenario: SecrecyScenario, roles: Sequence[str]) -> None:
        self._levels, self._slots = len(scenario.alice.powers), scenario.slots
        self._eavesdroppers, self._alice_is_outside = scenario.roles[2:], "alice" in roles

    def action_count(self, role: str) -> int:
        return self._levels if role == "alice" else 2

    def observation_space(self, role: str) -> spaces.Space[Any]:
        """Alice's last power level, or the level that an eavesdropper senses. One more stands for none."""
        return spaces.Discrete(self._levels + 1)

    def begin(self, loop: SlotLoop, runs: int) -> None:
        self._loop, self._led_slot = cast(SecrecyLoop, loop), 0
        self._level = np.full(runs, self._levels)
        self._sensed = [self._level] * len(self._eavesdroppers)

    def lead(self, slot: int, level: Ints | None) -> None:
        """Play Alice's move, unless that is done, so that the eavesdroppers can sense it."""
        if self._led_slot < slot <= self._slots:
            self._led_slot, self._sensed = slot, self._loop.lead(slot, level)
            self._level = self._level if level is None else level.copy()

    def play(self, slot: int, actions: Mapping[str, Ints]) -> None:
        self.lead(slot, actions.get("alice"))
        self.record = self._loop.follow(slot, [actions.get(role) for role in self._eavesdroppers])

    def observe(self, slot: int, role: str) -> Ints:
        if role == "alice":
            return self._level.copy()
        if not self._alice_is_outside:
            self.lead(slot, None)
        sensed: Ints = self._sensed[self._eavesdroppers.index(role)] % (self._levels + 1)
        return sensed

    def reward(self, role: str) -> Floats:
        record = self.record
        own = (
            record.utility
            if role == "alice"
            else record.eavesdropper_utility[:, self._eavesdroppers.index(role)]
        )
        return np.where(record.unknown, 0.0, own)


def players(scenario: Scenario) -> list[str]:
    """The roles that have a choice to make."""
    return [role for role in scenario.roles if role not in ("estimator", "bob")]


def seats_for(scenario: Scenario, roles: Sequence[str]) -> Seats:
    return HoppingSeats(scenario) if isinstance(scenario, HoppingScenario) else SecrecySeats(scenario, roles)
