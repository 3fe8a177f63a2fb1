"""SINR, from a least-squares fit of known symbols to what was received.

The same fit refines the burst's timing and carrier. Whatever it cannot explain is interference or noise.
"""

import math
from typing import NamedTuple

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.jit import simd_kernel
from rfduel.radio.fir import TAPS, Taps, add_filtered, rotor
from rfduel.radio.modem_pulse import RESPONSES, match

HIGHEST_TRUE_SINR_DB = 55.0
"""Above it, the filters' own errors count as noise."""

_TERMS = 5
_PASSES = 5
_SEGMENTS = 32
_CYCLES = np.arange(-24, 25) / 4  # carrier errors that are tried, in cycles over the known symbols
_TRIALS = np.exp(2j * np.pi * np.outer(_CYCLES, np.arange(_SEGMENTS) / _SEGMENTS)).astype(np.complex64)
_HIGHEST_SINR = 1e9  # keeps a noiseless input finite


class Lock(NamedTuple):
    """Where a burst lies in one channel's samples, and how well it is heard."""

    time: float  # the sample at which the first symbol peaks
    carrier: float  # cycles a sample
    gain: complex  # at `time`
    sinr: float  # symbol energy over the density of interference and noise, as a ratio


@simd_kernel
def inner(left: Samples, right: Samples) -> complex:
    """The sum of conj(left) * right."""
    real = imag = np.float32(0)
    for n in range(len(left)):
        product = left[n].conjugate() * right[n]
        real += product.real
        imag += product.imag
    return complex(real, imag)


@simd_kernel
def _pull_in(received: Samples, known: Samples, trials: Samples) -> float:
    """The carrier error in cycles a symbol, to within an eighth of a cycle over all the symbols."""
    sums = np.empty(_SEGMENTS, np.complex64)
    for segment in range(_SEGMENTS):
        first, last = segment * len(known) // _SEGMENTS, (segment + 1) * len(known) // _SEGMENTS
        sums[segment] = inner(known[first:last], received[first:last])
    best, cycles = 0.0, 0.0
    for trial in range(len(_CYCLES)):
        total = inner(trials[trial], sums)
        power = total.real * total.real + total.imag * total.imag
        if power > best:
            best, cycles = power, _CYCLES[trial]
    return cycles / len(known)


@simd_kernel
def _basis(known: Samples, responses: Taps) -> tuple[Samples, Taps]:
    """Orthogonal rows that span the symbols as sent, and their first-order distortions.

    In order: the symbols, a timing error, a carrier error, a clock error, and a curved passband.
    Also gives each row's energy.
    """
    count = len(known)
    padded = np.zeros(count + TAPS, np.complex64)
    for k in range(count):
        padded[k + TAPS // 2] = known[k]
    rows = np.zeros((_TERMS, count), np.complex64)
    for row, derivative in ((0, 0), (1, 1), (4, 2)):
        add_filtered(rows[row], padded, responses[derivative])
    for row in range(2):
        plain, ramped = rows[row], rows[row + 2]
        for k in range(count):
            ramped[k] = plain[k] * np.float32(k - (count - 1) / 2)
    energies = np.empty(_TERMS, np.float32)
    for row in range(_TERMS):
        for earlier in range(row):
            _take_out(rows[row], rows[earlier], energies[earlier])
        energies[row] = inner(rows[row], rows[row]).real
    return rows, energies


@simd_kernel
def _take_out(target: Samples, row: Samples, energy: float) -> complex:
    """Subtract the best multiple of `row` from `target`, and return that multiple."""
    weight: complex = inner(row, target) * (1 / energy)
    narrow = np.complex64(weight)
    for k in range(len(target)):
        target[k] -= narrow * row[k]
    return weight


def fit(samples: Samples, sps: int, time: float, carrier: float, known: Samples) -> Lock:
    """Lock on to 32 or more `known` symbols, from within 0.4 symbol and 6 cycles of carrier over them all.

    Over 1,024 symbols, with clocks 40 ppm apart, the SINR is unbiased from -10 to 45 dB. Its standard
    deviation is 4.3 sqrt((1 + 2 / SINR) / symbols) dB.
    """
    # As globals the tables would be read-only, and each kernel that they reach would compile twice.
    return Lock(*_fit(samples, sps, time, carrier, known, RESPONSES, _TRIALS))


@simd_kernel
def _fit(
    samples: Samples, sps: int, time: float, carrier: float, known: Samples, responses: Taps, trials: Samples
) -> tuple[float, float, complex, float]:
    count = len(known)
    rows, energies = _basis(known, responses)
    gain, sinr = 0j, 0.0
    for attempt in range(_PASSES):
        residue = match(samples, sps, time, carrier, count)
        error = 0.0 if attempt else _pull_in(residue, known, trials)
        if error:
            carrier += error / sps
            continue
        gain = _take_out(residue, rows[0], energies[0])
        power = gain.real * gain.real + gain.imag * gain.imag
        if not power > 0:
            return time, carrier, 0j, 0.0
        late = (_take_out(residue, rows[1], energies[1]) * gain.conjugate()).real / power
        turn = (_take_out(residue, rows[2], energies[2]) * gain.conjugate()).imag / power
        for row in range(3, _TERMS):
            _take_out(residue, rows[row], energies[row])
        noise = max(inner(residue, residue).real / (count - _TERMS), power / _HIGHEST_SINR)
        sinr = max(power / noise - 1 / count, 0.0)
        late = min(max(late, -0.4), 0.4)
        gain *= rotor(2 * math.pi * carrier * late * sps - turn * (count - 1) / 2)
        time += late * sps
        carrier += turn / (2 * math.pi * sps)
        # Stop when what was left of the errors cost neither signal (first term) nor residue (second).
        miss = late * late + turn * turn * count * count / 36
        if miss < 0.003 and 2 * miss * miss * sinr < 0.003:
            break
    return time, carrier, gain, sinr
