"""The channel model: what a path and a receiver do to samples.

Nothing here has state. Each function is told the `position` of its first output on the receiver's sample
clock, so a stream is the same however it is cut into chunks. Arrays are contiguous complex64.
"""

import math

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.jit import simd_kernel
from rfduel.core.streams import bits, normal
from rfduel.radio.fir import TAPS, Taps, add_filtered, phasors, rotor

_PHASES = 2048
_LEAD = TAPS // 2 - 1
_DRIFT_IN_BLOCK = 0.002  # samples; the delay is held for one block, which errs by less than -57 dB
_LONGEST_BLOCK = 256
_NOISE_BLOCK = 1024  # samples that share one 64-bit key

f32, u32 = np.float32, np.uint32


def _fractional_delays() -> Taps:
    """Kaiser-windowed sincs, within 0.2% of a true delay over the middle 78% of the band."""
    time = np.arange(TAPS) - _LEAD - np.arange(_PHASES)[:, None] / _PHASES
    window = np.i0(5.65 * np.sqrt(1 - (2 * time / TAPS) ** 2)) / np.i0(5.65)
    return np.asarray(np.sinc(time) * window, np.float32)


_DELAYS = _fractional_delays()


def add_path(
    out: Samples,
    position: int,
    source: Samples,
    *,
    gain: complex = 1,
    delay: float = 0.0,
    carrier_offset: float = 0.0,
    clock_offset: float = 0.0,
    looped: bool = False,
) -> None:
    """Add gain * exp(2j pi carrier_offset n) * source((n - delay) (1 + clock_offset)), for n from `position`.

    `delay` is in samples, `carrier_offset` in cycles a sample and `clock_offset` a ratio (40e-6 for 40 ppm).
    Outside its length the source is silent, or repeats if `looped`.

    >>> out = np.zeros(4, np.complex64)
    >>> add_path(out, 0, np.array([1, 2], np.complex64), gain=2, delay=1)
    >>> out.real.tolist()
    [0.0, 2.0, 4.0, 0.0]
    """
    offsets = float(delay), float(carrier_offset), float(clock_offset)
    _add_path(out, int(position), source, complex(gain), *offsets, looped, _DELAYS)


@simd_kernel
def _add_path(
    out: Samples,
    position: int,
    source: Samples,
    gain: complex,
    delay: float,
    carrier_offset: float,
    clock_offset: float,
    looped: bool,
    delays: Taps,
) -> None:
    block = 8 * int(max(min(_DRIFT_IN_BLOCK / abs(clock_offset), _LONGEST_BLOCK) / 8, 1))
    turns, block_step = phasors(carrier_offset, block), rotor(math.tau * carrier_offset * block)
    padded, delayed = np.empty(block + TAPS, np.complex64), np.empty(block, np.complex64)
    aligned = position - position % block
    gain *= rotor(math.tau * (carrier_offset * aligned % 1.0))
    for start in range(aligned, position + len(out), block):
        phasor = np.complex64(gain)
        gain *= block_step
        time = start - delay + (start + block / 2 - delay) * clock_offset
        whole, phase = divmod(math.floor(time * _PHASES + 0.5), _PHASES)
        first = whole - _LEAD
        if looped:
            first %= len(source)
        elif first >= len(source) or first + len(padded) <= 0:
            continue
        if 0 <= first <= len(source) - len(padded):
            inputs = source[first:]
        else:
            inputs = padded
            for n in range(len(padded)):
                index = first + n
                while looped and index >= len(source):
                    index -= len(source)
                padded[n] = source[index] if 0 <= index < len(source) else np.complex64(0)
        if phase:
            delayed[:] = 0
            add_filtered(delayed, inputs, delays[phase])
        skip = max(position - start, 0)
        arrived = delayed[skip:] if phase else inputs[_LEAD + skip :]
        sums, turned = out[start + skip - position : start + block - position], turns[skip:]
        for n in range(len(sums)):
            sums[n] += arrived[n] * (turned[n] * phasor)


