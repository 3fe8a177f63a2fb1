"""Logit equilibria: the rest points of Boltzmann learners, and Nash equilibria in the cold limit.

A point is Alice's values, one for each power, then each eavesdropper's advantage in jamming.
Divided by the temperature, they are the logits of eqs. 33 and 35.
"""

import numpy as np

from rfduel.agents.secrecy.payoffs import Payoffs, profile_probabilities
from rfduel.core.arrays import Floats
from rfduel.core.errors import RunError

_NEGLIGIBLE = 1e-12
_MAX_STEPS = 5000
_MAX_CORRECTIONS = 8


def strategies(payoffs: Payoffs, logits: Floats) -> tuple[Floats, Floats]:
    """The chance of each power, and each eavesdropper's chance of jamming."""
    alice, eavesdroppers = np.split(logits, [payoffs.powers.size])
    weights = np.exp(alice - alice.max())
    return weights / weights.sum(), (1 + np.tanh(eavesdroppers / 2)) / 2


class Expectation:
    """What each action is worth against the others' strategies. Alice's count from her first power's."""

    def __init__(self, payoffs: Payoffs, logits: Floats) -> None:
        self._power, self._jam = strategies(payoffs, logits)
        chances = profile_probabilities(self._jam)
        likely = np.flatnonzero(chances > _NEGLIGIBLE)
        # Cold players use few profiles, and a large game is too slow to sum in full.
        tables: tuple[np.ndarray, ...] = chances, payoffs.jamming.T, payoffs.utility, payoffs.jam_advantage
        if 16 * likely.size < chances.size:
            tables = tuple(table.take(likely, axis=-1) for table in tables)
        self._chances, self._jamming, self._utility, self._advantage = tables
        rows = self._advantage.reshape(-1, self._chances.size)
        self._advantage_by_power = (rows @ self._chances).reshape(self._advantage.shape[:2])
        alice = self._utility @ self._chances
        self.values: Floats = np.concatenate((alice - alice[0], self._power @ self._advantage_by_power))

    def jacobian(self) -> Floats:
        """d values / d logits"""
        levels = self._power.size
        shifts = self._chances[:, None] * (self._jamming.T - self._jam)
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
    path = _Path(payoffs, 1 / temperature)
    point, along_coldness = np.append(path.bias, 0.0), np.eye(path.bias.size + 1)[-1]
    tangent, orientation = _tangent(path.linearise(point)[1], along_coldness)
    step = 0.1
    for _ in range(_MAX_STEPS):
        last = point[-1] + step * tangent[-1] >= path.goal
        length = (path.goal - point[-1]) / tangent[-1] if last else step
        found = path.correct(point + length * tangent, along_coldness if last else tangent)
        if found is not None:
            turned, side = _tangent(found[1], tangent)
            on_the_branch = side == orientation and turned @ tangent > 0.95
            if on_the_branch and last:
                return found[0][:-1]
            if on_the_branch and found[0][-1] < path.goal:
                point, tangent, step = found[0], turned, 2 * length
                continue
        step = length / 3
    raise RunError("the solver lost the path to a mixed equilibrium")


class _Path:
    """Points are the logits, then the coldness."""

    def __init__(self, payoffs: Payoffs, goal: float) -> None:
        self._payoffs, self.goal = payoffs, goal
        self.bias = 0.1 * np.sin(1.0 + np.arange(payoffs.powers.size + payoffs.eavesdroppers))
        """Breaks the ties at which a symmetric game's path would fork. It fades to 0 at the goal."""

    def linearise(self, point: Floats) -> tuple[Floats, Floats]:
        logits, coldness = point[:-1], point[-1]
        expectation = Expectation(self._payoffs, logits)
        drift = expectation.values - self.bias / self.goal
        slopes = np.column_stack((np.eye(logits.size) - coldness * expectation.jacobian(), -drift))
        return logits - self.bias - coldness * drift, slopes

    def correct(self, point: Floats, normal: Floats) -> tuple[Floats, Floats] | None:
        """Newton's method in the plane of this normal. None unless it closes in at once."""
        allowed = 0.2
        for _ in range(_MAX_CORRECTIONS):
            residual, slopes = self.linearise(point)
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


def _tangent(slopes: Floats, previous: Floats) -> tuple[Floats, float]:
    """The path's direction, and its orientation, which flips when a step has jumped to another branch."""
    system = np.vstack((slopes, previous))
    tangent = np.linalg.solve(system, np.eye(previous.size)[-1])
    return tangent / np.linalg.norm(tangent), np.linalg.slogdet(system).sign
