"""Brings a bench's measured gains and a scenario's together, one way or the other.

Emulated channels make the bench look like the scenario. Measured ones make the scenario look like the bench.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rfduel.agents.hopping.settings import ChannelSettings
from rfduel.agents.secrecy.geometry import Geometry, snapshot
from rfduel.agents.secrecy.settings import ALICE, FIRST_EAVESDROPPER
from rfduel.backends.iq import gains_at_noise
from rfduel.core.arrays import Floats
from rfduel.hil.calibration import Calibration
from rfduel.hil.interlock import bench_plan
from rfduel.hil.sounding_signals import STEPS_DB
from rfduel.scenario import HoppingScenario, Scenario, SecrecyScenario

_TINY = 1e-30
_TOLERANCE_DB = 1.0
_AUDIBLE_INR_DB = 3.0
_DECODABLE_DB = 4.0
_MOST_STEP_ERROR_DB = 3.0
_MEASURED_STD = 0.13  # bit/s/Hz: the error of a rate that is measured over one packet


class Levels(NamedTuple):
    """What one role's radio does digitally in a slot. All are powers."""

    transmitted: float
    """The share of its interference that leaves the radio."""
    injected: Floats
    """The gain at which each node's emission is added to what it receives."""
    noise: float
    """Added to what it receives."""


