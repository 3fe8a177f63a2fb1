"""Finding a burst at an unknown delay and carrier offset, and following it through unknown symbols."""

import cmath
import math

import numpy as np

from rfduel.core.arrays import Floats, Samples
from rfduel.core.jit import simd_kernel
from rfduel.radio.fir import TAPS, add_filtered, phasors, rotor
from rfduel.radio.modem_pulse import RESPONSES, SPAN, match, shape
from rfduel.radio.sinr import inner

MARKER = 2 * TAPS  # symbols at the head of a burst that `search` looks for

_PIECE = 1024  # symbols searched at once: small enough to stay in the cache
_CERTAIN = 0.7  # noise scores this once in 1e16 tries
_MEMORY = 256  # symbols over which a carrier's phase is taken to be a straight line
_SLOPE = float(RESPONSES[1, TAPS // 2 - 1])  # of the overall pulse, one symbol before its peak
_BATCH = 1 << 18  # samples transformed at once


@simd_kernel
def search(samples: Samples, sps: int, known: Samples) -> tuple[float, float, float]:
    """The best match to a burst's first MARKER symbols, which are BPSK: (score, time, carrier).

    It correlates the phase steps from one symbol to the next, which a carrier offset only turns. The score
    runs from 0 to 1, whatever the level, and is useful from an SINR of about 5 dB.
    """
    template = np.zeros(MARKER, np.float32)
    for k in range(MARKER - 1):
        template[k] = (known[k + 1] * known[k].conjugate()).real
    score, peak, angle = 0.0, 0, 0.0
    for start in range(0, len(samples) - (MARKER + 2) * sps, _PIECE * sps):
        piece = samples[start : start + (_PIECE + MARKER + 2) * sps]
        steps, later = np.empty(len(piece) - sps, np.complex64), piece[sps:]
        for n in range(len(steps)):
            steps[n] = later[n] * piece[n].conjugate()
        plane = np.zeros(len(steps) // sps - 1, np.complex64)
        powers = np.empty(len(plane), np.float32)
        for phase in range(sps):
            for k in range(len(plane)):
                total = np.complex64(0)
                for n in range(sps):
                    total += steps[np.uint64(k * sps + phase + n)]
                plane[k] = total
                powers[k] = total.real * total.real + total.imag * total.imag
            sums = np.zeros(len(plane) - MARKER + 1, np.complex64)
            add_filtered(sums, plane, template[:TAPS])
            add_filtered(sums, plane[TAPS:], template[TAPS:])
            energy, entering = 0.0, powers[MARKER - 2 :]
            for k in range(MARKER - 2):
                energy += powers[k]
            for k in range(len(sums)):
                energy += entering[k]
                power = sums[k].real * sums[k].real + sums[k].imag * sums[k].imag
                if power > score * (MARKER - 1) * energy and power <= MARKER * energy:
                    score, peak = power / ((MARKER - 1) * energy + 1e-300), start + k * sps + phase
                    angle = math.atan2(sums[k].imag, sums[k].real)
                energy -= powers[k]
        if score > _CERTAIN and peak < start + (_PIECE - 1) * sps:
            break
    # The angle leaves whole cycles a symbol open, and the centre of the spectrum settles those.
    marker = samples[peak : peak + MARKER * sps]
    centre = cmath.phase(inner(marker[:-1], marker[1:])) * sps
    angle += 2 * math.pi * np.rint((centre - angle) / (2 * math.pi))
    return score, peak + (sps - 1) / 2, angle / (2 * math.pi * sps)


def search_weak(
    samples: Samples, sps: int, known: Samples, carrier: float, reach: float
) -> tuple[float, float]:
    """(time, carrier) of the best coherent match to all `known` symbols, within `reach` of `carrier`.

    It finds a burst whose SINR times its length is above about 15 dB, for one transform of the whole
    window at each carrier that it tries: two for each cycle that `reach` turns over the burst.
    """
    from scipy import fft

    reference = shape(known, sps)
    size = fft.next_fast_len(max(len(samples), len(reference) * (2 if reach else 1)), real=True)
    template = fft.fft(reference * phasors(carrier, len(reference)), size).conj()
    widest, stride = math.ceil(reach * size), max(1, size // (2 * len(reference)))
    spectra = np.lib.stride_tricks.sliding_window_view(np.pad(fft.fft(samples, size), widest, "wrap"), size)
    delays = max(len(samples) - len(known) * sps, 1)
    shifts = np.arange(widest % stride, len(spectra), stride)
    best = (-1.0, 0, 0)
    for batch in np.array_split(shifts, math.ceil(len(shifts) / max(_BATCH // size, 1))):
        matches: Floats = np.abs(fft.ifft(spectra[batch] * template)[:, :delays])
        row, delay = divmod(int(matches.argmax()), delays)
        best = max(best, (float(matches[row, delay]), delay, int(batch[row])))
    return best[1] + SPAN / 2 * sps, carrier + (best[2] - widest) / size


@simd_kernel
def follow(
    samples: Samples, sps: int, time: float, carrier: float, gain: complex, first: int, count: int
) -> Samples:
    """`count` QPSK symbols of unit power, from symbol `first` on, given the `Lock` of those before.

    Block by block, the decisions extend a least-squares line through the carrier's phase, and steer the
    timing by Mueller and Mueller's detector.
    """
    symbols = np.empty(count, np.complex64)
    time += first * sps
    phase = cmath.phase(gain) + 2 * math.pi * carrier * first * sps
    level, scale = np.float32(0.5**0.5), 1 / abs(gain)
    done = 0
    while done < count:
        history = min(first + done, _MEMORY)
        block = min(history * history // 128, history // 2, count - done)  # short while the line is unsure
        received, decided = match(samples, sps, time, carrier, block), np.empty(block, np.complex64)
        undo = np.complex64(scale * rotor(-phase))
        for k in range(block):
            received[k] *= undo
            point = received[k]
            decided[k] = complex(math.copysign(level, point.real), math.copysign(level, point.imag))
        share = block / (history + block)
        error = cmath.phase(inner(decided, received))
        slope = 6 * error * share * (1 - share) / (history + block)
        skew = inner(decided[:-1], received[1:]).real - inner(decided[1:], received[:-1]).real
        late = min(max(skew / (2 * _SLOPE * block), -0.5), 0.5)
        undo, out = np.complex64(rotor(-error * share - slope * history / 2)), symbols[done:]
        for k in range(block):
            out[k] = received[k] * undo
        advance = (block + late * share) * sps
        phase += 2 * math.pi * carrier * advance + error * share + slope * (history + block) / 2
        time += advance
        carrier += slope / (2 * math.pi * sps)
        done += block
    return symbols
