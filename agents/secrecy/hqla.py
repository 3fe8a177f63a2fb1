"""The policies of the HQLA paper. Its SAQL and RS pit `Hqla` against `RandomPlayer`."""

import math

import numpy as np

from rfduel.agents.choice import choose_boltzmann, choose_uniformly
from rfduel.agents.secrecy.policy import SecrecyBrief, SecrecyPolicy
from rfduel.core.arrays import Floats, Ints
from rfduel.core.jit import kernel


class Hqla(SecrecyPolicy):
    """Algorithm 1 as printed: stateless Q-learning (eqs. 32, 34) with Boltzmann choice (eqs. 33, 35).

    The sensed power is not used, and only the action played is updated.
    """

    def __init__(self, brief: SecrecyBrief) -> None:
        shape = (brief.keys.size, brief.actions)
        self._keys, self._learning = brief.keys, brief.learning
        self._values = np.zeros(shape)
        self._none_barred = np.zeros(shape, dtype=np.bool_)
        self._action = np.zeros(brief.keys.size, dtype=np.int64)
        self.probabilities = np.zeros(shape)

    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        learning = self._learning
        temperature = max(learning.min_temperature, learning.temperature * learning.cooling**slot)
        choose_boltzmann(
            self._values, self._none_barred, temperature, self._keys, slot, self.probabilities, self._action
        )
        return self._action

    def learn(self, slot: int, action: Ints, utility: Floats) -> None:
        _update(self._values, action, utility, self._learning.rate)


class RandomPlayer(SecrecyPolicy):
    """Every action with equal probability."""

    def __init__(self, brief: SecrecyBrief) -> None:
        self._keys, self._actions = brief.keys, brief.actions
        self._action = np.zeros(brief.keys.size, dtype=np.int64)
        self.probabilities = np.full((brief.keys.size, brief.actions), 1 / brief.actions)

    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        choose_uniformly(self._actions, self._keys, slot, self._action)
        return self._action


@kernel
def _update(values: Floats, action: Ints, utility: Floats, rate: float) -> None:
    for run in range(action.size):
        if not math.isnan(utility[run]):
            values[run, action[run]] += rate * (utility[run] - values[run, action[run]])
