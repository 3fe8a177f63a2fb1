"""The metrics of the secrecy game, over the last quarter of the slots."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from rfduel.agents.game import Tally

_MAX_PLAYS_KEPT = 2**16


class SecrecyTally(Tally):
    summed = ("utility", "secrecy_rate", "unknown")

    def __init__(self, runs: int, slots: int) -> None:
        super().__init__(runs, uncounted_slots=3 * slots // 4)
        self._plays: dict[str, Counter[object]] = {}

    def _term(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), 0.0, values)

    def _add_counted_rows(self, columns: Mapping[str, np.ndarray]) -> None:
        for name in ("power", "modes"):
            counts = self._plays.get(name, Counter()) + Counter(columns[name].tolist())
            # Many eavesdroppers that play at random would otherwise make this grow with the slots.
            self._plays[name] = Counter(dict(counts.most_common(_MAX_PLAYS_KEPT)))

    def metrics(self) -> dict[str, np.ndarray]:
        known_slots = self.counted_slots - self.sums["unknown"]
        known_slots[known_slots == 0] = np.nan
        means = {name: self.sums[name] / known_slots for name in ("utility", "secrecy_rate")}
        return means | {name: np.array([counts.most_common(1)[0][0]]) for name, counts in self._plays.items()}
