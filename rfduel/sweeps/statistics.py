"""Means, medians and their 95% intervals, over independent runs."""

import bisect
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from rfduel.core.arrays import Floats

_TAIL = 0.025

Interval = tuple[float, float]
_NO_INTERVAL = (math.nan, math.nan)


class Estimate(NamedTuple):
    mean: float
    median: float
    ci95: Interval
    """Of the mean: Student's, or Wilson's for a share. NaN for one run, or a mean that is not finite."""
    median_ci95: Interval
    """From order statistics, so it holds for any distribution. NaN below six runs."""


def summarise(values: np.ndarray) -> Estimate:
    """One value for each run; booleans are taken as a share. Runs whose value is NaN are left out.

    >>> np.round(summarise(np.arange(10.0)).ci95, 3).tolist()
    [2.334, 6.666]
    """
    known = np.sort(values[~np.isnan(values)].astype(np.float64))
    if known.size == 0:
        return Estimate(math.nan, math.nan, _NO_INTERVAL, _NO_INTERVAL)
    with np.errstate(all="ignore"):  # a diverged estimator's error is infinite
        mean, median = float(known.mean()), float(np.median(known))
        margin = float(margin_of_mean(known.size, np.square(known - mean).sum()))
    interval = share_interval(mean, known.size) if values.dtype == bool else (mean - margin, mean + margin)
    return Estimate(mean, median, interval, _median_interval(known))


def paired_difference(values: np.ndarray, baseline: np.ndarray) -> Estimate:
    """Of `values` less `baseline`, seed by seed, so that the luck which both share drops out."""
    with np.errstate(invalid="ignore"):
        differences = values.astype(np.float64) - baseline
    # Two infinite errors tie. Leaving them out would make the rest look like all there is.
    return summarise(np.where(values == baseline, 0.0, differences))


def margin_of_mean(count: Any, squared_deviations: Any) -> Floats:
    """Half the width of Student's interval."""
    with np.errstate(all="ignore"):
        margin: Floats = stdtrit(count - 1, 1 - _TAIL) * np.sqrt(squared_deviations / (count - 1) / count)
    return margin


def share_interval(share: float, runs: int) -> Interval:
    """Wilson's interval, which stays honest at 0% and 100%.

    >>> np.round(share_interval(1.0, 300), 4).tolist()
    [0.9874, 1.0]
    """
    prior = float(ndtri(_TAIL)) ** 2 / runs
    centre, margin = share + prior / 2, math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return (
        min(share, max(0.0, (centre - margin) / (1 + prior))),
        max(share, min(1.0, (centre + margin) / (1 + prior))),
    )


def _median_interval(ordered: Floats) -> Interval:
    count = ordered.size
    ranks = range(count // 2 + 1)
    rank = bisect.bisect(ranks, _TAIL, key=lambda below: bdtr(below, count, 0.5))
    return (float(ordered[rank - 1]), float(ordered[-rank])) if rank else _NO_INTERVAL
