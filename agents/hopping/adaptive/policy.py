"""Chooses by the chance that a channel is clear, what it is worth, and what a look at it would teach."""

import math

import numpy as np

from rfduel.agents.agent import Findings
from rfduel.agents.hopping.adaptive import experts, quality
from rfduel.agents.hopping.adaptive.state import (
    CHANNEL,
    LONGEST_PERIOD,
    MIND,
    Record,
    Records,
    Tables,
    subkernel,
)
from rfduel.agents.hopping.policy import ACKNOWLEDGED, UNKNOWN, SensorBrief, SensorPolicy
from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import uniform

# A jammer that has left makes no sound. So a better channel that is believed jammed is checked whenever
# avoiding it has cost this many slots' worth of reward: soon at first, then seldom.
_FIRST_CHECK = 50.0
_LATER_CHECKS = 300.0
_HOPELESS = 0.01
_WORTH_CHECKING = 0.05
# An estimator's error grows exponentially in an outage, so the longer one lasts the less reward counts.
_BEARABLE_LOSSES = 1
_LOSSES_TO_URGENT = 6


class Adaptive(SensorPolicy):
    """Needs no period, no reward scale and no tuning. `sensor.period`, if given, is a hint."""

    def __init__(self, brief: SensorBrief) -> None:
        runs, hint = brief.keys.size, brief.settings.period or 0
        table = (max(hint, LONGEST_PERIOD), brief.channels)
        self._keys = brief.keys
        self._minds, self._channels = np.zeros(runs, MIND), np.zeros((runs, brief.channels), CHANNEL)
        self._tables, self._scratch = np.zeros((runs, 3, *table), np.float32), np.zeros(table, np.float32)
        self._minds["hint"] = hint if hint > 1 else 0
        self._state = (self._minds, self._channels, self._tables, self._scratch)
        self._choice = np.zeros(runs, dtype=np.int64)
        self.probabilities = np.zeros((runs, brief.channels))

    def rehearse(self) -> None:
        nobody = self._choice[:0]
        _choose(*self._state, self._keys[:0], 0, self.probabilities, nobody)
        self.learn(0, nobody, nobody, np.zeros(0))

    def choose(self, slot: int) -> Ints:
        _choose(*self._state, self._keys, slot, self.probabilities, self._choice)
        return self._choice

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _learn(*self._state, slot, channel, outcome, reward)

    @property
    def periods(self) -> Ints:
        """The period for which each run has strong evidence, or 0 for none."""
        period = self._minds["period"]
        return np.where(self._minds["trusted"] & (period == self._minds["certain_period"]), period, 0)

    def findings(self) -> Findings:
        return {"period": int(self.periods[0]) or None}


@slot_kernel
def _choose(
    minds: Records,
    channels: Records,
    tables: Tables,
    scratch: Tables,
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


@subkernel
def _pick(mind: Record, channels: Records, draw: float, probabilities: Floats) -> int:
    """The best expected reward now plus its knowledge gradient, with ties drawn evenly."""
    quality.appraise(mind, channels)
    greedy = best = richest = 0.0
    for index in range(channels.size):
        greedy = max(greedy, channels[index].clear * channels[index].worth)
        richest = max(richest, channels[index].worth)
    mind.forgoing = 1 - greedy / richest
    due = mind.forgone > min(_FIRST_CHECK * (1 + mind.checks) ** 2, _LATER_CHECKS)
    mind.checking = checking = due and mind.forgoing > _WORTH_CHECKING and not mind.outage
    urgency = min(max(mind.outage - _BEARABLE_LOSSES, 0) / _LOSSES_TO_URGENT, 1.0)
    for index in range(channels.size):
        channel = channels[index]
        worth = channel.worth + urgency * (richest - channel.worth)
        score = worth if checking else channel.clear * worth
        if not (checking or mind.outage):  # losses in a row are what an estimator suffers from
            score += max(channel.worth - greedy, 0.0) * experts.future_gains(mind, channel)
        if greedy < _HOPELESS * richest:  # there is nothing to lose, so look anywhere
            score = 1.0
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
    tables: Tables,
    scratch: Tables,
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
        mind.outage = 0 if outcome[run] == ACKNOWLEDGED else mind.outage + 1
        mind.forgone += mind.forgoing
        if mind.checking and mind.outage:  # a check that finds the channel clear is followed by another
            mind.forgone, mind.checks = 0.0, mind.checks + 1
