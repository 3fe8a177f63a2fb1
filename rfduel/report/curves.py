"""A run's columns as curves of a few hundred points, read in pieces so that any length fits in memory."""

from dataclasses import dataclass

import numpy as np

from rfduel.core.arrays import Floats
from rfduel.results import Run

MAX_POINTS = 1000


@dataclass(frozen=True)
class Curves:
    """Each point stands for `width` slots. Values that are NaN are left out."""

    slot: Floats
    """The last slot of each point."""
    width: int
    sums: dict[str, Floats]
    counts: dict[str, Floats]

    def mean(self, name: str) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.sums[name] / self.counts[name]

    def total_so_far(self, name: str) -> Floats:
        with np.errstate(over="ignore"):
            return np.cumsum(self.sums[name])

    def mean_so_far(self, name: str) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.total_so_far(name) / np.cumsum(self.counts[name])

    def numbered(self, prefix: str) -> list[Floats]:
        """The means of the columns `prefix_0`, `prefix_1`, ..."""
        return [self.mean(name) for name in self.sums if name.rpartition("_")[0] == prefix]


def read_curves(
    run: Run, table: str, names: list[str] | None = None, points: int = MAX_POINTS, period: int = 1
) -> Curves:
    """At most `points` points, each a whole number of periods wide."""
    width = -(-run.summary["slots"] // (points * period)) * period
    sums: dict[str, Floats] = {}
    counts: dict[str, Floats] = {}
    last_slot, row = np.zeros(-(-run.summary["slots"] // width)), 0
    for columns in run.batches(table, names and ["slot", *names]):
        # A run that is still playing has grown since it was opened.
        point = np.arange(row, min(row + len(columns["slot"]), run.summary["slots"])) // width
        if point.size == 0:
            break
        row += point.size
        starts = np.flatnonzero(np.diff(point, prepend=-1))
        last_slot[point[starts]] = np.maximum.reduceat(columns.pop("slot")[: point.size], starts)
        for name, column in columns.items():
            values = column[: point.size].astype(np.float64)
            known = ~np.isnan(values)
            with np.errstate(over="ignore"):
                for totals, terms in (
                    (sums, np.where(known, values, 0.0)),
                    (counts, known.astype(np.float64)),
                ):
                    totals.setdefault(name, np.zeros(last_slot.size))[point[starts]] += np.add.reduceat(
                        terms, starts
                    )
    return Curves(last_slot, width, sums, counts)
