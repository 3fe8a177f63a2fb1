"""How the hopping game's rewards ride on SNR."""

import numpy as np

from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.settings import ChannelSettings
from rfduel.core.arrays import Floats, Ints
from rfduel.radio.signal_settings import SignalSettings

_DEVIATIONS = 3.0


class EmulatedChannels:
    """Turns each slot's throughput into a gain, and a measured SINR back into a throughput.

    The range from 3 deviations below the lowest mean to 3 above the highest lies linearly on the window
    of SNR in dB, and the line goes on past both ends. `full_snr_db` is what the estimator measures, on
    every channel or on each, when the sensor sends at full amplitude. No draw gets more than that.
    """

    def __init__(
        self, settings: ChannelSettings, seeds: Ints, signal: SignalSettings, full_snr_db: float | Floats
    ) -> None:
        self._channels = Channels(settings, seeds)
        self._full_snr_db: list[float] = np.broadcast_to(full_snr_db, settings.count).tolist()
        reach = _DEVIATIONS * float(np.max(settings.std))
        lowest, highest = settings.mean_range[0] - reach, settings.mean_range[1] + reach
        self._middle, self._middle_db = (
            (lowest + highest) / 2,
            (signal.lowest_snr_db + signal.highest_snr_db) / 2,
        )
        self._per_db = (highest - lowest) / (signal.highest_snr_db - signal.lowest_snr_db)

    def gain(self, slot: int, channel: Ints) -> list[float]:
        """For each run, the share of full amplitude that gives this slot's draw on its channel."""
        gains = []
        for draw, chosen in zip(
            self._channels.throughput(slot, channel).tolist(), channel.tolist(), strict=True
        ):
            snr_db = self._middle_db + (draw - self._middle) / (self._per_db or 1)
            gains.append(10 ** (min(snr_db - self._full_snr_db[chosen], 0) / 20))
        return gains

    def reward(self, sinr_db: float) -> float:
        return self._middle + (sinr_db - self._middle_db) * self._per_db
