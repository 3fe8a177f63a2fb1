"""The simulated ether: any number of nodes on one band, each with a `Device`.

There is no central mixer. A transmission is an emission that the conductor carries, and each receiver
applies its own paths and its own noise. Every draw is keyed by seed, node and slot, so the samples are the
same in one process or in many.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from rfduel.core.arrays import Emission, Floats, Samples
from rfduel.core.settings import Settings
from rfduel.core.streams import bits, uniform
from rfduel.radio.device import Device
from rfduel.radio.fir import TAPS
from rfduel.sim.ether_channel import add_noise, add_path, digitise, rician_gain, unbalance

Gains = Callable[[int], Floats]
"""For a slot, the power gain from each node to one receiver."""


class EtherSettings(Settings, kw_only=True):
    """The simulated air and radios of the `iq` backend. A fault that is left out is absent."""

    sample_rate: Annotated[float, Meta(ge=1e3, le=1e10)] | None = None
    """By default, the least whole number of MS/s, from 2, that holds the channels and the carrier offset."""
    center_hz: Annotated[float, Meta(gt=0, le=1e12)] = 915e6
    noise_dbfs: Annotated[float, Meta(ge=-100, le=0)] = -45.0
    jammer_inr_db: Annotated[float, Meta(ge=-100, le=80)] = 36.0
    """Hopping: how far a jammer at full level raises the noise of its channels."""
    max_delay_samples: Annotated[int, Meta(ge=0, le=1_000_000)] = 64
    clock_ppm: Annotated[float, Meta(ge=0, le=100)] = 0.0
    """Nodes run this much fast and slow by turns, in carrier and sample clock alike."""
    dc_db: Annotated[float, Meta(ge=-100, le=100)] | None = None
    """Over the whole band's noise."""
    image_db: Annotated[float, Meta(ge=-200, le=0)] | None = None
    adc_bits: Annotated[int, Meta(ge=2, le=24)] | None = None
    """Also clips at full scale."""
    rician_k_db: Annotated[float, Meta(ge=-100, le=100)] | None = None
    """Each path fades anew in each slot."""

    @property
    def carrier_offset_hz(self) -> float:
        """The most by which two nodes are mistuned."""
        return 2e-6 * self.clock_ppm * self.center_hz

    @property
    def noise_power(self) -> float:
        """Over the whole band, with full scale at 1. The converter's rounding counts too."""
        rounding = 0.0 if self.adc_bits is None else 4.0 ** (1 - self.adc_bits) / 6
        return float(10 ** (self.noise_dbfs / 10) + rounding)


@dataclass
class Paths:
    """The paths from every node to the receiver of node number `node`."""

    settings: EtherSettings
    sample_rate: float
    node: int
    key: np.uint64
    gains: Gains

    def add(self, window: Samples, slot: int, air: Sequence[Emission]) -> None:
        """Add each emission at a random delay and phase. A loop is met at a random point."""
        settings, gains = self.settings, self.gains(slot).tolist()
        for samples, label in filter(None, air):
            sender, held = label.tolist()
            if not gains[sender]:
                continue
            gain = cmath.rect(math.sqrt(gains[sender]), 2 * math.pi * uniform(self.key, slot, 2 * sender))
            if settings.rician_k_db is not None:
                gain *= rician_gain(~self.key, slot, sender, 10 ** (settings.rician_k_db / 10))
            place = uniform(self.key, slot, 2 * sender + 1)
            error = 1e-6 * settings.clock_ppm * ((-1) ** sender - (-1) ** self.node)
            add_path(
                window,
                0,
                samples if samples.flags.carray else samples.copy(),  # the wire's are read-only
                gain=gain,
                delay=round(place * len(samples)) if held else place * settings.max_delay_samples,
                carrier_offset=error * settings.center_hz / self.sample_rate,
                clock_offset=error,
                looped=bool(held),
            )


class EtherDevice:
    """A simulated half-duplex radio: it misses every window whose air holds its own emission."""

    def __init__(self, paths: Paths) -> None:
        self.sample_rate = paths.sample_rate
        self._paths = paths
        self._burst_label, self._loop_label = np.array([[paths.node, 0], [paths.node, 1]])
        self._slot = self._captures = 0

    def send(self, slot: int, burst: Samples) -> Emission:
        return burst, self._burst_label

    def hold(self, slot: int, loop: Samples) -> Emission:
        return loop, self._loop_label

    def release(self) -> None:
        """A loop lasts as long as its emission is carried."""

    def listen(self, slot: int) -> None:
        """A window holds the emissions that `collect` is handed."""

    def close(self) -> None:
        """Nothing is held open."""

    def collect(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self.sense(slot, count + self._paths.settings.max_delay_samples + TAPS, air)

    def sense(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        if any(label[0] == self._paths.node for _, label in filter(None, air)):
            return None
        settings, rms = self._paths.settings, 10 ** (self._paths.settings.noise_dbfs / 20)
        self._slot, self._captures = slot, self._captures + 1 if slot == self._slot else 1
        window = np.zeros(count, np.complex64)
        self._paths.add(window, slot, air)
        # The paths draw from the low indices of the same stream.
        add_noise(window, 0, np.uint64(bits(self._paths.key, slot, (1 << 23) + self._captures)), rms)
        if settings.image_db is not None or settings.dc_db is not None:
            unbalance(window, _amplitude(settings.image_db), rms * _amplitude(settings.dc_db))
        if settings.adc_bits is not None:
            digitise(window, settings.adc_bits)
        return window


class Injected:
    """A real radio that also hears emissions: interferers that have no radio, or may not use it."""

    def __init__(self, device: Device, paths: Paths) -> None:
        self.sample_rate = device.sample_rate
        self.send, self.hold, self.release = device.send, device.hold, device.release
        self.listen, self.close = device.listen, device.close
        self._device, self._paths = device, paths

    def sense(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._inject(self._device.sense(slot, count, ()), slot, air)

    def collect(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._inject(self._device.collect(slot, count, ()), slot, air)

    def _inject(self, window: Samples | None, slot: int, air: Sequence[Emission]) -> Samples | None:
        if window is not None and any(air):
            window = window.copy()
            self._paths.add(window, slot, air)
        return window


def _amplitude(level_db: float | None) -> complex:
    """At 45 degrees, so that I and Q, or gain and phase, share the fault."""
    return 0j if level_db is None else cmath.rect(10 ** (level_db / 20), math.pi / 4)
