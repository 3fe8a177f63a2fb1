"""The secrecy game's levels on a bench. Matrices are (source, target)."""

from collections.abc import Callable
from functools import lru_cache
from typing import cast

import numpy as np
from msgspec.structs import replace

from rfduel.agents.secrecy.geometry import Geometry, snapshot
from rfduel.agents.secrecy.settings import ALICE, FIRST_EAVESDROPPER
from rfduel.backends.bench_levels import TINY, BenchLevels, Levels, decibels, mean_power
from rfduel.core.arrays import Floats
from rfduel.hil.calibration import Calibration
from rfduel.radio.plan import ChannelPlan
from rfduel.scenario import SecrecyScenario

_NEGLIGIBLE_SHARE = 0.01


class SecrecyLevels(BenchLevels):
    """Emulated, each receiver adds the noise that brings Alice down to the scenario's SNR.

    Where it has too much noise already, the jammers still keep their ratio to Alice. A jammer has one level
    for all receivers, so it sends what its weakest path needs, and the other receivers add the rest.
    """

    def __init__(
        self, scenario: SecrecyScenario, plan: ChannelPlan, calibration: Calibration, emulated: bool
    ) -> None:
        roles = self._roles = scenario.roles
        super().__init__(roles, plan, calibration, emulated)
        self._scenario, self._geometry = scenario, Geometry(scenario, np.array([scenario.seed]))
        jam_powers = scenario.for_each_eavesdropper(scenario.eavesdroppers.jam_power)
        self._powers = np.array([max(scenario.alice.powers), 0.0, *jam_powers])
        self._transmits = np.array([calibration.transmits(role) for role in roles])
        self._gains = np.zeros((len(roles), len(roles)))
        for link in calibration.links:
            self._gains[roles.index(link.source), roles.index(link.target)] = mean_power(link.gain_db)

    def of(self, role: str) -> Callable[[int], Levels]:
        node = self._roles.index(role)
        return lru_cache(1)(lambda slot: self._levels(slot, node))

    def measured_scenario(self) -> SecrecyScenario:
        scenario, calibration = self._scenario, self.calibration
        gains_db = decibels(self._scenario_gains(1))
        for source in filter(calibration.transmits, self._roles):
            row = self._roles.index(source)
            for target in (role for role, station in calibration.stations.items() if station.noise_dbfs):
                link = calibration.link(source, target)
                if row == ALICE and link:
                    full_db = link.sinr_db[0]
                else:
                    full_db = self._over_noise_db(source, target, self._jam_gain)[0]
                    full_db += scenario.signal.jammer_level_db
                gains_db[row, self._roles.index(target)] = full_db - decibels(self._powers[row])
        propagation = replace(scenario.propagation, gains_db=gains_db.clip(-300, 300).round(2).tolist())
        standing = cast(SecrecyScenario, snapshot(scenario, 1))
        return replace(standing, propagation=propagation, cost_changes=scenario.cost_changes)

    def _needed_snr_db(self) -> dict[tuple[str, str], float]:
        snr_db = decibels(self._powers[ALICE] * self._scenario_gains(1)[ALICE]).tolist()
        listeners = (role for role in self._roles[1:] if role in self.calibration.stations)
        return {("alice", role): snr_db[self._roles.index(role)] for role in listeners}

    def _scenario_gains(self, slot: int) -> Floats:
        return np.hstack([self._geometry.gains_to(slot, node) for node in range(len(self._roles))])

    def _levels(self, slot: int, node: int) -> Levels:
        gains, noise = self._gains, self._noise
        over_noise = self._powers[:, None] * self._scenario_gains(slot)
        if self.emulated:
            needed = gains[ALICE] / (self._burst_gain * np.maximum(over_noise[ALICE], TINY))
            noise = np.where(gains[ALICE] > 0, needed, noise)
        wanted = over_noise * self._jam_gain * noise
        wanted[:FIRST_EAVESDROPPER] = 0
        if self.emulated:
            shares = np.divide(wanted, gains, out=np.ones_like(gains), where=gains > 0)
            shares = shares.min(axis=1, initial=1.0) * self._transmits
            missing = wanted - shares[:, None] * gains
            injected = np.where(missing > _NEGLIGIBLE_SHARE * wanted, missing, 0)
        else:
            shares, injected = np.ones(len(gains)), wanted * ~self._transmits[:, None]
        return Levels(float(shares[node]), injected[:, node], max(float(noise[node] - self._noise[node]), 0))
