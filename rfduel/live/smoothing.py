"""Averages that an audience can follow."""

import numpy as np

from rfduel.core.arrays import Floats

AVERAGED_SLOTS = 21


def trailing_mean(values: np.ndarray) -> Floats:
    """Over each value and those just before it, leaving out any that are NaN.

    >>> trailing_mean(np.array([1.0, np.nan, 3.0])).tolist()
    [1.0, 1.0, 2.0]
    """
    known, window = ~np.isnan(values), np.ones(AVERAGED_SLOTS)
    sums, counts = (
        np.convolve(terms, window)[: len(values)] for terms in (np.where(known, values, 0), known)
    )
    means: Floats = sums / np.where(counts > 0, counts, np.nan)
    return means
