"""The sensor policies of the POL paper: POL, softmax (SM) and random (RP)."""

import numpy as np

from rfduel.agents.choice import choose_boltzmann, choose_uniformly
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, SensorBrief, SensorPolicy
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.jit import slot_kernel


class Softmax(SensorPolicy):
    """Boltzmann choice on each channel's average reward (eqs. 9 and 10), blind to the jammer.

    The temperature in slot t is temperature * cooling^(t - 1).
    """

    def __init__(self, brief: SensorBrief, period: int = 1) -> None:
        shape = (brief.keys.size, brief.channels)
        self._keys, self._settings = brief.keys, brief.settings
        self._busy_counts_as_zero = brief.settings.jammed_update == "zero"
        self._average, self._count = np.zeros(shape), np.zeros(shape)
        self._barred = list(np.zeros((period, *shape), dtype=np.bool_))
        self._channel = np.zeros(brief.keys.size, dtype=np.int64)
        self.probabilities = np.zeros(shape)

    def choose(self, slot: int) -> Ints:
        temperature = self._settings.temperature * self._settings.cooling ** (slot - 1)
        barred = self._barred[(slot - 1) % len(self._barred)]
        choose_boltzmann(
            self._average, barred, temperature, self._keys, slot, self.probabilities, self._channel
        )
        return self._channel

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        _average(channel, outcome, reward, self._busy_counts_as_zero, self._average, self._count)


class Pol(Softmax):
    """Period online learning: softmax over the channels not yet found busy in this phase (eq. 11)."""

    def __init__(self, brief: SensorBrief) -> None:
        super().__init__(brief, brief.period)

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        super().learn(slot, channel, outcome, reward)
        _bar_busy(channel, outcome, self._barred[(slot - 1) % len(self._barred)])


class RandomSensor(SensorPolicy):
    """Every channel with equal probability."""

    def __init__(self, brief: SensorBrief) -> None:
        self._keys, self._channels = brief.keys, brief.channels
        self._channel = np.zeros(brief.keys.size, dtype=np.int64)
        self.probabilities = np.full((brief.keys.size, brief.channels), 1 / brief.channels)

    def choose(self, slot: int) -> Ints:
        choose_uniformly(self._channels, self._keys, slot, self._channel)
        return self._channel


@slot_kernel
def _average(
    channel: Ints, outcome: Ints, reward: Floats, busy_counts_as_zero: bool, average: Floats, count: Floats
) -> None:
    for run in range(channel.size):
        if outcome[run] == ACKNOWLEDGED or (busy_counts_as_zero and outcome[run] == BUSY):
            chosen = channel[run]
            count[run, chosen] += 1.0
            average[run, chosen] += (reward[run] - average[run, chosen]) / count[run, chosen]


@slot_kernel
def _bar_busy(channel: Ints, outcome: Ints, barred: Bools) -> None:
    channels = barred.shape[1]
    for run in range(channel.size):
        if outcome[run] == BUSY:
            barred[run, channel[run]] = True
            listed = 0
            for other in range(channels):
                listed += barred[run, other]
            if listed == channels:  # false alarms can bar them all: start this phase again
                for other in range(channels):
                    barred[run, other] = False
