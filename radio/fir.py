"""The one filter kernel behind pulse shaping, matched filtering, correlation and resampling."""

import numpy as np
from numpy.typing import NDArray

from rfduel.core.arrays import Samples
from rfduel.core.jit import simd_kernel

Taps = NDArray[np.float32]

TAPS = 16  # a constant, so that the compiler unrolls the taps and vectorises over samples


@simd_kernel
def add_filtered(out: Samples, samples: Samples, taps: Taps) -> None:
    """out[n] += sum over t of taps[t] * samples[n + t]. Needs TAPS - 1 more samples than outputs."""
    sums, parts = out.view(np.float32), samples.view(np.float32)
    for part in range(len(sums)):
        total = sums[part]
        for tap in range(TAPS):
            total += taps[tap] * parts[part + 2 * tap]
        sums[part] = total
