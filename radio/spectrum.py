"""One line of a waterfall, small enough to send and to store for every slot."""

import msgspec
import numpy as np

from rfduel.core.arrays import Samples

BINS = 256
STEP_DB = 0.625
FLOOR_DBFS = -140.0
"""Level 0. Level n is n * STEP_DB above it, and white noise shows as its power over the whole band."""

_AVERAGED_FRAMES = 16
_TAPER = np.blackman(BINS).astype(np.float32)
_TAPER /= np.sqrt(_TAPER @ _TAPER)


class Spectrum(msgspec.Struct, array_like=True):
    center_hz: float
    sample_rate: float
    levels: bytes
    """One for each bin, lowest frequency first."""


def spectrum_of(window: Samples, center_hz: float, sample_rate: float) -> Spectrum | None:
    """The peak of short averages, so that a burst keeps its level however long the window around it is."""
    if len(window) < BINS:
        return None
    frames = window[: len(window) // BINS * BINS].reshape(-1, BINS)
    power = np.abs(np.fft.fft(frames * _TAPER)) ** 2
    groups = np.array_split(power, max(len(power) // _AVERAGED_FRAMES, 1))
    peak = np.max([group.mean(axis=0) for group in groups], axis=0)
    steps = (10 * np.log10(np.fft.fftshift(peak) + 1e-30) - FLOOR_DBFS) / STEP_DB
    return Spectrum(center_hz, sample_rate, steps.round().clip(1, 255).astype(np.uint8).tobytes())
