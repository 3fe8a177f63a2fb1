"""Where an experiment's channels lie inside one tuning."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfduel.core.arrays import Floats, Ints
from rfduel.core.errors import InputError

MAX_CHANNELS = 1024

CLEAN_BAND = 0.8  # share of the sample rate that a radio's own filters leave flat and free of aliases
_PASSBAND = 0.75  # share of a bin that the channeliser passes flat
_NARROWEST_SIGNAL = 1 / 3  # share of a bin: four samples a symbol, with a roll-off of one third
_RATE_STEP = 1e6  # some drivers list whole MS/s only
_LOWEST_RATE = 2e6


@dataclass(frozen=True)
class ChannelPlan:
    """`channels` equal channels on the grid of a filterbank of `bins` bins, lowest frequency first.

    The channels take bins +1, -2, +3, -4 and so on. So none holds DC, each one's IQ image falls in an
    empty bin, and an empty bin lies between any two. All stay in the middle 80% of the band.

    `carrier_offset_hz` is the most by which a transmitter and a receiver may be mistuned. A signal no
    wider than `signal_bandwidth_hz` then stays inside its channel.

    >>> plan = ChannelPlan(4, 2e6, carrier_offset_hz=37e3)
    >>> (plan.offsets_hz / 1e3).round().tolist(), round(plan.bandwidth_hz), round(plan.signal_bandwidth_hz)
    ([-727.0, -364.0, 182.0, 545.0], 136364, 62364)
    """

    channels: int
    sample_rate: float = _LOWEST_RATE
    carrier_offset_hz: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.sample_rate < math.inf:
            raise InputError(f"The sample rate must be positive, not {self.sample_rate}.")
        if self.sample_rate < _exact_least_rate(self.channels, self.carrier_offset_hz):
            enough = least_sample_rate(self.channels, self.carrier_offset_hz)
            raise InputError(
                f"At {self.sample_rate / 1e6:g} MS/s, {self.channels} channels are "
                f"{self.bandwidth_hz / 1e3:.1f} kHz wide, too narrow for a carrier offset of "
                f"{self.carrier_offset_hz / 1e3:.1f} kHz. A sample rate of {enough / 1e6:g} MS/s would do, "
                "as would fewer channels or better clocks."
            )

    @cached_property
    def bins(self) -> int:
        """The size of the filterbank, which is also its decimation."""
        return _bins(self.channels)

    @property
    def channel_bins(self) -> Ints:
        """Each channel's signed bin number."""
        steps = np.arange(1, self.channels + 1)
        return np.sort(np.where(steps % 2, steps, -steps))

    @property
    def channel_rate(self) -> float:
        """Samples a second in one channel, which is also the spacing of the bins in Hz."""
        return self.sample_rate / self.bins

    @property
    def offsets_hz(self) -> Floats:
        """Each channel's centre, relative to the tuning."""
        return self.channel_bins.astype(np.float64) * self.channel_rate

    @property
    def bandwidth_hz(self) -> float:
        """The flat width of each channel."""
        return _PASSBAND * self.channel_rate

    @property
    def signal_bandwidth_hz(self) -> float:
        """The widest signal that stays in its channel at the greatest carrier offset."""
        return self.bandwidth_hz - 2 * self.carrier_offset_hz


def least_sample_rate(channels: int, carrier_offset_hz: float = 0.0) -> float:
    """The lowest whole number of MS/s, from 2, at which a plan holds these channels and this offset.

    >>> least_sample_rate(4, 37e3), least_sample_rate(16, 37e3)
    (2000000.0, 8000000.0)
    """
    exact = _exact_least_rate(channels, carrier_offset_hz)
    return max(_LOWEST_RATE, math.ceil(exact / _RATE_STEP) * _RATE_STEP)


def _exact_least_rate(channels: int, carrier_offset_hz: float) -> float:
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"A channel plan holds 1 to {MAX_CHANNELS} channels, not {channels}.")
    if not 0 <= carrier_offset_hz < math.inf:
        raise InputError(f"The carrier offset must be zero or more, not {carrier_offset_hz} Hz.")
    return _bins(channels) * 2 * carrier_offset_hz / (_PASSBAND - _NARROWEST_SIGNAL)


def _bins(channels: int) -> int:
    return math.ceil((2 * channels + _PASSBAND) / CLEAN_BAND)
