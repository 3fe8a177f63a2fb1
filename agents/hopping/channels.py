"""The channels' throughput: ground truth, for the simulated air, the genie and the regret."""

import numpy as np

from rfduel.agents.hopping.draws import uniforms
from rfduel.agents.hopping.settings import ChannelSettings
from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import normal, stream_keys


class Channels:
    """Throughput r ~ N(mean, std^2), independent for each slot and channel. Any role can rebuild it."""

    def __init__(self, settings: ChannelSettings, seeds: Ints) -> None:
        self._settings, self._seeds = settings, seeds
        self._change_every, self._epoch = settings.change_every, 0
        self._means = self._deal()
        self._std = np.full(settings.count, settings.std)
        self._keys = stream_keys(seeds, "channels")
        self._throughput = np.zeros(seeds.size)

    def means(self, slot: int) -> Floats:
        """(runs, channels)"""
        if self._change_every and (slot - 1) // self._change_every != self._epoch:
            self._epoch = (slot - 1) // self._change_every
            self._means = self._deal()
        return self._means

    def throughput(self, slot: int, channel: Ints) -> Floats:
        """This slot's draw on each run's channel."""
        _draw(self.means(slot), self._std, self._keys, slot, channel, self._throughput)
        return self._throughput

    def _deal(self) -> Floats:
        settings = self._settings
        means = np.tile(np.array(settings.mean), (self._seeds.size, 1))
        if self._epoch or settings.spread:
            draws = uniforms(stream_keys(self._seeds, "channels.means"), self._epoch, 2 * settings.count)
            order, offsets = np.hsplit(draws, 2)
            if self._epoch:
                means = np.take_along_axis(means, order.argsort(), axis=1)
            means += settings.spread * (2 * offsets - 1)
        return means


@slot_kernel
def _draw(means: Floats, std: Floats, keys: Keys, slot: int, channel: Ints, throughput: Floats) -> None:
    for run in range(keys.size):
        chosen = channel[run]
        throughput[run] = means[run, chosen] + std[chosen] * normal(keys[run], slot, chosen)
