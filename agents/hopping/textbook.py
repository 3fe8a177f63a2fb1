"""Textbook learners as baselines: told the period and the rewards' scale, they learn each phase apart.

Rewards are divided by that scale, and a slot without an acknowledgement counts as 0. `exploration` and
`memory` are the sensor's settings of those names, with a default for each learner.
"""

import math

import numpy as np

from rfduel.agents.hopping.policy import ACKNOWLEDGED, UNKNOWN, SensorBrief, SensorPolicy
from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import normal, uniform


class Textbook(SensorPolicy):
    """Holds a total and a count for each (phase, run, channel)."""

    exploration: float
    memory = 0
    """0 for a learner that does not forget."""

    def __init__(self, brief: SensorBrief) -> None:
        settings, shape = brief.settings, (brief.keys.size, brief.channels)
        if settings.exploration is not None:
            self.exploration = settings.exploration
        if settings.memory and self.memory:
            self.memory = settings.memory
        self._keys, self._period, self._scale = brief.keys, brief.period, brief.reward_scale
        self._totals, self._counts = np.zeros((2, self._period, *shape))
        self._channel = np.zeros(brief.keys.size, dtype=np.int64)
        self.scores = np.zeros(shape)
        """What the latest choice maximised."""
        self.probabilities = np.zeros(shape)

    def _phase(self, slot: int) -> tuple[Floats, Floats]:
        phase = (slot - 1) % self._period
        return self._totals[phase], self._counts[phase]

    def _best(self, slot: int, at_random: float = 0.0) -> Ints:
        _choose_best(self.scores, at_random, self._keys, slot, self.probabilities, self._channel)
        return self._channel

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        kept = 1 - 1 / self.memory if self.memory else 1.0
        _add(channel, outcome, reward, self._scale, kept, *self._phase(slot))


class Ucb(Textbook):
    """The highest mean + sqrt(exploration * ln t / n). 2 gives UCB1 (Auer et al., 2002)."""

    exploration = 0.05

    def choose(self, slot: int) -> Ints:
        _upper_bounds(*self._phase(slot), self.exploration, self.scores)
        return self._best(slot)


class DiscountedUcb(Ucb):
    """UCB on totals and counts that shrink by 1 / memory at each visit (Garivier and Moulines, 2011)."""

    exploration, memory = 0.02, 100


class SlidingUcb(Ucb):
    """UCB on the last `memory` visits to the phase (Garivier and Moulines, 2011)."""

    exploration, memory = 0.02, 200

    def __init__(self, brief: SensorBrief) -> None:
        super().__init__(brief)
        self._window = np.zeros((self._period, brief.keys.size, self.memory, 2))
        self._visits = np.zeros((self._period, brief.keys.size), dtype=np.int64)

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        phase = (slot - 1) % self._period
        _slide(
            channel,
            outcome,
            reward,
            self._scale,
            self._window[phase],
            self._visits[phase],
            *self._phase(slot),
        )


class Thompson(Textbook):
    """The highest draw from N(mean, exploration / n), after one try of each channel."""

    exploration = 0.05

    def choose(self, slot: int) -> Ints:
        _posterior_draws(*self._phase(slot), self.exploration, self._keys, slot, self.scores)
        return self._best(slot)


class Exp3(Textbook):
    """Exponential weights with gamma = exploration (Auer et al., 2002), on rewards clipped to [0, 1]."""

    exploration = 0.2

    def choose(self, slot: int) -> Ints:
        gamma = min(self.exploration, 1.0)
        _draw_exp3(self._phase(slot)[0], gamma, self._keys, slot, self.probabilities, self._channel)
        return self._channel

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _add_weighted(channel, outcome, reward, self._scale, self.probabilities, self._phase(slot)[0])


class QLearning(Textbook):
    """Tabular Q-learning from optimistic values, with epsilon = exploration and a step of 1 / memory.

    The state is the phase. No choice changes the next state, so the discounted term would add the same
    to every channel's value, and is left out.
    """

    exploration, memory = 0.005, 2

    def __init__(self, brief: SensorBrief) -> None:
        super().__init__(brief)
        self._totals += 1.0

    def choose(self, slot: int) -> Ints:
        self.scores = self._phase(slot)[0]
        return self._best(slot, min(self.exploration, 1.0))

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _step_values(channel, outcome, reward, self._scale, 1 / self.memory, self._phase(slot)[0])


class Factored(Textbook):
    """The share of a cell's visits that were clear, times a UCB on the channel's quality in all phases.

    Each cell starts with one clear visit, so it is left once it has failed more than a better one.
    """

    exploration = 0.02

    def __init__(self, brief: SensorBrief) -> None:
        super().__init__(brief)
        self._totals += 1.0
        self._counts += 1.0
        self._rewards, self._deliveries = np.zeros((2, *self.scores.shape))

    def choose(self, slot: int) -> Ints:
        _upper_bounds(self._rewards, self._deliveries, self.exploration, self.scores)
        _weigh_by_clear_share(*self._phase(slot), self.scores)
        return self._best(slot)

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _add_apart(channel, outcome, reward, self._scale, *self._phase(slot), self._rewards, self._deliveries)


