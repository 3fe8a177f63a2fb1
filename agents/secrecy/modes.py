"""The eavesdroppers' modes as text: one letter each, `j` for jam and `e` for eavesdrop."""

import numpy as np

from rfduel.core.arrays import Bools


def read_modes(word: str) -> Bools:
    """True for each eavesdropper that jams.

    >>> read_modes("jej").tolist()
    [True, False, True]
    """
    return np.array([letter == "j" for letter in word], dtype=np.bool_)


def spell_modes(jamming: Bools) -> np.ndarray:
    """One string for each row of (rows, eavesdroppers).

    >>> spell_modes(np.array([[True, False, True]])).tolist()
    ['jej']
    """
    rows, eavesdroppers = jamming.shape
    if eavesdroppers == 0:
        return np.full(rows, "")
    return np.ascontiguousarray(np.where(jamming, "j", "e")).view(f"U{eavesdroppers}")[:, 0]
