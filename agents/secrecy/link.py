"""The secrecy game's front ends by the paper's formulas. An emission is a transmit power."""

import numpy as np

from rfduel.agents.secrecy.frontend import AliceFrontEnd, BobFrontEnd, EavesdropperFrontEnd
from rfduel.agents.secrecy.geometry import Geometry
from rfduel.agents.secrecy.settings import ALICE, FIRST_EAVESDROPPER, SecrecySettings
from rfduel.core.arrays import Bools, Emission, Floats, Ints
from rfduel.sim.link import shannon_rate


class LinkAlice(AliceFrontEnd):
    def __init__(self, settings: SecrecySettings) -> None:
        self._powers = np.array(settings.alice.powers)

    def pilot(self, slot: int, level: Ints) -> Emission:
        return (level,)

    def send(self, slot: int, level: Ints) -> Emission:
        return (self._powers.take(level),)


class LinkReceiver(BobFrontEnd):
    def __init__(self, settings: SecrecySettings, seeds: Ints, node: int) -> None:
        self._geometry, self._node = Geometry(settings, seeds), node
        self._jam_power = np.zeros((settings.eavesdropper_count, seeds.size))
        self._rate = np.zeros(seeds.size)

    def measure(self, slot: int, burst: Emission, jamming: list[Emission]) -> Floats:
        for index, (power,) in enumerate(jamming):
            self._jam_power[index] = power
        gains = self._geometry.gains_to(slot, self._node)
        shannon_rate(burst[0], gains[ALICE], self._jam_power, gains[FIRST_EAVESDROPPER:], self._rate)
        return self._rate


class LinkEavesdropper(LinkReceiver, EavesdropperFrontEnd):
    def __init__(self, settings: SecrecySettings, seeds: Ints, node: int) -> None:
        super().__init__(settings, seeds, node)
        self._own_power = settings.for_each_eavesdropper(settings.eavesdroppers.jam_power)[
            node - FIRST_EAVESDROPPER
        ]

    def sense(self, slot: int, pilot: Emission) -> Ints:
        return pilot[0]

    def jam(self, slot: int, jamming: Bools) -> Emission:
        return (jamming * self._own_power,)
