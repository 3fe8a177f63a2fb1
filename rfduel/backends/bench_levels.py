"""Brings a bench's measured gains and a scenario's together, one way or the other.

Emulated channels make the bench look like the scenario. Measured ones make the scenario look like the bench.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from rfduel.backends.iq import gains_at_noise
from rfduel.core.arrays import Floats
from rfduel.hil.calibration import Calibration
from rfduel.hil.sounding_signals import STEPS_DB
from rfduel.radio.plan import ChannelPlan
from rfduel.scenario import Scenario

TINY = 1e-30

_TOLERANCE_DB = 1.0
_MOST_STEP_ERROR_DB = 3.0


class Levels(NamedTuple):
    """What one role's radio does digitally in a slot. All are powers."""

    transmitted: float
    """The share of its interference that leaves the radio."""
    injected: Floats
    """The gain at which each node's emission is added to what it receives."""
    noise: float
    """Added to what it receives."""


class BenchLevels(ABC):
    """Each game has its own. Arrays follow the order of the scenario's roles."""

    def __init__(self, roles: list[str], plan: ChannelPlan, calibration: Calibration, emulated: bool) -> None:
        self.calibration, self.emulated = calibration, emulated
        self._burst_gain, self._jam_gain = gains_at_noise(plan, 1.0)
        self._noise = np.zeros(len(roles))
        for role, station in calibration.stations.items():
            self._noise[roles.index(role)] = mean_power(station.noise_dbfs) if station.noise_dbfs else 0

    @abstractmethod
    def of(self, role: str) -> Callable[[int], Levels]:
        """The role's levels in each slot."""

    @abstractmethod
    def measured_scenario(self) -> Scenario:
        """The scenario with the bench's gains. A path that the bench lacks keeps the scenario's."""

    @abstractmethod
    def _needed_snr_db(self) -> dict[tuple[str, str], float]:
        """The most that the scenario asks of each (source, target)."""

    def unreached(self) -> list[str]:
        """Where the bench falls short of the scenario, in sentences."""
        notes = [
            f"{link.source} overloads the receiver of {link.target}. Lower a gain, or add attenuation."
            for link in self.calibration.links
            if link.clipped
        ]
        for (source, target), needed_db in self._needed_snr_db().items():
            link = self.calibration.link(source, target)
            if link is None:
                notes.append(f"{target} does not hear {source}.")
            elif self.emulated and (reached_db := min(link.sinr_db)) < needed_db - _TOLERANCE_DB:
                notes.append(
                    f"From {source} to {target} the scenario needs an SNR of {needed_db:.1f} dB, and the "
                    f"bench reaches {reached_db:.1f} dB, so the best rates come out lower."
                )
        return notes

    def power_steps_db(self, role: str) -> tuple[list[float], list[float]]:
        """The levels that the role sent and those that were heard, rising to full amplitude at 0 dB.

        Drivers cut samples down to whole steps of the converter, so a weak signal comes out weaker still.
        The lists begin where that can still be made up for.
        """
        heard = (link.steps_db for link in self.calibration.links if link.source == role)
        steps = zip((0.0, *STEPS_DB), (0.0, *max(heard, key=len, default=[])), strict=False)
        usable = list(takewhile(lambda step: abs(step[0] - step[1]) < _MOST_STEP_ERROR_DB, steps))[::-1]
        return [sent for sent, _ in usable], [heard for _, heard in usable]

    def _over_noise_db(self, source: str, target: str, gain_at_noise: float) -> Floats:
        """On each channel. `gain_at_noise` says of which signal."""
        link = self.calibration.link(source, target)
        gain_db = np.array(link.gain_db) if link else decibels(0.0)
        return np.asarray(gain_db - self.calibration.stations[target].noise_dbfs - decibels(gain_at_noise))


def mean_power(levels_db: list[float]) -> float:
    return float(np.mean(10 ** (np.array(levels_db) / 10)))


def decibels(ratios: float | Floats) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(ratios, TINY)))