class BenchLevels:
    """Matrices are (source, target), in the order of the scenario's roles."""

    def __init__(self, scenario: Scenario, calibration: Calibration, emulated: bool = False) -> None:
        self.scenario, self.calibration, self.emulated = scenario, calibration, emulated
        roles = scenario.roles
        plan = bench_plan(channel_count(scenario), calibration.sample_rate, calibration.center_hz)
        self._burst_gain, self._jam_gain = gains_at_noise(plan, 1.0)
        self._transmits = np.array([calibration.transmits(role) for role in roles])
        self._noise = np.zeros(len(roles))
        for role, station in calibration.stations.items():
            self._noise[roles.index(role)] = _mean_power(station.noise_dbfs) if station.noise_dbfs else 0
        self._gains = np.zeros((len(roles), len(roles)))
        for link in calibration.links:
            self._gains[roles.index(link.source), roles.index(link.target)] = _mean_power(link.gain_db)

    def of(self, role: str) -> Callable[[int], Levels]:
        """The role's levels in each slot."""
        scenario, node = self.scenario, self.scenario.roles.index(role)
        if isinstance(scenario, SecrecyScenario):
            geometry = Geometry(scenario, np.array([scenario.seed]))
            return lru_cache(1)(lambda slot: self._secrecy(_ratios(scenario, geometry, slot), node))
        rise = 10 ** (self._noise_rise_db() / 10) if role == "estimator" else 1.0
        inr = 0 if self.calibration.transmits("jammer") else 10 ** (scenario.ether.jammer_inr_db / 10)
        noise = float(self._noise[node])
        levels = Levels(1.0, np.array([0, 0, inr * self._jam_gain * noise * rise]), noise * (rise - 1))
        return lambda slot: levels

    def power_steps_db(self, role: str) -> tuple[list[float], list[float]]:
        """The levels that the role sent and those that were heard, rising to full amplitude at 0 dB.

        Drivers cut samples down to whole steps of the converter, so a weak signal comes out weaker still.
        The lists begin where that can still be made up for.
        """
        heard = (link.steps_db for link in self.calibration.links if link.source == role)
        steps = zip((0.0, *STEPS_DB), (0.0, *max(heard, key=len, default=[])), strict=False)
        usable = list(takewhile(lambda step: abs(step[0] - step[1]) < _MOST_STEP_ERROR_DB, steps))[::-1]
        return [sent for sent, _ in usable], [heard for _, heard in usable]

    def full_snr_db(self) -> Floats:
        """Hopping: what the estimator measures on each channel, when the sensor sends at full amplitude."""
        return self.snr_db("sensor", "estimator") - self._noise_rise_db()

    def _noise_rise_db(self) -> float:
        """Hopping: where the sensor cannot send weakly enough, the estimator adds noise instead."""
        least_db = self.snr_db("sensor", "estimator").max() + self.power_steps_db("sensor")[1][0]
        return max(float(least_db) - self.scenario.signal.lowest_snr_db, 0.0) * self.emulated

    def snr_db(self, source: str, target: str, interference: bool = False) -> Floats:
        """On each channel: a full burst over the noise, or the interferer at full level over the noise."""
        link, noise_dbfs = self.calibration.link(source, target), self.calibration.stations[target].noise_dbfs
        unit_db = _decibels(self._jam_gain if interference else self._burst_gain)
        snr_db: Floats = np.array(link.gain_db if link else _decibels(0.0)) - noise_dbfs - unit_db
        return snr_db

    def measured_scenario(self) -> Scenario:
        """The scenario with the bench's gains. A path that the bench lacks keeps the scenario's."""
        scenario, calibration = self.scenario, self.calibration
        if isinstance(scenario, HoppingScenario):
            link = calibration.link("sensor", "estimator")
            sinr_db = np.array(link.sinr_db) if link else self.snr_db("sensor", "estimator")
            mean = np.log2(1 + 10 ** (sinr_db / 10)).round(3).tolist()
            return replace(scenario, channels=ChannelSettings(mean=mean, std=_MEASURED_STD))
        ratios = _ratios(scenario, Geometry(scenario, np.array([scenario.seed])), 1)
        gains_db = _decibels(ratios) - _decibels(_powers(scenario))[:, None]
        for source in filter(calibration.transmits, scenario.roles):
            row = scenario.roles.index(source)
            for target in (role for role, station in calibration.stations.items() if station.noise_dbfs):
                link = calibration.link(source, target)
                if row == ALICE and link:
                    full_db = link.sinr_db[0]
                else:
                    full_db = self.snr_db(source, target, row != ALICE)[0] + scenario.signal.jammer_level_db
                gains_db[row, scenario.roles.index(target)] = full_db - _decibels(_powers(scenario)[row])
        matrix = gains_db.clip(-300, 300).round(2).tolist()
        fixed = replace(snapshot(scenario, 1), cost_changes=scenario.cost_changes)
        return replace(fixed, propagation=replace(scenario.propagation, gains_db=matrix))  # type: ignore[return-value]

    def unreached(self) -> list[str]:
        """Where the bench falls short of the scenario, in sentences."""
        scenario = self.scenario
        notes = [
            f"{link.source} overloads the receiver of {link.target}. Lower a gain, or add attenuation."
            for link in self.calibration.links
            if link.clipped
        ]
        if isinstance(scenario, HoppingScenario):
            wanted_db = {("sensor", "estimator"): scenario.signal.highest_snr_db}
            notes += self._weak_jamming() if self.calibration.transmits("jammer") else []
        else:
            ratios = _ratios(scenario, Geometry(scenario, np.array([scenario.seed])), 1)
            wanted_db = {
                ("alice", role): float(_decibels(ratios[ALICE, node]))
                for node, role in enumerate(scenario.roles)
                if node != ALICE and role in self.calibration.stations
            }
        for (source, target), want_db in wanted_db.items():
            link = self.calibration.link(source, target)
            if link is None:
                notes.append(f"{target} does not hear {source}.")
            elif self.emulated and (reached_db := min(link.sinr_db)) < want_db - _TOLERANCE_DB:
                notes.append(
                    f"From {source} to {target} the scenario needs an SNR of {want_db:.1f} dB, and the bench "
                    f"reaches {reached_db:.1f} dB, so the best rates come out lower."
                )
        return notes

    def _weak_jamming(self) -> list[str]:
        signal, advice = self.scenario.signal, "Raise radios.jammer.tx_gain_db."
        at_sensor_db, at_estimator_db = (
            self.snr_db("jammer", role, interference=True).min() + signal.jammer_level_db
            for role in ("sensor", "estimator")
        )
        best_db = signal.highest_snr_db + self._noise_rise_db() if self.emulated else self.full_snr_db().max()
        if at_sensor_db < _AUDIBLE_INR_DB:
            return [f"The sensor can hardly hear the jammer. {advice}"]
        if best_db - at_estimator_db > _DECODABLE_DB:
            return [f"A strong packet that is sent on a jammed channel may get through. {advice}"]
        return []

    def _secrecy(self, ratios: Floats, node: int) -> Levels:
        """Alice sends at her own level. Each receiver adds the noise that gives it the scenario's SNR.

        Where it has too much noise already, the jammers still keep their ratio to Alice. A jammer has one
        level for all receivers, so it sends what its weakest path needs, and the others add the rest.
        """
        gains, noise = self._gains, self._noise
        if self.emulated:
            needed = gains[ALICE] / (self._burst_gain * np.maximum(ratios[ALICE], _TINY))
            noise = np.where(gains[ALICE] > 0, needed, noise)
        wanted = ratios * self._jam_gain * noise
        wanted[:FIRST_EAVESDROPPER] = 0
        if self.emulated:
            shares = np.divide(wanted, gains, out=np.ones_like(gains), where=(gains > 0) & (noise > 0))
            shares = shares.min(axis=1) * self._transmits
            injected = np.maximum(wanted - shares[:, None] * gains, 0)
        else:
            shares, injected = np.ones(len(gains)), wanted * ~self._transmits[:, None]
        return Levels(float(shares[node]), injected[:, node], max(float(noise[node] - self._noise[node]), 0))


def channel_count(scenario: Scenario) -> int:
    return scenario.channels.count if isinstance(scenario, HoppingScenario) else 1


def _powers(scenario: SecrecyScenario) -> Floats:
    """Each node's highest."""
    jam_powers = scenario.for_each_eavesdropper(scenario.eavesdroppers.jam_power)
    return np.array([max(scenario.alice.powers), 0.0, *jam_powers])


def _ratios(scenario: SecrecyScenario, geometry: Geometry, slot: int) -> Floats:
    """Each node at its highest power, over each node's noise."""
    gains = np.hstack([geometry.gains_to(slot, node) for node in range(len(scenario.roles))])
    return _powers(scenario)[:, None] * gains


def _mean_power(levels_db: list[float]) -> float:
    return float(np.mean(10 ** (np.array(levels_db) / 10)))


def _decibels(ratios: float | Floats) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(ratios, _TINY)))
