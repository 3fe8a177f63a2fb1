"""Draws that set up each run's instance of a game."""

import numpy as np

from rfduel.core.arrays import Floats, Keys
from rfduel.core.jit import kernel
from rfduel.core.streams import uniform


@kernel
def uniforms(keys: Keys, slot: int, count: int) -> Floats:
    """(runs, count): the first draws from [0, 1) that each stream has for this slot."""
    draws = np.empty((keys.size, count))
    for run in range(keys.size):
        for index in range(count):
            draws[run, index] = uniform(keys[run], slot, index)
    return draws
