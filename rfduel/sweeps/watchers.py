"""What a sweep notes of each slot beside the game's own tally: the curves' sums, and when a run settles.

A run has settled from the first slot after which, however far one looks, nine slots in ten are on
target. That is a cumulative sum which starts again whenever it falls below zero.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from rfduel.agents.secrecy.modes import spell_modes
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.jit import slot_kernel
from rfduel.scenario import HoppingScenario, Scenario

MISS_PENALTY = 9
NEAR_GENIE = 0.05
"""A hopping slot is on target if it gives up at most this share of the genie's expected reward."""


class Settling:
    def __init__(self, runs: int, first_slot: int = 1) -> None:
        self.credit = np.zeros(runs, dtype=np.int64)
        self.since = np.full(runs, first_slot, dtype=np.int64)

    def add_slot(self, slot: int, on_target: Bools) -> None:
        _settle(slot, on_target, self.credit, self.since)

    def columns(self, slots: int) -> dict[str, np.ndarray]:
        """A run counts as converged if it was settled for all of its last quarter."""
        converged = self.since <= 3 * slots // 4 + 1
        return {"converged": converged, "convergence_slot": np.where(converged, self.since, slots)}


class Watcher(ABC):
    series: ClassVar[tuple[str, ...]]

    def __init__(self, runs: int) -> None:
        self.sums, self.counted = np.zeros((len(self.series), runs)), np.zeros(runs)
        self._settling = Settling(runs)

    @abstractmethod
    def add_slot(self, slot: int, record: Any) -> None: ...

    def columns(self, slots: int) -> dict[str, np.ndarray]:
        """More metrics, with one value for each run."""
        return self._settling.columns(slots)


class HoppingWatcher(Watcher):
    series = ("estimation_error", "reward", "delivered", "missed_reward")

    def __init__(self, runs: int) -> None:
        super().__init__(runs)
        self._on_target = np.zeros(runs, dtype=np.bool_)

    def add_slot(self, slot: int, record: Any) -> None:
        _watch_hopping(
            record.covariance,
            record.reward,
            record.delivered,
            record.expected_reward,
            record.genie_reward,
            self.sums,
            self.counted,
            self._on_target,
        )
        self._settling.add_slot(slot, self._on_target)


class SecrecyWatcher(Watcher):
    """The target is to repeat one outcome: a power and the eavesdroppers' modes."""

    series = ("utility", "secrecy_rate", "power", "jammers")

    def __init__(self, runs: int, eavesdroppers: int) -> None:
        super().__init__(runs)
        self._bits = np.arange(eavesdroppers)
        self._powers = np.full((2, runs), math.nan)
        self._modes = np.zeros((3, runs), dtype=np.int64)
        self._streak = np.zeros(runs, dtype=np.int64)

    def add_slot(self, slot: int, record: Any) -> None:
        _watch_secrecy(
            record.utility,
            record.secrecy_rate,
            record.power,
            record.modes.T,
            self.sums,
            self.counted,
            self._modes[_NOW],
        )
        settling = self._settling
        _hold_outcome(
            slot, record.power, self._powers, self._modes, self._streak, settling.credit, settling.since
        )

    def columns(self, slots: int) -> dict[str, np.ndarray]:
        jamming = (self._modes[_HELD, :, None] >> self._bits) & 1 == 1
        outcome = {"final_power": self._powers[_HELD], "final_modes": spell_modes(jamming)}
        return super().columns(slots) | outcome


def watcher_for(scenario: Scenario, runs: int) -> Watcher:
    if isinstance(scenario, HoppingScenario):
        return HoppingWatcher(runs)
    return SecrecyWatcher(runs, scenario.eavesdropper_count)


_HELD, _PREVIOUS, _NOW = range(3)


@slot_kernel
def _settle(slot: int, on_target: Bools, credit: Ints, since: Ints) -> None:
    for run in range(credit.size):
        balance = credit[run] + (1 if on_target[run] else -MISS_PENALTY)
        credit[run] = max(balance, 0)
        since[run] = slot + 1 if balance < 0 else since[run]


@slot_kernel
def _watch_hopping(
    covariance: Floats,
    reward: Floats,
    delivered: Bools,
    expected: Floats,
    genie: Floats,
    sums: Floats,
    counted: Floats,
    on_target: Bools,
) -> None:
    # Short loops, because those are the ones that LLVM vectorises.
    for run in range(counted.size):
        sums[0, run] += covariance[run]
        sums[1, run] += reward[run]
    for run in range(counted.size):
        sums[2, run] += delivered[run]
        counted[run] += 1.0
    for run in range(counted.size):
        sums[3, run] += genie[run] - expected[run]
        on_target[run] = genie[run] - expected[run] <= NEAR_GENIE * abs(genie[run])


@slot_kernel
def _watch_secrecy(
    utility: Floats,
    secrecy_rate: Floats,
    power: Floats,
    jamming: Bools,
    sums: Floats,
    counted: Floats,
    modes: Ints,
) -> None:
    for run in range(counted.size):
        jammers, modes[run] = 0, 0
        for index in range(len(jamming)):
            jammers += jamming[index, run]
            modes[run] |= np.int64(jamming[index, run]) << index
        if not math.isnan(utility[run]):
            sums[0, run] += utility[run]
            sums[1, run] += secrecy_rate[run]
            sums[2, run] += power[run]
            sums[3, run] += jammers
            counted[run] += 1.0


@slot_kernel
def _hold_outcome(
    slot: int, power: Floats, powers: Floats, modes: Ints, streak: Ints, credit: Ints, since: Ints
) -> None:
    """When the held outcome has lost its credit, the present one takes over from where its streak began."""
    for run in range(power.size):
        now = modes[_NOW, run]
        repeated = (power[run] == powers[_PREVIOUS, run]) & (now == modes[_PREVIOUS, run])
        streak[run] = streak[run] * repeated + 1
        powers[_PREVIOUS, run], modes[_PREVIOUS, run] = power[run], now
        credit[run] += 1 if (power[run] == powers[_HELD, run]) & (now == modes[_HELD, run]) else -MISS_PENALTY
        if credit[run] < 0:
            powers[_HELD, run], modes[_HELD, run] = power[run], now
            credit[run], since[run] = streak[run], slot + 1 - streak[run]
