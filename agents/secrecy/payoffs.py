"""The secrecy game in normal form, scored by the same link and referee as a run.

A *profile* is the eavesdroppers' modes as a binary number, with a 1 for each jammer and the first
eavesdropper in the highest place: 0 is "eee", 1 is "eej" and 7 is "jjj".
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.geometry import Geometry
from rfduel.agents.secrecy.referee import Referee
from rfduel.agents.secrecy.settings import ALICE, BOB, FIRST_EAVESDROPPER, SecrecySettings
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.errors import InputError
from rfduel.sim.link import shannon_rate

MAX_OUTCOMES = 2**20
"""Powers times profiles: 16 powers and 16 eavesdroppers."""
TIE_BITS = 1e-12
"""Utilities closer than this are equal."""
_BATCH_PLAYS = 1024  # keeps a batch in the processor's cache


def jamming_of(profiles: Ints, eavesdroppers: int) -> Bools:
    """(profiles, eavesdroppers): true for jamming.

    >>> jamming_of(np.array([1, 6]), 3).tolist()
    [[False, False, True], [True, True, False]]
    """
    jamming: Bools = (profiles[:, None] & _places(eavesdroppers)) != 0
    return jamming


def profile_of(jamming: Bools) -> Ints:
    """The inverse of `jamming_of`."""
    profiles: Ints = jamming @ _places(jamming.shape[-1])
    return profiles


def _places(eavesdroppers: int) -> Ints:
    return 1 << np.arange(eavesdroppers - 1, -1, -1, dtype=np.int64)


def gains_of(settings: SecrecySettings, seeds: Ints, slot: int = 1) -> Floats:
    """(runs, from, to): each run's gains in that slot."""
    geometry = Geometry(settings, seeds)
    return np.stack([geometry.gains_to(slot, node).T for node in range(len(settings.roles))], axis=2)


class Scores(NamedTuple):
    """Plays come last in every array."""

    bob_rate: Floats
    eve_rate: Floats
    secrecy_rate: Floats
    utility: Floats
    eavesdropper_utility: Floats


@dataclass(frozen=True)
class Rules:
    """One layout and one set of costs. `gains` is (from, to), relative to the receiver's noise."""

    settings: SecrecySettings
    gains: Floats

    @classmethod
    def in_slot(cls, settings: SecrecySettings, slot: int) -> "Rules":
        """With the positions and costs that the scenario's own seed has in that slot."""
        return cls(settings.with_costs_of(slot), gains_of(settings, np.array([settings.seed]), slot)[0])

    def score(self, power: Floats, profiles: Ints) -> Scores:
        """The exact scores of any plays, with no noise on the rates."""
        settings, count = self.settings, self.settings.eavesdropper_count
        batch = max(min(_BATCH_PLAYS, power.size), 1)
        padded = -(-power.size // batch) * batch
        powers = np.resize(power, padded).reshape(-1, batch)
        plays = np.resize(profiles, padded).reshape(-1, batch)
        gains_to = np.repeat(self.gains.T[BOB:, :, None], batch, axis=2)
        own_power = np.array(settings.for_each_eavesdropper(settings.eavesdroppers.jam_power), np.float64)
        referee, rates = Referee(settings, batch), np.zeros((1 + count, batch))
        scores = np.zeros((4 + count, len(powers), batch))
        for index, (sent, played) in enumerate(zip(powers, plays, strict=True)):
            jamming = (played & _places(count)[:, None]) != 0
            jam_power = jamming * own_power[:, None]
            for gains, rate in zip(gains_to, rates, strict=True):
                shannon_rate(sent, gains[ALICE], jam_power, gains[FIRST_EAVESDROPPER:], rate)
            referee.score(sent, jamming, rates[0], rates[1:])
            scores[:4, index] = rates[0], referee.eve_rate, referee.secrecy_rate, referee.utility
            scores[4:, index] = referee.eavesdropper_utility
        flat = scores.reshape(4 + count, padded)[:, : power.size]
        return Scores(flat[0], flat[1], flat[2], flat[3], flat[4:])

    def payoffs(self) -> "Payoffs":
        """Score every power against every profile."""
        powers, count = np.array(self.settings.alice.powers, np.float64), self.settings.eavesdropper_count
        if powers.size << count > MAX_OUTCOMES:
            raise InputError(
                f"too large to solve exactly: {powers.size} powers x 2^{count} profiles of modes; "
                f"the limit is {MAX_OUTCOMES:,} outcomes, such as 16 powers and 16 eavesdroppers"
            )
        profiles = np.arange(1 << count)
        utility = np.zeros((powers.size, profiles.size))
        advantage = np.zeros((powers.size, count, profiles.size))
        for level, power in enumerate(powers):
            scores = self.score(np.full(profiles.size, power), profiles)
            utility[level] = scores.utility
            for index, own in enumerate(scores.eavesdropper_utility):
                by_mode = own.reshape(1 << index, 2, -1)
                advantage[level, index].reshape(by_mode.shape)[:] = by_mode[:, 1:] - by_mode[:, :1]
        return Payoffs(powers, utility, advantage)


@dataclass(frozen=True)
class Payoffs:
    powers: Floats
    utility: Floats
    """(powers, profiles): Alice's."""
    jam_advantage: Floats
    """(powers, eavesdroppers, profiles): what each gains by jamming over listening, while the others stay."""

    @property
    def eavesdroppers(self) -> int:
        return int(self.jam_advantage.shape[1])

    @cached_property
    def jamming(self) -> Bools:
        """(profiles, eavesdroppers)"""
        return jamming_of(np.arange(self.utility.shape[1]), self.eavesdroppers)

    @cached_property
    def stay_sign(self) -> Floats:
        """(eavesdroppers, profiles): times `jam_advantage`, what each would lose by switching."""
        return np.ascontiguousarray(np.where(self.jamming.T, 1.0, -1.0))

    @cached_property
    def stable(self) -> Bools:
        """(powers, profiles): the followers' pure equilibria (eq. 16)."""
        return np.array([(level * self.stay_sign >= -TIE_BITS).all(axis=0) for level in self.jam_advantage])

    def at_level(self, level: int) -> "Payoffs":
        """The followers' game once Alice has chosen."""
        only = slice(level, level + 1)
        return Payoffs(self.powers[only], self.utility[only], self.jam_advantage[only])


def profile_probabilities(jam_probability: Floats) -> Floats:
    """The chance of each profile when the eavesdroppers choose independently.

    >>> profile_probabilities(np.array([1.0, 0.25])).tolist()
    [0.0, 0.0, 0.75, 0.25]
    """
    chances = np.ones(1)
    for jam in jam_probability[::-1]:
        chances = np.concatenate((chances * (1 - jam), chances * jam))
    return chances
