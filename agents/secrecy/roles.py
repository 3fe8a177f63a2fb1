"""Alice, Bob and the adaptive eavesdropper."""

import msgspec
import numpy as np

from rfduel.agents.agent import Agent, notice, phase
from rfduel.agents.choice import certain
from rfduel.agents.secrecy.frontend import UNKNOWN_LEVEL, AliceFrontEnd, BobFrontEnd, EavesdropperFrontEnd
from rfduel.agents.secrecy.policy import JAM, SecrecyPolicy
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Emission, Floats, Ints, Keys
from rfduel.core.jit import kernel
from rfduel.core.streams import normal, stream_keys


class Move(msgspec.Struct, array_like=True):
    action: Ints
    probabilities: Floats
    emission: Emission


class _Player:
    """A policy whose choice can be overridden. It learns only from its own choices."""

    def __init__(self, policy: SecrecyPolicy, actions: int) -> None:
        self._policy, self._actions = policy, actions
        self._own_choice: Ints | None = None

    def choose(self, slot: int, sensed_level: Ints, command: Ints | None) -> tuple[Ints, Floats]:
        if command is not None:
            self._own_choice = None
            return command, certain(command, self._actions)
        self._own_choice = self._policy.choose(slot, sensed_level)
        return self._own_choice, self._policy.probabilities

    def learn(self, slot: int, utility: Floats) -> None:
        if self._own_choice is not None:
            self._policy.learn(slot, self._own_choice, utility)


class Alice(Agent):
    def __init__(
        self, settings: SecrecySettings, seeds: Ints, front_end: AliceFrontEnd, policy: SecrecyPolicy
    ) -> None:
        super().__init__(front_end, policy)
        self._front_end, self._player = front_end, _Player(policy, len(settings.alice.powers))
        self._nothing_sensed = self._level = np.full(seeds.size, UNKNOWN_LEVEL, dtype=np.int64)

    @phase
    def lead(self, slot: int, command: Ints | None) -> Move:
        """Choose a power and send the pilot."""
        self._level, probabilities = self._player.choose(slot, self._nothing_sensed, command)
        return Move(self._level, probabilities, self._front_end.pilot(slot, self._level))

    @phase
    def send(self, slot: int) -> Emission:
        return self._front_end.send(slot, self._level)

    @notice
    def learn(self, slot: int, utility: Floats) -> None:
        self._player.learn(slot, utility)


class Receiver(Agent):
    """Bob, and the listening part of an eavesdropper."""

    def __init__(
        self,
        settings: SecrecySettings,
        seeds: Ints,
        role: str,
        front_end: BobFrontEnd,
        policy: SecrecyPolicy | None = None,
    ) -> None:
        super().__init__(front_end, policy)
        self._receiver = front_end
        self._rate_noise = settings.impairments.rate_noise
        self._noise_keys = stream_keys(seeds, f"{role}.rate_noise")

    @phase
    def measure(self, slot: int, burst: Emission, jamming: list[Emission]) -> Floats:
        rate = self._receiver.measure(slot, burst, jamming)
        if self._rate_noise:
            _add_noise(rate, self._rate_noise, self._noise_keys, slot)
        return rate


class Eavesdropper(Receiver):
    def __init__(
        self,
        settings: SecrecySettings,
        seeds: Ints,
        role: str,
        front_end: EavesdropperFrontEnd,
        policy: SecrecyPolicy,
    ) -> None:
        super().__init__(settings, seeds, role, front_end, policy)
        self._front_end, self._player = front_end, _Player(policy, 2)
        self._sensed_level = np.full(seeds.size, UNKNOWN_LEVEL, dtype=np.int64)

    @phase
    def sense(self, slot: int, pilot: Emission) -> Ints:
        self._sensed_level = self._front_end.sense(slot, pilot)
        return self._sensed_level

    @phase
    def follow(self, slot: int, command: Ints | None) -> Move:
        """Choose a mode, and switch the jammer on if that is it."""
        mode, probabilities = self._player.choose(slot, self._sensed_level, command)
        return Move(mode, probabilities, self._front_end.jam(slot, mode == JAM))

    @notice
    def learn(self, slot: int, utility: Floats) -> None:
        self._player.learn(slot, utility)


@kernel
def _add_noise(rate: Floats, deviation: float, keys: Keys, slot: int) -> None:
    for run in range(keys.size):
        rate[run] = np.maximum(rate[run] + deviation * normal(keys[run], slot, 0), 0.0)
