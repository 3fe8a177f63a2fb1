"""Logit equilibria: the rest points of Boltzmann learners, and Nash equilibria in the cold limit.

A point is Alice's values, one for each power, then each eavesdropper's advantage in jamming.
Divided by the temperature, they are the logits of eqs. 33 and 35.
"""

import numpy as np

from rfduel.agents.secrecy.payoffs import Payoffs, profile_probabilities
from rfduel.core.arrays import Floats
from rfduel.core.errors import RunError

_NEGLIGIBLE = 1e-14
_MAX_STEPS = 5000
_MAX_CORRECTIONS = 8
_CROSSING_STEP = 1e-4


def strategies(payoffs: Payoffs, logits: Floats) -> tuple[Floats, Floats]:
    """The chance of each power, and each eavesdropper's chance of jamming."""
    alice, eavesdroppers = np.split(logits, [payoffs.powers.size])
    weights = np.exp(alice - alice.max())
    return weights / weights.sum(), (1 + np.tanh(eavesdroppers / 2)) / 2


def expected_values(payoffs: Payoffs, logits: Floats) -> Floats:
    """What each action is worth against everyone else's strategy. Alice's count from her first power's."""
    return _Expectation(payoffs, logits).values


class _Expectation:
    def __init__(self, payoffs: Payoffs, logits: Floats) -> None:
        self._power, self._jam = strategies(payoffs, logits)
        chances = profile_probabilities(self._jam)
        likely = np.flatnonzero(chances > _NEGLIGIBLE)
        # Cold players use few profiles, and a large game is too slow to sum in full.
        kept = likely if 32 * likely.size < chances.size else slice(None)
        self._chances, self._jamming = chances[kept], payoffs.jamming[kept]
        self._utility, self._advantage = payoffs.utility[:, kept], payoffs.jam_advantage[:, :, kept]
        self._advantage_by_power = self._advantage @ self._chances
        alice = self._utility @ self._chances
        self.values: Floats = np.concatenate((alice - alice[0], self._power @ self._advantage_by_power))

    def jacobian(self) -> Floats:
        """d values / d logits"""
        levels = self._power.size
        shifts = self._chances[:, None] * (self._jamming - self._jam)
        jacobian = np.zeros((self.values.size, self.values.size))
        alice = self._utility @ shifts
        jacobian[:levels, levels:] = alice - alice[0]
        jacobian[levels:, :levels] = (self._advantage_by_power - self.values[levels:]).T * self._power
        jacobian[levels:, levels:] = np.tensordot(self._power, self._advantage, 1) @ shifts
        return jacobian


def trace_logit(payoffs: Payoffs, temperature: float) -> Floats:
    """The logits of the equilibrium at `temperature` that is reached by cooling from uniform play.

    Follows logits = coldness * values(logits) by arc length, since the path may fold back in coldness.
    """
    size, goal = payoffs.powers.size + payoffs.eavesdroppers, 1 / temperature
    point, along_coldness = np.zeros(size + 1), np.eye(size + 1)[-1]
    tangent, orientation = _tangent(_linearise(payoffs, point)[1], along_coldness)
    step = 0.1
    for _ in range(_MAX_STEPS):
        last = point[-1] + step * tangent[-1] >= goal
        length = (goal - point[-1]) / tangent[-1] if last else step
        found = _correct(payoffs, point + length * tangent, along_coldness if last else tangent)
        if found is not None:
            turned, side = _tangent(found[1], tangent)
            # The orientation flips where two branches cross, or where a long step has jumped to another.
            same_branch = side == orientation or length < _CROSSING_STEP * (1 + point[-1])
            if same_branch and turned @ tangent > 0.95 and (last or found[0][-1] < goal):
                point, tangent, orientation, step = found[0], turned, side, 2 * length
                if last:
                    return point[:-1]
                continue
        step = length / 3
    raise RunError("the solver lost the path to a mixed equilibrium")


def _linearise(payoffs: Payoffs, point: Floats) -> tuple[Floats, Floats]:
    logits, coldness = point[:-1], point[-1]
    expectation = _Expectation(payoffs, logits)
    slopes = np.column_stack((np.eye(logits.size) - coldness * expectation.jacobian(), -expectation.values))
    return logits - coldness * expectation.values, slopes


def _tangent(slopes: Floats, previous: Floats) -> tuple[Floats, float]:
    """The path's direction, and its orientation."""
    system = np.vstack((slopes, previous))
    tangent = np.linalg.solve(system, np.eye(previous.size)[-1])
    return tangent / np.linalg.norm(tangent), np.linalg.slogdet(system).sign


def _correct(payoffs: Payoffs, point: Floats, normal: Floats) -> tuple[Floats, Floats] | None:
    """Newton's method in the plane of this normal. None unless it closes in at once, on the same branch."""
    allowed = 0.2
    for _ in range(_MAX_CORRECTIONS):
        residual, slopes = _linearise(payoffs, point)
        try:
            correction = np.linalg.solve(np.vstack((slopes, normal)), np.append(residual, 0.0))
        except np.linalg.LinAlgError:
            return None
        size = np.max(np.abs(correction) / (1 + np.abs(point)))
        if not size < allowed:
            return None
        point, allowed = point - correction, size / 2
        if size < 1e-6:
            return point, slopes
    return None
