"""The filter and the oscillator behind pulse shaping, matched filtering, correlation and resampling."""

import math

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


@simd_kernel
def rotor(radians: float) -> complex:
    """exp(j radians). It compiles in a fraction of the time that `cmath.exp` takes."""
    return complex(math.cos(radians), math.sin(radians))


@simd_kernel
def phasors(cycles: float, count: int) -> Samples:
    """exp(2j pi cycles n) for n below `count`, by doubling: it vectorises, and its error does not grow."""
    turns = np.empty(count, np.complex64)
    turns[0], step, known = 1, rotor(math.tau * cycles), 1
    while known < count:
        later, narrow = turns[known : 2 * known], np.complex64(step)
        for n in range(len(later)):
            later[n] = turns[n] * narrow
        step, known = step * step, 2 * known
    return turns
