"""Chooses by the chance that a channel is clear, what it is worth, and what a look at it would teach."""

import math

import numpy as np

from rfduel.agents.agent import Findings
from rfduel.agents.hopping.adaptive import experts, quality
from rfduel.agents.hopping.adaptive.state import (
    CELL,
    CHANNEL,
    LONGEST_PERIOD,
    MIND,
    PERIODIC,
    Record,
    Records,
)
from rfduel.agents.hopping.policy import ACKNOWLEDGED, UNKNOWN, SensorBrief, SensorPolicy
from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import uniform

_LEAST_HORIZON_SLOTS = 1000.0


class Adaptive(SensorPolicy):
    """Needs no period, no reward scale and no tuning. `sensor.period`, if given, is a hint."""

    def __init__(self, brief: SensorBrief) -> None:
        runs, hint = brief.keys.size, brief.settings.period or 0
        table = (max(hint, LONGEST_PERIOD), brief.channels)
        self._keys = brief.keys
        self._minds, self._channels = np.zeros(runs, MIND), np.zeros((runs, brief.channels), CHANNEL)
        self._tables, self._scratch = np.zeros((runs, 2, *table), CELL), np.zeros(table, CELL)
        self._minds["hint"] = hint if hint > 1 else 0
        self._state = (self._minds, self._channels, self._tables, self._scratch)
        self._choice = np.zeros(runs, dtype=np.int64)
        self.probabilities = np.zeros((runs, brief.channels))

    def choose(self, slot: int) -> Ints:
        _choose(*self._state, self._keys, slot, self.probabilities, self._choice)
        return self._choice

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _learn(*self._state, slot, channel, outcome, reward)

    @property
    def periods(self) -> Ints:
        """The period that each run believes in, or 0 for none."""
        believed = self._minds["weight"][:, PERIODIC:].sum(axis=1) > 0.5
        return np.where(believed, self._minds["period"], 0)

    def findings(self) -> Findings:
        return {"period": int(self.periods[0]) or None}


@slot_kernel
def _choose(
    minds: Records,
    channels: Records,
    tables: Records,
    scratch: Records,
    keys: Keys,
    slot: int,
    probabilities: Floats,
    choice: Ints,
) -> None:
    for run in range(keys.size):
        mind = minds[run]
        if mind.slots == 0:
            experts.begin(mind, tables[run], scratch, slot)
        experts.forecast(mind, channels[run], tables[run], slot)
        choice[run] = _pick(mind, channels[run], uniform(keys[run], slot, 0), probabilities[run])


@slot_kernel
def _pick(mind: Record, channels: Records, draw: float, probabilities: Floats) -> int:
    """The best expected reward now plus its knowledge gradient, with ties drawn evenly."""
    horizon_slots = max(_LEAST_HORIZON_SLOTS, float(mind.slots))
    quality.appraise(mind, channels, horizon_slots)
    greedy = best = 0.0
    for index in range(channels.size):
        greedy = max(greedy, channels[index].clear * channels[index].worth)
    for index in range(channels.size):
        channel = channels[index]
        score = channel.clear * channel.worth
        if not mind.just_lost:  # losses in a row are what an estimator suffers from
            score += max(channel.worth - greedy, 0.0) * experts.future_gains(mind, channel, horizon_slots)
        probabilities[index], best = score, max(best, score)
    ties = chosen = 0
    for index in range(channels.size):
        ties += probabilities[index] == best
    rank = int(draw * ties)
    for index in range(channels.size):
        tied = probabilities[index] == best
        chosen = index if tied and rank == 0 else chosen
        probabilities[index], rank = tied / ties, rank - tied
    return chosen


@slot_kernel
def _learn(
    minds: Records,
    channels: Records,
    tables: Records,
    scratch: Records,
    slot: int,
    chosen: Ints,
    outcome: Ints,
    reward: Floats,
) -> None:
    for run in range(chosen.size):
        if outcome[run] == UNKNOWN:
            continue
        mind = minds[run]
        experts.observe(mind, channels[run], tables[run], scratch, slot, chosen[run], outcome[run])
        if outcome[run] == ACKNOWLEDGED and math.isfinite(reward[run]):
            quality.note_reward(mind, channels[run], chosen[run], reward[run])
        mind.slots += 1
        mind.just_lost = outcome[run] != ACKNOWLEDGED
