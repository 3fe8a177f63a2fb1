"""Forward error correction: the rate-1/2 convolutional code of constraint length 7 (171, 133 octal).

Each bit gives one QPSK symbol: the first generator on I and the second on Q, with 0 sent as +1.
"""

import numpy as np
from numpy.typing import NDArray

from rfduel.core.arrays import Samples
from rfduel.core.jit import simd_kernel

Bits = NDArray[np.uint8]

TAIL_BITS = 6
_HALF = 32  # half of the 64 states
_GENERATORS = (0o117, 0o155)  # bit k taps the input k steps back
_SIGNS = np.array(
    [[1 - 2 * ((2 * state & taps).bit_count() % 2) for state in range(_HALF)] for taps in _GENERATORS],
    np.float32,
)


@simd_kernel
def encode(bits: Bits) -> Samples:
    """Symbols of unit power: one for each bit, and TAIL_BITS more that return the encoder to state 0."""
    symbols = np.empty(len(bits) + TAIL_BITS, np.complex64)
    register = 0
    for n in range(len(symbols)):
        register = (register << 1 | (bits[n] if n < len(bits) else 0)) & 127
        # Both generators tap the newest and the oldest bit, so either one flips the whole symbol.
        sign = np.float32(0.5**0.5 * (1 - 2 * ((register ^ register >> 6) & 1)))
        state = register >> 1 & 31
        symbols[n] = complex(sign * _SIGNS[0, state], sign * _SIGNS[1, state])
    return symbols


@simd_kernel
def invert(symbols: Samples) -> Bits:
    """The bits, if no symbol is wrong: the encoder's inverse, at a fraction of the cost of `viterbi`."""
    bits = np.empty(len(symbols) - TAIL_BITS, np.uint8)
    i = q = 0
    for n in range(len(bits)):
        i = i << 1 | (symbols[n].real < 0)
        q = q << 1 | (symbols[n].imag < 0)
        bits[n] = (i ^ i >> 1 ^ i >> 2 ^ i >> 3 ^ i >> 4 ^ q >> 2 ^ q >> 4) & 1
    return bits


@simd_kernel
def viterbi(symbols: Samples) -> Bits:
    """The most likely bits behind noisy symbols."""
    scores = np.full(2 * _HALF, -1e9, np.float32)
    scores[0] = 0
    following = np.empty(2 * _HALF, np.float32)
    choices = np.empty((len(symbols), 2 * _HALF), np.uint8)
    for n in range(len(symbols)):
        i, q, level, chosen = symbols[n].real, symbols[n].imag, scores[0], choices[n]
        for state in range(_HALF):
            branch = _SIGNS[0, state] * i + _SIGNS[1, state] * q
            low, high = scores[state] - level, scores[state + _HALF] - level
            following[2 * state] = max(low + branch, high - branch)
            following[2 * state + 1] = max(low - branch, high + branch)
            chosen[2 * state] = high - branch > low + branch
            chosen[2 * state + 1] = high + branch > low - branch
        scores, following = following, scores
    bits = np.empty(len(symbols), np.uint8)
    state = 0
    for n in range(len(symbols) - 1, -1, -1):
        bits[n] = state & 1
        state = state >> 1 | int(choices[n, state]) << 5
    return bits[: len(bits) - TAIL_BITS]
