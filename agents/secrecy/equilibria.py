"""Equilibria of the secrecy game over Alice's listed powers."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.logit import strategies, trace_logit
from rfduel.agents.secrecy.payoffs import (
    TIE_BITS,
    Payoffs,
    Rules,
    gains_of,
    profile_of,
    profile_probabilities,
)
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Bools, Floats, Ints

_NASH_TEMPERATURE = 1e-8
"""No eavesdropper could gain more than 0.28 times this, in bits, by leaving its logit strategy."""
VALID_SHARE, VALID_MARGIN = 0.01, 0.005


class Outcome(NamedTuple):
    level: int
    jam_probability: Floats
    """All 0 or 1 unless the followers have no pure equilibrium at this level."""
    utility: float


class Equilibria:
    """Stackelberg play, where the followers answer Alice's power, and Nash play, where they cannot see it."""

    def __init__(self, payoffs: Payoffs) -> None:
        self.payoffs = payoffs

    @cached_property
    def mixed(self) -> dict[int, Outcome]:
        """One mixed equilibrium of the followers at each level that has no pure one."""
        outcomes = {}
        for level in np.flatnonzero(~self.payoffs.stable.any(axis=1)).tolist():
            followers = self.payoffs.at_level(level)
            _, jam = strategies(followers, trace_logit(followers, _NASH_TEMPERATURE))
            outcomes[level] = Outcome(level, jam, float(followers.utility[0] @ profile_probabilities(jam)))
        return outcomes

    @cached_property
    def weak(self) -> Outcome:
        """Alice's guarantee: her best power if the followers pick the equilibrium that is worst for her."""
        return max(self.answers(best_for_alice=False), key=lambda outcome: outcome.utility)

    @cached_property
    def strong(self) -> Outcome:
        """Her best power if they pick the one that is best for her."""
        return max(self.answers(best_for_alice=True), key=lambda outcome: outcome.utility)

    def answers(self, best_for_alice: bool) -> list[Outcome]:
        """The followers' answer to each power."""
        payoffs = self.payoffs
        ranks = np.where(payoffs.stable, payoffs.utility if best_for_alice else -payoffs.utility, -np.inf)
        return [
            self.mixed.get(level) or self._pure(level, profile)
            for level, profile in enumerate(ranks.argmax(axis=1).tolist())
        ]

    @cached_property
    def nash(self) -> Bools:
        """(powers, profiles): where nobody, Alice included, gains by moving alone (Definition 1)."""
        utility = self.payoffs.utility
        nash: Bools = self.payoffs.stable & (utility >= utility.max(axis=0) - TIE_BITS)
        return nash

    @cached_property
    def valid(self) -> Bools:
        """(powers, profiles): follower equilibria that give Alice the weak value, less max(1%, 0.005)."""
        least = self.weak.utility - max(VALID_SHARE * abs(self.weak.utility), VALID_MARGIN)
        return self.payoffs.stable & (self.payoffs.utility >= least)

    def _pure(self, level: int, profile: int) -> Outcome:
        jam = self.payoffs.jamming[profile].astype(np.float64)
        return Outcome(level, jam, float(self.payoffs.utility[level, profile]))


def equilibria_of(settings: SecrecySettings, seeds: Ints, slot: int = 1) -> list[Equilibria]:
    """One for each run, as the nodes stand in that slot. Runs with the same gains share one."""
    gains, costs = gains_of(settings, seeds, slot), settings.with_costs_of(slot)
    layouts, layout_of_run = np.unique(gains, axis=0, return_inverse=True)
    solved = [Equilibria(Rules(costs, layout).payoffs()) for layout in layouts]
    return [solved[layout] for layout in layout_of_run.ravel()]


class Judge:
    """Looks up each run's play in its own table of (powers, profiles), such as `Equilibria.valid`."""

    def __init__(self, powers: Sequence[float], tables: Sequence[Bools]) -> None:
        self._order = np.argsort(powers)
        self._ascending = np.sort(powers)
        distinct = {id(table): table for table in tables}
        places = {key: place for place, key in enumerate(distinct)}
        self._tables = np.array(list(distinct.values()))
        self._table_of_run = np.array([places[id(table)] for table in tables])

    @classmethod
    def of_validity(cls, settings: SecrecySettings, seeds: Ints, slot: int = 1) -> "Judge":
        return cls(settings.alice.powers, [game.valid for game in equilibria_of(settings, seeds, slot)])

    def __call__(self, power: Floats, jamming: Bools) -> Bools:
        """`power` is (..., runs) and `jamming` (..., runs, eavesdroppers), as in a slot's record."""
        level = self._order[np.searchsorted(self._ascending, power)]
        verdicts: Bools = self._tables[self._table_of_run, level, profile_of(jamming)]
        return verdicts
