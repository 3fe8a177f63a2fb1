"""The shape of a receiver's own filter, read from the spectrum of a recording's quiet moments."""

import numpy as np

from rfduel.core.arrays import Bools, Floats
from rfduel.radio.detector import FLOOR_SPREAD
from rfduel.radio.plan import CLEAN_BAND

_NARROWEST = 0.2  # share of the band; anything narrower is a signal
_LOPSIDED = 0.04  # share of the band by which the two edges may differ
_STOPBAND = 3e-6  # 55 dB down
_FALLING = 1.6  # 2 dB


def middle(count: int, share: float = CLEAN_BAND) -> Bools:
    """Which of `count` equal parts of the band have their centres in its middle `share`."""
    return abs(np.arange(count) - (count - 1) / 2) <= max(count * share / 2, 0.5)


def clean_share(quiet: Floats) -> float:
    """The share of the band, around the tuning, in which the noise is at its full level.

    A narrow filter and a signal that never stops both give a plateau. The filter's is centred, and
    outside it the spectrum keeps falling or is 55 dB down. The signal's stands on a level floor.

    >>> offset = np.linspace(-1, 1, 128)
    >>> clean_share(1 / (1 + (2 * offset) ** 16)) < 0.5, clean_share(np.where(abs(offset) < 0.5, 100, 1))
    (True, 0.8)
    """
    count = len(quiet)
    level = np.median(quiet[middle(count, _NARROWEST)])
    plateau = np.flatnonzero(quiet >= level / FLOOR_SPREAD)
    below, above = plateau[0], count - 1 - plateau[-1]
    share = float(1 - (below + above) / count)
    centred = abs(below - above) <= max(_LOPSIDED * count, 1) and len(plateau) >= 0.9 * share * count
    if not (centred and _NARROWEST <= share < CLEAN_BAND):
        return CLEAN_BAND
    # The third of the outside that is next to the plateau may hold a signal's skirts.
    thirds = np.linspace(share, CLEAN_BAND, 4)
    near, far = (quiet[middle(count, thirds[k + 1]) & ~middle(count, thirds[k])] for k in (1, 2))
    if near.size and far.size and level * _STOPBAND < np.median(far) > np.median(near) / _FALLING:
        return CLEAN_BAND
    return CLEAN_BAND * share


def evenness(quiet: Floats, share: float, slices: int) -> Floats:
    """The share of each slice's samples that count as independent: 1, but less on the filter's slope."""
    noise = np.minimum(quiet, np.quantile(quiet[middle(len(quiet), share)], 0.1)).reshape(slices, -1)
    noise = noise + np.finfo(np.float32).tiny
    return np.asarray(noise.mean(axis=1) ** 2 / (noise**2).mean(axis=1))
