"""Energy detection against a noise floor that is estimated for each channel.

The mean power of n independent samples of noise, over a floor estimated from k others, has the F
distribution with 2n and 2k degrees of freedom. For a known floor that is chi-squared with 2n, over 2n.
"""

import enum
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rfduel.core.arrays import Floats, Samples
from rfduel.core.errors import InputError
from rfduel.core.jit import slot_kernel
from rfduel.radio.channeliser import block_power

LEAKAGE = 1e-6
"""The share of the strongest channel's power that any other channel may hold without being busy."""

FLOOR_SPREAD = 5.0  # 7 dB: a floor this far above the band's is a signal that never stops
_CLUSTER_SIGMAS = 3.0
_QUIET_BLOCK = 32
_GATE_SIGMAS = 4.5  # so wide that leaving out the tails does not bias the floor
_MEMORY_WINDOWS = 64
_DRIFT = math.log(10 ** (2 / 10))  # the largest lasting step up that is taken for noise
_WINDOWS_TO_FALL = 3
_WINDOWS_TO_RISE = 8
_WINDOWS_TO_DOUBT = 32


class Verdict(enum.Enum):
    """What one window says about a channel."""

    IDLE = "idle"
    BUSY = "busy"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Threshold:
    """Noise crosses it in a share `false_alarm` of windows when `margin_db` is 0, and more rarely above that.

    >>> round(Threshold(false_alarm=0.01, margin_db=0).over_floor(100), 3)
    1.247
    """

    false_alarm: float = 1e-4
    margin_db: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.false_alarm < 1:
            raise InputError(f"The false-alarm rate must lie between 0 and 1, not {self.false_alarm}.")
        if not 0 <= self.margin_db <= 100:
            raise InputError(f"The detector's margin must be from 0 to 100 dB, not {self.margin_db}.")

    def over_floor(self, samples: float, floor_samples: float = 1e9) -> float:
        """The threshold on the mean power of `samples` samples, over a floor learned from `floor_samples`."""
        return _f_quantile(samples, floor_samples, self.false_alarm) * math.pow(10, self.margin_db / 10)


@lru_cache(maxsize=256)
def _f_quantile(samples: float, floor_samples: float, tail: float) -> float:
    from scipy.special import fdtri

    return float(1 / fdtri(2 * floor_samples, 2 * samples, tail))


def noise_level(powers: Floats, counts: Floats, samples: float, share: float) -> tuple[float, float]:
    """The mean and the size of the cluster of powers nearest to the quantile `share`.

    `powers` ascend, each is the mean of `samples` samples, and each was seen `counts` times. Unlike a
    quantile alone, the result does not depend on how much of the time the channel is busy.
    """
    cumulative = np.cumsum(counts)
    quantile = float(powers[np.searchsorted(cumulative, share * cumulative[-1])])
    # The cube root of a chi-squared variable is nearly normal, so these trim both tails alike.
    reach = _CLUSTER_SIGMAS / (3 * math.sqrt(samples))
    below, above = (1 - reach) ** 3, (1 + reach) ** 3
    level, size = quantile, 0.0
    for _ in range(20):
        low, high = np.searchsorted(powers, (level * below, level * above))
        size = float(counts[low:high].sum())
        # The cluster keeps hold of the quantile, or it would climb through dense, weak traffic.
        level = min(float(powers[low:high] @ counts[low:high]) / size, quantile / below)
    return level, size


def noise_floors(floors: Floats, band_floor: float) -> Floats:
    """`floors`, with the band's in place of any that is too far above it to be noise."""
    return np.where(floors > FLOOR_SPREAD * band_floor, band_floor, floors)


