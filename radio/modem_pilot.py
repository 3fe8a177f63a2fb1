"""A pilot from which a listener reads the sender's power level, without knowing the path's gain.

Its first half is at full amplitude and its second at the chosen share of full power.
"""

import math

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.channeliser import channelise
from rfduel.radio.modem import FULL_AMPLITUDE, Modem, Stamp, known_symbols, window_samples
from rfduel.radio.modem_pulse import match
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.sinr import inner

_HALF = 128  # symbols


class Pilot:
    """The amplitude that it reads has a standard deviation near 0.06 / sqrt(SNR) of full amplitude.

    >>> pilot, stamp = Pilot(ChannelPlan(1)), Stamp(np.uint64(1), slot=7)
    >>> round(pilot.read(stamp, np.pad(pilot.modulate(stamp, 0.25), 100)), 2)
    0.25
    """

    def __init__(self, plan: ChannelPlan) -> None:
        self._modem = Modem(plan, payload_bytes=0, preamble=_HALF)
        self.window_samples = window_samples(plan, 2 * _HALF)

    def modulate(self, stamp: Stamp, power_share: float) -> Samples:
        """The pilot, on channel 0."""
        symbols = _symbols(stamp) * np.float32(FULL_AMPLITUDE)
        symbols[_HALF:] *= math.sqrt(power_share)
        return self._modem.transmit(symbols, 0)

    def read(self, stamp: Stamp, window: Samples) -> float | None:
        """The share of full power, or None if the pilot is too weak to find."""
        samples, known = channelise(self._modem.plan, window, 0)[0], _symbols(stamp)
        lock = self._modem.acquire(samples, known)
        if lock is None:
            return None
        received = match(samples, self._modem.sps, lock.time, lock.carrier, len(known))
        return abs(inner(known[_HALF:], received[_HALF:]) / (_HALF * lock.gain)) ** 2


def _symbols(stamp: Stamp) -> Samples:
    """Not those of the slot's packet, which may share a window with the pilot."""
    return known_symbols(~stamp.run, stamp.slot, 2 * _HALF)