@simd_kernel
def _scramble(word: np.uint32) -> np.uint32:
    """Wellons's lowbias32 hash: 32-bit multiplies vectorise, where the streams' 64-bit ones do not."""
    word = u32(u32(word ^ (word >> u32(16))) * u32(0x7FEB352D))
    word = u32(u32(word ^ (word >> u32(15))) * u32(0x846CA68B))
    return u32(word ^ (word >> u32(16)))


@simd_kernel
def _rayleigh(word: np.uint32) -> np.float32:
    """sqrt(-ln u) for u uniform in (0, 1], with a logarithm made of operations that vectorise."""
    pattern = f32(f32(np.int32(word >> u32(1))) + f32(0.5)).view(np.int32)
    exponent = np.int32(np.int32(pattern - 0x3F3504F3) >> 23)
    mantissa = np.int32(pattern - (exponent << 23)).view(np.float32)  # within a factor sqrt(2) of 1
    z = (mantissa - f32(1)) / (mantissa + f32(1))
    log = z * (f32(2) + z * z * (f32(2 / 3) + z * z * (f32(2 / 5) + z * z * f32(2 / 7))))
    return f32(np.sqrt(abs(f32(np.int32(31 - exponent)) * f32(math.log(2)) - log)))


@simd_kernel
def add_noise(out: Samples, position: int, key: np.uint64, rms: float) -> None:
    """Add white circular Gaussian noise of power rms**2: Box-Muller on a hash of (key, position)."""
    # Three short loops keep more of the processor busy than one long chain of operations does.
    words, radii = np.empty(_NOISE_BLOCK, np.uint32), np.empty(_NOISE_BLOCK, np.float32)
    done = 0
    while done < len(out):
        block, offset = divmod(position + done, _NOISE_BLOCK)
        word = bits(key, block, 0)
        low, high = u32(word), u32(word >> np.uint64(32))
        parts = out[done : done + _NOISE_BLOCK - offset].view(np.float32)
        for n in range(len(parts) // 2):
            words[n] = _scramble(u32(_scramble(u32(u32(offset + n) ^ low)) + high))
        for n in range(len(parts) // 2):
            radii[n] = f32(rms) * _rayleigh(words[n])
        for n in range(len(parts) // 2):
            # Polynomials give the sine and cosine of half the angle, and squaring doubles it.
            half, radius = f32(np.int32(_scramble(u32(words[n] ^ low)))) * f32(math.pi / 2**32), radii[n]
            h2 = half * half
            sin = half * (f32(1) + h2 * (f32(-0.1666566) + h2 * (f32(0.0083062) - h2 * f32(0.0001836))))
            cos = f32(1) + h2 * (f32(-0.4999356) + h2 * (f32(0.0415071) - h2 * f32(0.0012758)))
            parts[2 * n] += radius * (cos * cos - sin * sin)
            parts[2 * n + 1] += radius * (f32(2) * sin * cos)
        done += len(parts) // 2


@simd_kernel
def unbalance(samples: Samples, image: complex, dc: complex) -> None:
    """A direct-conversion mixer's faults, in place: x + image * conj(x) + dc."""
    mirror, offset = np.complex64(image), np.complex64(dc)
    for n in range(len(samples)):
        samples[n] += mirror * samples[n].conjugate() + offset


@simd_kernel
def digitise(samples: Samples, adc_bits: int) -> None:
    """Round I and Q to two's complement words and clip them at full scale, in place."""
    steps = f32(1 << (adc_bits - 1))
    parts = samples.view(np.float32)
    for n in range(len(parts)):
        parts[n] = min(max(np.rint(parts[n] * steps), -steps), steps - f32(1)) / steps


def rician_gain(key: np.uint64, block: int, path: int, k_factor: float) -> complex:
    """One path's gain in one fading block, of mean power 1. `k_factor` is direct over scattered power."""
    scattered = complex(normal(key, block, 2 * path), normal(key, block, 2 * path + 1)) / math.sqrt(2)
    return (math.sqrt(k_factor) + scattered) / math.sqrt(k_factor + 1)