class EnergyDetector:
    """Decides slot by slot whether a channel is busy, and follows every channel's floor while it is idle.

    Windows are the channeliser's output, [channels, frames], and should hold 64 frames or more. Without
    `learn`, the floors start from the first window and fall as quieter ones come.

    >>> rng = np.random.default_rng(1)
    >>> noise = rng.standard_normal((2, 4096), np.float32).view(np.complex64)
    >>> detector = EnergyDetector(2)
    >>> detector.learn(noise[:, :1920])
    >>> window = noise[:, 1920:] + np.array([[0], [2]], np.complex64)
    >>> [detector.decide(window, channel).value for channel in (0, 1)], detector.decide(None, 0).value
    (['idle', 'busy'], 'unknown')
    """

    def __init__(
        self,
        channels: int,
        false_alarm: float = Threshold.false_alarm,
        margin_db: float = Threshold.margin_db,
    ) -> None:
        self.threshold = Threshold(false_alarm, margin_db)
        self._floor = np.full(channels, np.nan)
        self._quiet_floor = np.full(channels, np.nan)
        self._floor_samples = np.zeros(channels)
        self._streaks = np.zeros((channels, 3))

    @property
    def floor(self) -> Floats:
        """Each channel's noise power, NaN at first. One that was never idle takes the quietest one's."""
        return noise_floors(self._floor, self._floor.min())

    def learn(self, quiet: Samples) -> None:
        """Take the floors from a moment when no interferer is on. Up to half of it may be junk."""
        powers = block_power(quiet, _QUIET_BLOCK)
        powers = np.sort(powers[:, ((powers > 0) & np.isfinite(powers)).all(axis=0)])
        if powers.size:
            counts = np.ones(powers.shape[1])
            levels, sizes = np.array([noise_level(row, counts, _QUIET_BLOCK, 0.5) for row in powers]).T
            self._floor[:] = self._quiet_floor[:] = levels
            self._floor_samples[:] = sizes * _QUIET_BLOCK
            self._streaks[:] = 0

    def decide(self, window: Samples | None, channel: int) -> Verdict:
        """Judge one channel. A window that is missing, not finite or has a run of exact zeros is unknown."""
        if window is None or window.size == 0 or np.count_nonzero(window[channel]) < window.shape[1]:
            return Verdict.UNKNOWN
        samples = window.shape[1]
        powers = block_power(window, samples).ravel()
        ratio, floor_samples = _compare(powers, samples, channel, self._floor, self._floor_samples)
        if math.isnan(ratio):
            return Verdict.UNKNOWN
        _follow(powers, samples, self._floor, self._floor_samples, self._quiet_floor, self._streaks)
        return Verdict.BUSY if ratio > self.threshold.over_floor(samples, floor_samples) else Verdict.IDLE


@slot_kernel
def _compare(
    powers: Floats, samples: int, channel: int, floor: Floats, floor_samples: Floats
) -> tuple[float, float]:
    """A channel's power, less any leakage, over its floor; and the samples behind that floor."""
    strongest, quietest = 0.0, 0
    for power in powers:
        if not 0 < power < math.inf:
            return math.nan, math.nan
        strongest = max(strongest, power)
    for other in range(len(powers)):
        if not floor_samples[other]:
            floor[other], floor_samples[other] = powers[other], samples
        if floor[other] < floor[quietest]:
            quietest = other
    source = quietest if floor[channel] > FLOOR_SPREAD * floor[quietest] else channel
    return (powers[channel] - LEAKAGE * strongest) / floor[source], floor_samples[source]


@slot_kernel
def _follow(
    powers: Floats, samples: int, floor: Floats, floor_samples: Floats, quiet_floor: Floats, streaks: Floats
) -> None:
    """Average in each window that agrees with its floor, and move the floor when windows keep disagreeing.

    `streaks` counts, for each channel, the recent windows below the floor, those above it since the last
    that agreed, and those in a row that drift could explain.
    """
    for channel in range(len(powers)):
        power = powers[channel]
        step = math.log(power / floor[channel])
        if abs(step) < _GATE_SIGMAS * math.sqrt(1 / samples + 1 / floor_samples[channel]):
            floor_samples[channel] = min(floor_samples[channel] + samples, _MEMORY_WINDOWS * samples)
            floor[channel] += (power - floor[channel]) * samples / floor_samples[channel]
            streaks[channel, 0] *= 1 - 1 / _MEMORY_WINDOWS
        else:
            drifted = abs(step) < _DRIFT or abs(math.log(power / quiet_floor[channel])) < _DRIFT
            streaks[channel, 0 if step < 0 else 1] += 1
            streaks[channel, 2] = streaks[channel, 2] + 1 if drifted else 0
            # A floor that rests on a few windows alone may have come from junk.
            doubtful = (
                math.isnan(quiet_floor[channel]) and floor_samples[channel] < _WINDOWS_TO_RISE * samples
            )
            if not (
                streaks[channel, 0] + 0.5 >= (1 if doubtful else _WINDOWS_TO_FALL)
                or streaks[channel, 2] >= _WINDOWS_TO_RISE
                or (doubtful and streaks[channel, 1] >= _WINDOWS_TO_DOUBT)
            ):
                continue
            floor[channel], floor_samples[channel] = power, samples
            streaks[channel, 0] = 0
        streaks[channel, 1] = streaks[channel, 2] = 0
