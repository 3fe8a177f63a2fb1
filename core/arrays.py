"""Array types. Slot state has a leading *runs* axis: one row in an agent, thousands in a sweep."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]
Samples = NDArray[np.complex64]

Emission = tuple[np.ndarray, ...]
"""What a transmitting front end hands to the receiving ones, so that they can simulate it.

Agents and the conductor only carry it. It is empty when the signal went through a real radio.
"""
