"""The root-raised-cosine pulse: from symbols to one channel's samples, and back."""

import math

import numpy as np

from rfduel.core.arrays import Floats, Samples
from rfduel.core.jit import simd_kernel
from rfduel.radio.fir import TAPS, Taps, add_filtered, phasors, rotor

ROLL_OFF = 1 / 3
SPAN = 12  # symbols

_STEPS = 240  # table entries in one symbol: a multiple of each number of samples a symbol
_CENTRE = TAPS // 2


def _pulse() -> Floats:
    """The pulse of unit energy, tapered, at every step of the TAPS symbols around its peak."""
    time = np.arange(TAPS * _STEPS + 1) / _STEPS - _CENTRE + 1e-7  # steps off the removable poles
    edge = 4 * ROLL_OFF * time
    pulse = np.sin(np.pi * time * (1 - ROLL_OFF)) + edge * np.cos(np.pi * time * (1 + ROLL_OFF))
    pulse /= np.pi * time * (1 - edge**2)
    pulse *= np.sin(np.pi / 2 * np.clip((SPAN / 2 - abs(time)) / 2, 0, 1)) ** 2
    return np.asarray(pulse / np.sqrt(np.sum(pulse**2) / _STEPS))


def _responses(pulse: Floats) -> Taps:
    """Pulse and matched filter together, then the first two derivatives, at whole symbols."""
    response = np.convolve(pulse, pulse, "same") / _STEPS
    slope = np.gradient(response, 1 / _STEPS)
    return np.ascontiguousarray(
        np.array([response, slope, np.gradient(slope, 1 / _STEPS)])[:, :-1:_STEPS], "f4"
    )


_PULSE = _pulse()
RESPONSES = _responses(_PULSE)


@simd_kernel
def _taps(shift: float, scale: float) -> Taps:
    """scale * pulse(t - _CENTRE + shift) for each tap t, with `shift` within two symbols of zero."""
    taps = np.zeros(TAPS, np.float32)
    step = math.floor(shift * _STEPS)
    between = shift * _STEPS - step
    for tap in range(TAPS):
        index = tap * _STEPS + step
        if 0 <= index < TAPS * _STEPS:
            taps[tap] = scale * (_PULSE[index] + between * (_PULSE[index + 1] - _PULSE[index]))
    return taps


@simd_kernel
def shape(symbols: Samples, sps: int) -> Samples:
    """Samples with the symbols' power, `sps` to a symbol. Symbol k peaks at sample (k + SPAN / 2) * sps."""
    count = len(symbols) + SPAN - 1
    padded = np.zeros(count + TAPS, np.complex64)
    for k in range(len(symbols)):
        padded[k + _CENTRE + SPAN // 2] = symbols[k]
    samples = np.empty(count * sps, np.complex64)
    for phase in range(sps):
        plane = np.zeros(count, np.complex64)
        add_filtered(plane, padded, _taps(-phase / sps, 1.0))
        for k in range(count):
            samples[k * sps + phase] = plane[k]
    return samples


@simd_kernel
def match(samples: Samples, sps: int, time: float, carrier: float, count: int) -> Samples:
    """The matched filter's output for `count` symbols, of which the first peaks at sample `time`.

    A carrier of `carrier` cycles a sample, with phase 0 at `time`, is taken off first. Samples outside
    the array count as zero.
    """
    first = math.floor(time) - _CENTRE * sps
    turns = phasors(-carrier * sps, count + TAPS)
    symbols, plane = np.zeros(count, np.complex64), np.empty(len(turns), np.complex64)
    for start in range(first, first + sps):
        for k in range(len(plane)):
            index = np.uint64(start + k * sps)  # a negative one wraps past the end
            plane[k] = samples[index] if index < np.uint64(len(samples)) else np.complex64(0)
        phasor = np.complex64(rotor(math.tau * carrier * (time - start)))
        for k in range(len(plane)):
            plane[k] *= turns[k] * phasor
        add_filtered(symbols, plane, _taps((start - time) / sps + _CENTRE, 1 / sps))
    return symbols
