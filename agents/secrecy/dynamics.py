"""The mean dynamics of HQLA (eqs. 36 to 39), and where they come to rest (eqs. 40 and 41)."""

from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.logit import Expectation, strategies, trace_logit
from rfduel.agents.secrecy.payoffs import Payoffs, profile_probabilities
from rfduel.agents.secrecy.settings import LearningSettings
from rfduel.core.arrays import Floats

COLDEST = 1e-4
"""Colder learners are solved at this temperature, since the equations grow too stiff."""
_MAX_STEPS = 400
_SETTLING_TIME_CONSTANTS = 40
_AT_REST = 1e-3


class Dynamics(NamedTuple):
    slot: Floats
    """The integrator's own steps. They go on past the last slot, at its temperature, to come to rest."""
    power_probability: Floats
    """(slots, powers)"""
    jam_probability: Floats
    """(slots, eavesdroppers)"""


class RestPoint(NamedTuple):
    temperature: float
    power_probability: Floats
    jam_probability: Floats
    utility: float
    reached: bool
    """False if the dynamics had not settled. It is then the rest point that cooling leads to."""


def learning_dynamics(payoffs: Payoffs, learning: LearningSettings, slots: int) -> tuple[Dynamics, RestPoint]:
    """Integrates dQ/dt = rate (U - Q) from Q = 0, with Boltzmann strategies at each slot's temperature.

    At a constant temperature these are eqs. 38 and 39. Unlike Algorithm 1, they update every action in
    every slot. The rest point is that of the last slot's temperature.
    """
    from scipy.integrate import LSODA

    def temperature(slot: float) -> float:
        cooled = learning.temperature * learning.cooling ** min(slot, slots)
        return float(max(learning.min_temperature, cooled, COLDEST))

    def drift(slot: float, values: Floats) -> Floats:
        return learning.rate * (Expectation(payoffs, values / temperature(slot)).values - values)

    def jacobian(slot: float, values: Floats) -> Floats:
        slopes = Expectation(payoffs, values / temperature(slot)).jacobian() / temperature(slot)
        return learning.rate * (slopes - np.eye(values.size))

    final = temperature(slots)
    start = np.zeros(payoffs.powers.size + payoffs.eavesdroppers)
    end = slots + _SETTLING_TIME_CONSTANTS / learning.rate
    solver = LSODA(drift, 0.0, start, end, rtol=1e-3, atol=1e-2 * final, jac=jacobian)
    times, path = [0.0], [strategies(payoffs, start)]
    while solver.status == "running" and len(times) <= _MAX_STEPS and solver.step() is None:
        times.append(solver.t)
        path.append(strategies(payoffs, solver.y / temperature(solver.t)))

    logits = solver.y / final
    here, next_ = (strategies(payoffs, at) for at in (logits, Expectation(payoffs, logits).values / final))
    moved = np.abs(np.concatenate(here) - np.concatenate(next_)).max()
    reached = bool(solver.status == "finished" and moved < _AT_REST)
    power, jam = here if reached else strategies(payoffs, trace_logit(payoffs, final))
    utility = float(power @ payoffs.utility @ profile_probabilities(jam))
    dynamics = Dynamics(np.array(times), *map(np.array, zip(*path, strict=True)))
    return dynamics, RestPoint(final, power, jam, utility, reached)
