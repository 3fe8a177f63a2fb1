"""The remote estimator: takes the estimate that a packet carried, or else predicts."""

import math

import msgspec
import numpy as np

from rfduel.agents.agent import Agent, phase
from rfduel.agents.hopping.frontend import EstimatorFrontEnd
from rfduel.agents.hopping.linear import set_product
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.core.arrays import Bools, Emission, Floats, Ints
from rfduel.core.jit import slot_kernel

_CLOSED_LOOP, _A, _PROCESS_NOISE, _STEADY = range(4)


class Estimation(msgspec.Struct, array_like=True):
    delivered: Bools
    unknown: Bools
    reward: Floats
    """Meaningful where delivered."""
    estimate: Floats
    covariance: Floats
    """The trace of P."""


class Estimator(Agent):
    def __init__(self, settings: HoppingSettings, seeds: Ints, front_end: EstimatorFrontEnd) -> None:
        super().__init__(front_end)
        self._front_end = front_end
        model = PlantModel.from_settings(settings.plant)
        self._matrices = np.stack([model.closed_loop, model.a, model.process_noise, model.steady_covariance])
        self._estimate, self._previous = np.zeros((2, seeds.size, model.states))
        # The row after the runs' is working space.
        self._covariances = np.tile(model.steady_covariance, (seeds.size + 1, 1, 1))
        self._steady = np.ones(seeds.size, dtype=np.bool_)
        self._trace = np.zeros(seeds.size)

    @phase
    def receive(self, slot: int, packet: Emission, interference: Emission) -> Estimation:
        got = self._front_end.receive(slot, packet, interference)
        estimate, previous = self._previous, self._estimate
        self._estimate, self._previous = estimate, previous
        _track(
            self._matrices,
            got.delivered,
            got.estimate,
            previous,
            estimate,
            self._covariances,
            self._steady,
            self._trace,
        )
        return Estimation(got.delivered, got.unknown, got.reward, estimate, self._trace)


@slot_kernel
def _track(
    matrices: Floats,
    delivered: Bools,
    carried: Floats,
    previous: Floats,
    estimate: Floats,
    covariances: Floats,
    steady: Bools,
    trace: Floats,
) -> None:
    """POL eqs. 4 and 5. While a run is `steady`, its row of `covariances` is not kept up."""
    runs, states = estimate.shape
    set_product(estimate, matrices[_CLOSED_LOOP], previous)
    steady_trace = 0.0
    for index in range(states):
        steady_trace += matrices[_STEADY, index, index]
        for run in range(runs):
            estimate[run, index] = carried[run, index] if delivered[run] else estimate[run, index]
    for run in range(runs):
        trace[run] = steady_trace
        if not delivered[run]:
            for row in range(states):
                for column in range(states):
                    total = 0.0
                    for inner in range(states):
                        before = (
                            matrices[_STEADY, inner, column]
                            if steady[run]
                            else covariances[run, inner, column]
                        )
                        total += matrices[_A, row, inner] * before
                    covariances[runs, row, column] = total
            grown = 0.0
            for row in range(states):
                for column in range(states):
                    total = matrices[_PROCESS_NOISE, row, column]
                    for inner in range(states):
                        total += covariances[runs, row, inner] * matrices[_A, column, inner]
                    covariances[run, row, column] = total
                grown += covariances[run, row, row]
            trace[run] = grown if math.isfinite(grown) else math.inf
        steady[run] = delivered[run]
