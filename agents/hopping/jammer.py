"""The jammer: interferes on the experiment's own channels, and may listen for the sensor."""

import msgspec

from rfduel.agents.agent import Agent, phase
from rfduel.agents.hopping.frontend import JammerFrontEnd
from rfduel.agents.hopping.policy import JammerPolicy
from rfduel.core.arrays import Bools, Emission, Ints


class Interference(msgspec.Struct, array_like=True):
    jammed: Bools
    emission: Emission
    listening: bool


class Jammer(Agent):
    def __init__(self, front_end: JammerFrontEnd, policy: JammerPolicy) -> None:
        super().__init__(front_end, policy)
        self._front_end, self._policy = front_end, policy

    @phase
    def interfere(self, slot: int, command: Bools | None) -> Interference:
        """Switch on, on the policy's channels or the commanded ones."""
        jammed = self._policy.choose(slot) if command is None else command
        return Interference(jammed, self._front_end.jam(slot, jammed), self._policy.listens)

    @phase
    def listen(self, slot: int, packet: Emission) -> Ints:
        heard_channel = self._front_end.locate(slot, packet)
        self._policy.learn(slot, heard_channel)
        return heard_channel
