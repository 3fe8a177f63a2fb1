"""The plant itself: the true state, which no agent sees."""

import math

import numpy as np

from rfduel.agents.hopping.linear import add_product, set_product
from rfduel.agents.hopping.model import PlantModel
from rfduel.core.arrays import Bools, Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import normal, stream_keys

RECENTRE_DEVIATIONS = 1e3
"""Beyond this many standard deviations, a float32 packet would start to round the noise away."""

# Planes of the arrays that the kernel takes; one argument each would cost more than a single run's slot.
_A, _FEEDBACK, _PROCESS_ROOT = range(3)
_STATE, _SET_ASIDE, _INPUT, _SHOWN, _SCRATCH, _NOISE = range(6)


class Plant:
    """x' = A x + u + w and y = C x + v (POL eqs. 1 and 2), with the control input u of `PlantModel`.

    In a long outage the state would outgrow floating point. Its distance from the estimate is then set
    aside and cancelled through the input, and keeps growing in the remote error until the next delivery.
    """

    def __init__(self, model: PlantModel, seeds: Ints) -> None:
        runs, outputs = seeds.size, len(model.c)
        self._dynamics = np.stack([model.a, model.closed_loop - model.a, model.process_root])
        self._c, self._measurement_root = model.c, model.measurement_root
        self._limit = RECENTRE_DEVIATIONS * np.where(model.spread > 0, model.spread, np.inf)
        self._keys = stream_keys(seeds, "plant")
        self._vectors = np.zeros((6, runs, model.states))
        self._output_noise = np.zeros((runs, outputs))
        self.measurement = np.zeros((runs, outputs))
        """What the sensor measures in the coming slot."""
        self.input = self._vectors[_INPUT]
        """The input that led to it."""
        self.state = self._vectors[_SHOWN]
        """The state in the slot just scored."""
        self.squared_error = np.zeros(runs)

        # Both estimates start at 0 and in the steady state, so x_0 is drawn from P-bar.
        _draw(stream_keys(seeds, "plant.start"), 0, 0, self._vectors[_NOISE])
        set_product(self._vectors[_STATE], model.steady_root, self._vectors[_NOISE])
        self.advance(0, np.zeros((runs, model.states)), np.ones(runs, dtype=np.bool_))

    def advance(self, slot: int, estimate: Floats, delivered: Bools) -> None:
        """Score this slot's remote estimate, apply its control, and move on to the next slot."""
        _advance(
            self._dynamics,
            self._c,
            self._measurement_root,
            self._limit,
            self._keys,
            slot,
            estimate,
            delivered,
            self._vectors,
            self._output_noise,
            self.measurement,
            self.squared_error,
        )


@slot_kernel
def _draw(keys: Keys, slot: int, first_index: int, noise: Floats) -> None:
    for index in range(noise.shape[1]):
        for run in range(keys.size):
            noise[run, index] = normal(keys[run], slot, first_index + index)


@slot_kernel
def _advance(
    dynamics: Floats,
    c: Floats,
    measurement_root: Floats,
    limit: Floats,
    keys: Keys,
    slot: int,
    estimate: Floats,
    delivered: Bools,
    vectors: Floats,
    output_noise: Floats,
    measurement: Floats,
    squared_error: Floats,
) -> None:
    state, aside, shown, scratch = vectors[_STATE], vectors[_SET_ASIDE], vectors[_SHOWN], vectors[_SCRATCH]
    control, noise, a = vectors[_INPUT], vectors[_NOISE], dynamics[_A]
    runs, states = state.shape

    squared_error[:] = 0.0
    recentring = False
    for index in range(states):
        for run in range(runs):
            kept = 0.0 if delivered[run] else aside[run, index]
            shown[run, index] = state[run, index] + kept
            error = shown[run, index] - estimate[run, index]
            squared_error[run] += math.inf if math.isnan(error) else error * error
            astray = state[run, index] - estimate[run, index]
            excess = astray if abs(astray) > limit[index] else 0.0
            scratch[run, index] = -excess
            noise[run, index] = aside[run, index] = kept + excess
            recentring |= noise[run, index] != 0.0

    set_product(control, dynamics[_FEEDBACK], estimate)
    if recentring:
        add_product(control, a, scratch)
        set_product(aside, a, noise)
    set_product(scratch, a, state)
    for index in range(states):
        for run in range(runs):
            state[run, index] = scratch[run, index] + control[run, index]
    _draw(keys, slot, 0, noise)
    add_product(state, dynamics[_PROCESS_ROOT], noise)

    _draw(keys, slot, states, output_noise)
    set_product(measurement, c, state)
    add_product(measurement, measurement_root, output_noise)
