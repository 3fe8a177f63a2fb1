"""Random choice among actions, along the runs axis."""

import math

import numpy as np

from rfduel.core.arrays import Bools, Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import uniform

MIN_TEMPERATURE = 1e-300  # keeps 1 / temperature finite at any reward scale
_NEGLIGIBLE_EXPONENT = -40.0  # exp() of less is below the resolution of a uniform draw


@slot_kernel
def _exp(exponent: float) -> float:
    """exp(x) for x <= 0, to 13 digits. Unlike libm's it vectorises, with the same bits in each lane."""
    reduced, series = max(exponent, _NEGLIGIBLE_EXPONENT) / 256, 1.0
    for reciprocal in (1 / 10, 1 / 9, 1 / 8, 1 / 7, 1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 1.0):
        series = 1.0 + series * (reduced * reciprocal)
    for _ in range(8):
        series *= series
    return series if exponent > _NEGLIGIBLE_EXPONENT else 0.0


@slot_kernel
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
            value = values[run, action]
            probabilities[run, action] = value = -math.inf if barred[run, action] else value
            best = value if value > best else best
        for action in range(actions):
            probabilities[run, action] = (probabilities[run, action] - best) * coldness
    weights = probabilities.flat
    for index in range(runs * actions):
        weights[index] = _exp(weights[index])
    for run in range(runs):
        total = 0.0
        for action in range(actions):
            total += probabilities[run, action]
        threshold = uniform(keys[run], slot, 0) * total
        share, cumulative, chosen = 1.0 / total, 0.0, 0
        for action in range(actions):
            cumulative += probabilities[run, action]
            chosen += cumulative <= threshold
            probabilities[run, action] *= share
        choice[run] = chosen


@slot_kernel
def choose_uniformly(actions: int, keys: Keys, slot: int, choice: Ints) -> None:
    """Draw each run's action with equal probabilities."""
    for run in range(keys.size):
        choice[run] = int(uniform(keys[run], slot, 0) * actions)


def certain(choice: Ints, actions: int) -> Floats:
    """The distribution of a choice that was not drawn: 1 for the action taken."""
    probabilities = np.zeros((choice.size, actions))
    set_certain(choice, probabilities)
    return probabilities


@slot_kernel
def set_certain(choice: Ints, probabilities: Floats) -> None:
    """`certain`, in place."""
    for run in range(choice.size):
        for action in range(probabilities.shape[1]):
            probabilities[run, action] = action == choice[run]
