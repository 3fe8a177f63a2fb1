"""A bench's radio, with its role's levels applied to what it sends and receives."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from rfduel.backends.bench_levels import Levels
from rfduel.core.arrays import Emission, Samples
from rfduel.core.streams import bits
from rfduel.hil.post import Post
from rfduel.radio.modem import FULL_AMPLITUDE
from rfduel.radio.waveforms import PEAK
from rfduel.sim.ether import EtherDevice, Paths
from rfduel.sim.ether_channel import add_noise


class LevelledRadio:
    """A `Device` that applies a role's `Levels`. If `shared`, it also returns what it sends as emissions."""

    def __init__(
        self,
        post: Post,
        levels: Callable[[int], Levels],
        steps_db: tuple[list[float], list[float]],
        paths: Paths,
        shared: bool,
    ) -> None:
        radio = self._radio = post.radio
        self.sample_rate, self.release, self.listen = radio.sample_rate, radio.release, radio.listen
        self.close = radio.close
        self._post, self._levels, self._key = post, levels, paths.key
        self._transmits = post.station.transmits
        self._twin = EtherDevice(paths) if shared else None
        self._sent_db, self._heard_db = steps_db
        self._windows = 0

    def send(self, slot: int, burst: Samples) -> Emission:
        self._radio.send(slot, self._driven(burst, 1.0))
        return self._twin.send(slot, burst) if self._twin else ()

    def hold(self, slot: int, loop: Samples) -> Emission:
        if self._transmits and (share := self._levels(slot).transmitted):
            self._radio.hold(slot, self._driven(loop, share))
        return self._twin.hold(slot, loop) if self._twin else ()

    def sense(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._with_noise(slot, self._radio.sense(slot, count))

    def collect(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._with_noise(slot, self._radio.collect(slot, count))

    def _driven(self, samples: Samples, share: float) -> Samples:
        """What to write so that this share of the samples' power is heard."""
        self._post.check_watchdog()
        power = share * float(np.vdot(samples, samples).real) / len(samples)
        level_db = 10 * math.log10(max(power / FULL_AMPLITUDE**2, 1e-30))
        lost_db = np.interp(level_db, self._heard_db, np.subtract(self._sent_db, self._heard_db))
        # Never louder than the loudest that the signal chain makes, whose peaks only just fit.
        scale = min(math.sqrt(share) * 10 ** (lost_db / 20), PEAK / max(float(abs(samples).max()), 1e-9))
        return samples * np.float32(scale)

    def _with_noise(self, slot: int, window: Samples | None) -> Samples | None:
        if window is not None and (power := self._levels(slot).noise):
            self._windows += 1
            add_noise(window, 0, np.uint64(bits(~self._key, self._windows, 0)), math.sqrt(power))
        return window
