"""The metrics of the hopping game."""

from collections.abc import Mapping

import numpy as np

from rfduel.agents.game import SlotRecord, Tally
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.settings import HoppingSettings

DIVERGED_FACTOR = 1e6
"""The estimator has diverged once its mean error is this many times the error after one loss."""


class HoppingTally(Tally):
    summed = ("covariance", "reward", "delivered", "expected_reward", "genie_reward")

    def __init__(self, settings: HoppingSettings, runs: int) -> None:
        super().__init__(runs)
        model = PlantModel.from_settings(settings.plant)
        self._diverged_error = DIVERGED_FACTOR * np.trace(model.after_loss(model.steady_covariance))
        self._outage, self._longest_outage = np.zeros((2, runs), dtype=np.int64)

    def add_slot(self, record: SlotRecord) -> None:
        super().add_slot(record)
        self._outage += 1
        self._outage[getattr(record, "delivered")] = 0  # noqa: B009
        np.maximum(self._longest_outage, self._outage, out=self._longest_outage)

    def _add_counted_rows(self, columns: Mapping[str, np.ndarray]) -> None:
        delivered = columns["delivered"]
        ends = np.concatenate((-1 - self._outage, np.flatnonzero(delivered), [delivered.size]))
        outages = np.diff(ends) - 1
        self._outage[0], self._longest_outage[0] = outages[-1], max(self._longest_outage[0], outages.max())

    def metrics(self) -> dict[str, np.ndarray]:
        genie, error = self.sums["genie_reward"], self.mean("covariance")
        missed = genie - self.sums["expected_reward"]
        return {
            "estimation_error": error,  # eq. 6
            "throughput": self.sums["reward"],  # eq. 7
            "delivered": self.mean("delivered"),
            # False alarms cost a genie the same share, so they cancel.
            "regret": np.divide(missed, np.abs(genie), out=np.zeros_like(genie), where=genie != 0),
            "longest_outage": self._longest_outage,
            "diverged": error > self._diverged_error,
        }
