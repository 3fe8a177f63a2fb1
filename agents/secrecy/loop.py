"""The slot loop of the secrecy game."""

from collections.abc import Sequence

import numpy as np

from rfduel.agents.agent import Gather
from rfduel.agents.game import SlotRecord
from rfduel.agents.secrecy.policy import JAM
from rfduel.agents.secrecy.referee import Referee
from rfduel.agents.secrecy.roles import Alice, Eavesdropper, Move, Receiver
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Bools, Floats, Ints


class SecrecyRecord(SlotRecord):
    """Rates are in bit/s/Hz. Where the slot is `unknown`, what depends on the missing rate is NaN."""

    power: Floats
    modes: Bools
    """(runs, eavesdroppers): true for jamming."""
    bob_rate: Floats
    eve_rate: Floats
    secrecy_rate: Floats
    utility: Floats
    unknown: Bools
    eavesdropper_utility: Floats
    power_probability: Floats
    jam_probability: Floats


class SecrecyLoop:
    """Steps the roles, and tells each player its own utility only.

    `timed` adds the phases that only matter where time is a radio's.
    """

    def __init__(
        self,
        settings: SecrecySettings,
        seeds: Ints,
        alice: Alice,
        bob: Receiver,
        eavesdroppers: Sequence[Eavesdropper],
        gather: Gather = list,
        timed: bool = False,
    ) -> None:
        self.alice, self.bob, self.eavesdroppers = alice, bob, eavesdroppers
        self._receivers = [bob, *eavesdroppers]
        self._gather, self._timed = gather, timed
        self._powers = np.array(settings.alice.powers)
        self._referee = Referee(settings, seeds.size)
        shape = (len(eavesdroppers), seeds.size)
        self._jamming = np.zeros(shape, dtype=np.bool_)
        self._heard_rates, self._jam_probability = np.zeros((2, *shape))
        self._lead: Move

    def step(self, slot: int) -> SecrecyRecord:
        self.lead(slot)
        return self.follow(slot)

    def lead(self, slot: int, level: Ints | None = None) -> list[Ints]:
        """Play Alice's move, at `level` if given. Returns the level that each eavesdropper sensed."""
        if self._timed:
            self._gather(eavesdropper.mark(slot) for eavesdropper in self.eavesdroppers)
        self._lead = lead = self.alice.lead(slot, level)
        return self._gather(eavesdropper.sense(slot, lead.emission) for eavesdropper in self.eavesdroppers)

    def follow(self, slot: int, modes: Sequence[Ints | None] | None = None) -> SecrecyRecord:
        """Play the rest of the slot. Each of `modes` that is given overrides that eavesdropper's policy."""
        gather, eavesdroppers, referee = self._gather, self.eavesdroppers, self._referee
        commands = zip(eavesdroppers, modes or [None] * len(eavesdroppers), strict=True)
        moves = gather(eavesdropper.follow(slot, command) for eavesdropper, command in commands)
        jamming = [move.emission for move in moves]
        if self._timed:
            gather(receiver.mark(slot) for receiver in self._receivers)
        burst = self.alice.send(slot)
        bob_rate, *heard_rates = gather(
            receiver.measure(slot, burst, jamming) for receiver in self._receivers
        )
        if self._timed:
            gather(eavesdropper.release(slot) for eavesdropper in eavesdroppers)

        for index, move in enumerate(moves):
            self._jamming[index] = move.action == JAM
            self._jam_probability[index] = move.probabilities[:, JAM]
            self._heard_rates[index] = heard_rates[index]
        power = self._powers.take(self._lead.action)
        referee.score(power, self._jamming, bob_rate, self._heard_rates, slot)
        self.alice.learn(slot, referee.utility)
        for index, eavesdropper in enumerate(eavesdroppers):
            eavesdropper.learn(slot, referee.eavesdropper_utility[index])
        return SecrecyRecord(
            power,
            self._jamming.T,
            bob_rate,
            referee.eve_rate,
            referee.secrecy_rate,
            referee.utility,
            np.isnan(referee.utility),
            referee.eavesdropper_utility.T,
            self._lead.probabilities,
            self._jam_probability.T,
        )