@slot_kernel
def _choose_best(
    scores: Floats, at_random: float, keys: Keys, slot: int, probabilities: Floats, choice: Ints
) -> None:
    runs, channels = scores.shape
    for run in range(runs):
        best, ties = -math.inf, 0
        for channel in range(channels):
            best = max(best, scores[run, channel])
        for channel in range(channels):
            ties += scores[run, channel] == best
        anyway, if_best = at_random / channels, (1 - at_random) / ties
        for channel in range(channels):
            probabilities[run, channel] = anyway + if_best * (scores[run, channel] == best)
        choice[run] = _draw(probabilities, run, uniform(keys[run], slot, 0))


@slot_kernel
def _draw(probabilities: Floats, run: int, draw: float) -> int:
    chosen = 0
    for channel in range(probabilities.shape[1]):
        if probabilities[run, channel] > 0.0 and draw >= 0.0:
            chosen, draw = channel, draw - probabilities[run, channel]
    return chosen


@slot_kernel
def _upper_bounds(totals: Floats, counts: Floats, exploration: float, scores: Floats) -> None:
    runs, channels = scores.shape
    for run in range(runs):
        visits = 0.0
        for channel in range(channels):
            visits += counts[run, channel]
        width = exploration * math.log(max(visits, 1.0))
        for channel in range(channels):
            count = counts[run, channel]
            tried = count > 1e-200
            scores[run, channel] = (
                totals[run, channel] / count + math.sqrt(width / count) if tried else math.inf
            )


@slot_kernel
def _posterior_draws(
    totals: Floats, counts: Floats, variance: float, keys: Keys, slot: int, scores: Floats
) -> None:
    for run in range(keys.size):
        for channel in range(scores.shape[1]):
            count = counts[run, channel]
            spread = math.sqrt(variance / count) * normal(keys[run], slot, 1 + channel)
            scores[run, channel] = totals[run, channel] / count + spread if count else math.inf


@slot_kernel
def _draw_exp3(
    totals: Floats, gamma: float, keys: Keys, slot: int, probabilities: Floats, choice: Ints
) -> None:
    runs, channels = totals.shape
    for run in range(runs):
        highest = weights = 0.0
        for channel in range(channels):
            highest = max(highest, totals[run, channel])
        for channel in range(channels):
            probabilities[run, channel] = math.exp(gamma / channels * (totals[run, channel] - highest))
            weights += probabilities[run, channel]
        for channel in range(channels):
            probabilities[run, channel] = (1 - gamma) * probabilities[
                run, channel
            ] / weights + gamma / channels
        choice[run] = _draw(probabilities, run, uniform(keys[run], slot, 0))


@slot_kernel
def _weigh_by_clear_share(clear: Floats, visits: Floats, scores: Floats) -> None:
    for run in range(scores.shape[0]):
        for channel in range(scores.shape[1]):
            scores[run, channel] = min(scores[run, channel], 2.0) * clear[run, channel] / visits[run, channel]


@slot_kernel
def _add(
    chosen: Ints, outcome: Ints, reward: Floats, scale: float, kept: float, totals: Floats, counts: Floats
) -> None:
    for run in range(chosen.size):
        if outcome[run] != UNKNOWN:
            for channel in range(totals.shape[1] if kept < 1.0 else 0):
                totals[run, channel] *= kept
                counts[run, channel] *= kept
            totals[run, chosen[run]] += reward[run] / scale
            counts[run, chosen[run]] += 1.0


@slot_kernel
def _slide(
    chosen: Ints,
    outcome: Ints,
    reward: Floats,
    scale: float,
    window: Floats,
    visits: Ints,
    totals: Floats,
    counts: Floats,
) -> None:
    """`window` is a ring of (channel, reward) for each run."""
    for run in range(chosen.size):
        if outcome[run] != UNKNOWN:
            at = visits[run] % window.shape[1]
            if visits[run] >= window.shape[1]:
                totals[run, int(window[run, at, 0])] -= window[run, at, 1]
                counts[run, int(window[run, at, 0])] -= 1.0
            window[run, at, 0], window[run, at, 1] = chosen[run], reward[run] / scale
            totals[run, chosen[run]] += window[run, at, 1]
            counts[run, chosen[run]] += 1.0
            visits[run] += 1


@slot_kernel
def _add_weighted(
    chosen: Ints, outcome: Ints, reward: Floats, scale: float, probabilities: Floats, totals: Floats
) -> None:
    for run in range(chosen.size):
        if outcome[run] == ACKNOWLEDGED:
            totals[run, chosen[run]] += (
                min(max(reward[run] / scale, 0.0), 1.0) / probabilities[run, chosen[run]]
            )


@slot_kernel
def _step_values(
    chosen: Ints, outcome: Ints, reward: Floats, scale: float, step: float, values: Floats
) -> None:
    for run in range(chosen.size):
        if outcome[run] != UNKNOWN:
            values[run, chosen[run]] += step * (reward[run] / scale - values[run, chosen[run]])


@slot_kernel
def _add_apart(
    chosen: Ints,
    outcome: Ints,
    reward: Floats,
    scale: float,
    clear: Floats,
    visits: Floats,
    rewards: Floats,
    deliveries: Floats,
) -> None:
    for run in range(chosen.size):
        delivered = outcome[run] == ACKNOWLEDGED
        visits[run, chosen[run]] += outcome[run] != UNKNOWN
        clear[run, chosen[run]] += delivered
        deliveries[run, chosen[run]] += delivered
        rewards[run, chosen[run]] += delivered * reward[run] / scale
