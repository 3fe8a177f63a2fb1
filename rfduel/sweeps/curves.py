"""Learning curves. A batch keeps only moments over its runs, at a fixed number of points."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rfduel.agents.hopping.jammers import true_period
from rfduel.core.arrays import Floats, Ints
from rfduel.core.jit import slot_kernel
from rfduel.scenario import HoppingScenario, Scenario

POINTS = 100
_LEAST_PERIODS = 10
MOMENTS = _COUNT, _MEAN, _SQUARED_DEVIATIONS = range(3)


class Curve(NamedTuple):
    """Each point is the mean over the runs, and over the slots since the point before, with its interval."""

    slot: Ints
    mean: Floats
    low: Floats
    high: Floats


def window_ends(scenario: Scenario) -> list[int]:
    """The last slot of each point. They are closest at the start, where learning is fastest.

    A point spans whole periods of a jammer's pattern, which would otherwise show as ripple.
    """
    period = 1
    if isinstance(scenario, HoppingScenario):
        period = true_period(scenario.jammer, scenario.channels.count)
    step = period if scenario.slots >= _LEAST_PERIODS * period else 1
    ends = sorted({-(-(scenario.slots // step) * point**2 // POINTS**2) for point in range(1, POINTS + 1)})
    return [end * step for end in ends[:-1]] + [scenario.slots]


@slot_kernel
def close_window(sums: Floats, counted: Floats, moments: Floats) -> None:
    """Turn `sums` (series, runs) over `counted` slots into `moments` (3, series), and clear both."""
    for series in range(len(sums)):
        means, runs, total, squares = sums[series], 0.0, 0.0, 0.0
        for run in range(counted.size):
            means[run] /= max(counted[run], 1.0)
            runs += counted[run] > 0
            total += means[run]
        mean = total / max(runs, 1.0)
        for run in range(counted.size):
            squares += (means[run] - mean) ** 2 if counted[run] > 0 else 0.0
            means[run] = 0.0
        moments[_COUNT, series], moments[_MEAN, series] = runs, mean
        moments[_SQUARED_DEVIATIONS, series] = squares
    counted[:] = 0.0


def pool_curves(scenario: Scenario, batches: Iterable[Floats]) -> list[Curve]:
    """One curve for each series, from each batch's (points, 3, series)."""
    from rfduel.sweeps.statistics import margin_of_mean

    counts, means, deviations = np.moveaxis(np.array(list(batches)), 2, 0)
    with np.errstate(all="ignore"):
        count = counts.sum(axis=0)
        mean = (counts * means).sum(axis=0) / count
        margin = margin_of_mean(count, (deviations + counts * (means - mean) ** 2).sum(axis=0))
        low, high = mean - margin, mean + margin
    ends = np.array(window_ends(scenario))
    return [Curve(ends, *series) for series in zip(mean.T, low.T, high.T, strict=True)]
