"""The slot loop of the hopping game."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numpy as np

from rfduel.agents.agent import Gather
from rfduel.agents.game import SlotRecord
from rfduel.agents.hopping.catalogue import GENIE
from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.estimator import Estimator
from rfduel.agents.hopping.jammer import Jammer
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.plant import Plant
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, UNANSWERED, UNKNOWN
from rfduel.agents.hopping.sensor import Sensor
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.core.arrays import Bools, Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import stream_keys, uniform

T = TypeVar("T")

_JAMMED, _UNKNOWN = range(2)
_REWARD, _FEEDBACK, _EXPECTED, _GENIE = range(4)


class HoppingRecord(SlotRecord):
    channel: Ints
    jammed: Bools
    busy: Bools
    unknown: Bools
    delivered: Bools
    reward: Floats
    covariance: Floats
    squared_error: Floats
    expected_reward: Floats
    """The chosen channel's mean, or 0 if it was jammed."""
    genie_reward: Floats
    """The same for the best clear channel."""
    interference: Bools
    """(runs, channels): where the jammer was."""
    state: Floats
    estimate: Floats
    channel_probability: Floats


class HoppingLoop:
    """Steps the three roles, and holds what none of them may see: the plant and the channels' means.

    `timed` adds the phases that only matter where time is a radio's.
    """

    def __init__(
        self,
        settings: HoppingSettings,
        seeds: Ints,
        sensor: Sensor,
        estimator: Estimator,
        jammer: Jammer,
        timed: bool = False,
        gather: Gather = list,
    ) -> None:
        self.sensor, self.estimator, self.jammer = sensor, estimator, jammer
        self.genie_plays = settings.sensor.policy == GENIE
        self.channels = Channels(settings.channels, seeds)
        self._timed, self._gather = timed, gather
        self._plant = Plant(PlantModel.from_settings(settings.plant), seeds)
        self._feedback_loss = settings.impairments.feedback_loss
        self._feedback_keys = stream_keys(seeds, "feedback")
        self._best_channel = np.zeros(seeds.size, dtype=np.int64)
        self._flags = np.zeros((2, seeds.size), dtype=np.bool_)
        self._scores = np.zeros((4, seeds.size))
        self._jammed, self._unknown = self._flags
        self._reward, self.feedback, self._expected_reward, self._genie_reward = self._scores
        self.outcome = np.zeros(seeds.size, dtype=np.int64)
        """With `feedback`, all that the sensor learned of the latest slot."""
        self.heard_channel: Ints | None = None
        """What the jammer learned of it, if it listened."""

    def step(
        self, slot: int, channel: Ints | None = None, jammed: Bools | None = None, overhear: bool = True
    ) -> HoppingRecord:
        """Play one slot. A `channel` or a `jammed` mask that is given overrides that role's policy.

        A commanded jammer listens, unless `overhear` is false.
        """
        plant, means = self._plant, self.channels.means(slot)
        if self._timed:
            interference = self._meanwhile(
                partial(self.jammer.interfere, slot, jammed), partial(self.estimator.mark, slot)
            )
        else:
            interference = self.jammer.interfere(slot, jammed)
        listening = interference.listening if jammed is None else overhear
        if channel is None and self.genie_plays:
            channel = self._best_channel
            _choose_best_clear(means, interference.jammed, channel)
        if listening and self._timed:
            self.jammer.mark(slot)
        sent = self.sensor.transmit(slot, plant.measurement, plant.input, interference.emission, channel)
        if listening:
            self.heard_channel = self.jammer.listen(slot, sent.packet)
        if self._timed:  # the packet has left, so the jammer can stop while it is decoded
            got = self._meanwhile(
                partial(self.estimator.receive, slot, sent.packet, interference.emission),
                partial(self.jammer.release, slot),
            )
        else:
            got = self.estimator.receive(slot, sent.packet, interference.emission)

        _score(
            means,
            interference.jammed,
            sent.channel,
            sent.busy,
            sent.unknown,
            got.delivered,
            got.unknown,
            got.reward,
            self._feedback_loss,
            self._feedback_keys,
            slot,
            self._flags,
            self._scores,
            self.outcome,
        )
        self.sensor.learn(slot, self.outcome, self.feedback)
        plant.advance(slot, got.estimate, got.delivered)
        return HoppingRecord(
            sent.channel,
            self._jammed,
            sent.busy,
            self._unknown,
            got.delivered,
            self._reward,
            got.covariance,
            plant.squared_error,
            self._expected_reward,
            self._genie_reward,
            interference.jammed,
            plant.state,
            got.estimate,
            sent.probabilities,
        )

    def _meanwhile(self, wanted: Callable[[], T], other: Callable[[], None]) -> T:
        """Run two roles' phases side by side."""
        return cast(T, self._gather(call() for call in (wanted, other))[0])


@slot_kernel
def _choose_best_clear(means: Floats, jammed: Bools, channel: Ints) -> None:
    for run in range(channel.size):
        best, channel[run] = -math.inf, 0
        for candidate in range(means.shape[1]):
            if not jammed[run, candidate] and means[run, candidate] > best:
                best, channel[run] = means[run, candidate], candidate


@slot_kernel
def _score(
    means: Floats,
    jammed: Bools,
    channel: Ints,
    busy: Bools,
    sensing_unknown: Bools,
    delivered: Bools,
    reception_unknown: Bools,
    measured: Floats,
    feedback_loss: float,
    keys: Keys,
    slot: int,
    flags: Bools,
    scores: Floats,
    outcome: Ints,
) -> None:
    """The reward (POL eq. 3), what comes back to the sensor, and what a genie would have had."""
    for run in range(keys.size):
        hit = jammed[run, channel[run]]
        unknown = sensing_unknown[run] | (reception_unknown[run] & ~busy[run] & ~delivered[run])
        answered = delivered[run] and not (
            feedback_loss > 0.0 and uniform(keys[run], slot, 0) < feedback_loss
        )
        best = -math.inf
        for candidate in range(means.shape[1]):
            best = max(best, -math.inf if jammed[run, candidate] else means[run, candidate])
        flags[_JAMMED, run], flags[_UNKNOWN, run] = hit, unknown
        outcome[run] = UNKNOWN if unknown else BUSY if busy[run] else ACKNOWLEDGED if answered else UNANSWERED
        scores[_REWARD, run] = measured[run] if delivered[run] else 0.0
        scores[_FEEDBACK, run] = measured[run] if answered else 0.0
        scores[_EXPECTED, run] = 0.0 if hit else means[run, channel[run]]
        scores[_GENIE, run] = best if best > -math.inf else 0.0
