"""Random choice among actions, along the runs axis."""

import math

import numpy as np

from rfduel.core.arrays import Bools, Floats, Ints, Keys
from rfduel.core.jit import kernel
from rfduel.core.streams import uniform

MIN_TEMPERATURE = 1e-300  # keeps 1 / temperature finite at any reward scale
_NEGLIGIBLE_EXPONENT = -40.0  # exp() of less is below the resolution of a uniform draw


@kernel
def choose_boltzmann(
    values: Floats,
    barred: Bools,
    temperature: float,
    keys: Keys,
    slot: int,
    probabilities: Floats,
    choice: Ints,
) -> None:
    """Draw each run's action with probability proportional to exp(value / temperature).

    `barred` actions get probability 0; each run needs one that is not.
    """
    runs, actions = values.shape
    coldness = 1.0 / max(temperature, MIN_TEMPERATURE)
    for run in range(runs):
        best = -math.inf
        for action in range(actions):
            value = -math.inf if barred[run, action] else values[run, action]
            probabilities[run, action] = value
            best = max(best, value)
        total = 0.0
        for action in range(actions):
            exponent = (probabilities[run, action] - best) * coldness
            weight = 1.0 if exponent == 0.0 else 0.0
            if _NEGLIGIBLE_EXPONENT < exponent < 0.0:
                weight = math.exp(exponent)
            probabilities[run, action] = weight
            total += weight
        threshold = uniform(keys[run], slot, 0) * total
        share, cumulative, chosen = 1.0 / total, 0.0, 0
        for action in range(actions):
            cumulative += probabilities[run, action]
            chosen += cumulative <= threshold
            probabilities[run, action] *= share
        choice[run] = chosen


@kernel
def choose_uniformly(actions: int, keys: Keys, slot: int, choice: Ints) -> None:
    """Draw each run's action with equal probabilities."""
    for run in range(keys.size):
        choice[run] = int(uniform(keys[run], slot, 0) * actions)


def certain(choice: Ints, actions: int) -> Floats:
    """The distribution of a choice that was not drawn: 1 for the action taken."""
    probabilities = np.zeros((choice.size, actions))
    _mark(choice, probabilities)
    return probabilities


@kernel
def _mark(choice: Ints, probabilities: Floats) -> None:
    for run in range(choice.size):
        probabilities[run, choice[run]] = 1.0
