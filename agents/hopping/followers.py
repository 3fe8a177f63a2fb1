"""The jammers that act on where they heard the experiment's own sensor."""

import numpy as np

from rfduel.agents.hopping.frontend import NO_CHANNEL
from rfduel.agents.hopping.jammers import jammed_widths
from rfduel.agents.hopping.policy import JammerBrief, JammerPolicy
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.jit import slot_kernel

_HABIT_KEPT = 0.9  # at each hearing, so that a habit is about the last ten


class Follower(JammerPolicy):
    """Jams every channel on which it heard the sensor in the last `memory_slots` slots."""

    listens = True

    def __init__(self, brief: JammerBrief) -> None:
        self._memory_slots = brief.settings.memory_slots
        self._until = np.zeros((brief.keys.size, brief.channels), dtype=np.int64)

    def choose(self, slot: int) -> Bools:
        return self._until >= slot

    def learn(self, slot: int, heard_channel: Ints) -> None:
        _follow(heard_channel, slot + self._memory_slots, self._until)


class HabitLearner(JammerPolicy):
    """Learns where the sensor goes after each channel, and jams the likeliest, up to `share` of the band."""

    listens = True

    def __init__(self, brief: JammerBrief) -> None:
        runs, channels = brief.keys.size, brief.channels
        self._widths = jammed_widths(brief)
        self._habits = np.zeros((runs, channels, channels))
        self._latest = np.full(runs, NO_CHANNEL)
        self._jammed = np.zeros((runs, channels), dtype=np.bool_)

    def choose(self, slot: int) -> Bools:
        _jam_likeliest(self._habits, self._latest, self._widths, self._jammed)
        return self._jammed

    def learn(self, slot: int, heard_channel: Ints) -> None:
        _count_hop(heard_channel, self._latest, self._habits)


@slot_kernel
def _follow(heard_channel: Ints, last_slot: int, until: Ints) -> None:
    for run in range(heard_channel.size):
        if heard_channel[run] != NO_CHANNEL:
            until[run, heard_channel[run]] = last_slot


@slot_kernel
def _count_hop(heard_channel: Ints, latest: Ints, habits: Floats) -> None:
    for run in range(heard_channel.size):
        if heard_channel[run] == NO_CHANNEL:
            continue
        if latest[run] != NO_CHANNEL:
            for channel in range(habits.shape[2]):
                habits[run, latest[run], channel] *= _HABIT_KEPT
            habits[run, latest[run], heard_channel[run]] += 1.0
        latest[run] = heard_channel[run]


@slot_kernel
def _jam_likeliest(habits: Floats, latest: Ints, widths: Ints, jammed: Bools) -> None:
    runs, channels = jammed.shape
    for run in range(runs):
        for channel in range(channels):
            jammed[run, channel] = False
        for _ in range(0 if latest[run] == NO_CHANNEL else widths[run, 0]):
            strongest, likeliest = 0.0, NO_CHANNEL
            for channel in range(channels):
                if not jammed[run, channel] and habits[run, latest[run], channel] > strongest:
                    strongest, likeliest = habits[run, latest[run], channel], channel
            if likeliest == NO_CHANNEL:
                break
            jammed[run, likeliest] = True
