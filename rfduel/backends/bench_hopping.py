"""The hopping game's levels on a bench. The sensor itself applies each slot's draw."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from rfduel.agents.hopping.settings import ChannelSettings
from rfduel.backends.bench_levels import BenchLevels, Levels
from rfduel.core.arrays import Floats
from rfduel.hil.calibration import Calibration
from rfduel.radio.plan import ChannelPlan
from rfduel.scenario import HoppingScenario

_AUDIBLE_INR_DB, _AMPLE_INR_DB = 3.0, 20.0
_DECODABLE_DB = 4.0
_SPARE_DB = 2.0
_MEASURED_STD = 0.13  # bit/s/Hz: the error of a rate that is measured over one packet


class HoppingLevels(BenchLevels):
    """A radio that jams also spills some noise over the clear channels, about 35 dB down with 8 bits.

    Receivers hide that under noise of their own, as far as they have range to spare.
    """

    def __init__(
        self, scenario: HoppingScenario, plan: ChannelPlan, calibration: Calibration, emulated: bool
    ) -> None:
        super().__init__(scenario.roles, plan, calibration, emulated)
        self._scenario = scenario
        self._snr_db = self._over_noise_db("sensor", "estimator", self._burst_gain)
        self._inr_db = {
            role: self._over_noise_db("jammer", role, self._jam_gain).min() + scenario.signal.jammer_level_db
            for role in ("sensor", "estimator")
        }
        self._noise_rise_db = {
            "sensor": max(self._inr_db["sensor"] - _AMPLE_INR_DB, 0.0),
            "estimator": self._estimators_rise_db() if emulated else 0.0,
            "jammer": 0.0,
        }

    @property
    def full_snr_db(self) -> Floats:
        """What the estimator measures on each channel, when the sensor sends at full amplitude."""
        return self._snr_db - float(self._noise_rise_db["estimator"])

    def of(self, role: str) -> Callable[[int], Levels]:
        own_noise = float(self._noise[self._scenario.roles.index(role)])
        noise = own_noise * 10 ** (self._noise_rise_db[role] / 10)
        inr = 0 if self.calibration.transmits("jammer") else 10 ** (self._scenario.ether.jammer_inr_db / 10)
        levels = Levels(1.0, np.array([0, 0, inr * self._jam_gain * noise]), noise - own_noise)
        return lambda slot: levels

    def measured_scenario(self) -> HoppingScenario:
        link = self.calibration.link("sensor", "estimator")
        sinr_db = np.array(link.sinr_db) if link else self._snr_db
        mean = np.log2(1 + 10 ** (sinr_db / 10)).round(3).tolist()
        return replace(self._scenario, channels=ChannelSettings(mean=mean, std=_MEASURED_STD))

    def unreached(self) -> list[str]:
        notes, advice = super().unreached(), "Raise radios.jammer.tx_gain_db."
        jams = self.calibration.transmits("jammer")
        inr_db = self._inr_db["estimator"] - self._noise_rise_db["estimator"]
        best_db = self._scenario.signal.highest_snr_db if self.emulated else self._snr_db.max()
        if jams and self._inr_db["sensor"] < _AUDIBLE_INR_DB:
            notes.append(f"The sensor can hardly hear the jammer. {advice}")
        elif best_db - (inr_db if jams else self._scenario.ether.jammer_inr_db) > _DECODABLE_DB:
            advice = advice if jams else "Raise ether.jammer_inr_db in the scenario."
            notes.append(f"A strong packet that is sent on a jammed channel may get through. {advice}")
        return notes

    def _needed_snr_db(self) -> dict[tuple[str, str], float]:
        return {("sensor", "estimator"): self._scenario.signal.highest_snr_db}

    def _estimators_rise_db(self) -> float:
        """It also adds noise where the sensor cannot send weakly enough for the lowest reward."""
        signal = self._scenario.signal
        weakest_db = self._snr_db.max() + self.power_steps_db("sensor")[1][0]
        jammers_spare_db = self._inr_db["estimator"] + _SPARE_DB - signal.highest_snr_db
        wanted_db = max(weakest_db - signal.lowest_snr_db, jammers_spare_db)
        return float(max(min(wanted_db, self._snr_db.min() - _SPARE_DB - signal.highest_snr_db), 0.0))
