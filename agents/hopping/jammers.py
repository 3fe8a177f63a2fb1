"""The jammers that pay no attention to the sensor: on a schedule, or at random.

Slot 0 of a jammer's stream, which no game plays, draws its instance.
"""

import numpy as np

from rfduel.agents.hopping.draws import uniforms
from rfduel.agents.hopping.policy import JammerBrief, JammerPolicy
from rfduel.agents.hopping.settings import JammerSettings
from rfduel.core.arrays import Bools, Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import uniform


def true_period(settings: JammerSettings, channels: int) -> int:
    """After how many slots the jammer first repeats itself, drift aside. 1 if it has no schedule."""
    if settings.kind == "sweep":
        return channels * settings.dwell_slots
    if settings.kind != "periodic":
        return 1
    return len(settings.pattern) if settings.pattern else settings.period


def jammed_shares(brief: JammerBrief) -> Floats:
    """(runs, 1): how much of the band each run's jammer covers."""
    lowest, highest = np.broadcast_to(brief.settings.share, 2)
    shares: Floats = lowest + (highest - lowest) * uniforms(brief.keys, 0, 1)
    return shares


def jammed_widths(brief: JammerBrief) -> Ints:
    """(runs, 1): that share in whole channels."""
    return np.floor(jammed_shares(brief) * brief.channels + 0.5).astype(np.int64)


class PeriodicJammer(JammerPolicy):
    """Repeats its pattern, the paper's beta. Slot 1 plays the first row.

    A drawn pattern jams each cell with probability `share`, and leaves a channel clear in every phase.
    """

    def __init__(self, brief: JammerBrief) -> None:
        settings = brief.settings
        self._brief, self._epoch = brief, 0
        self._change_every, self._drift = settings.change_every, settings.drift_ppm * 1e-6
        self._steady = not (self._change_every or self._drift)
        self._phases = self._pattern()

    def choose(self, slot: int) -> Bools:
        if self._steady:
            return self._phases[(slot - 1) % len(self._phases)]
        if self._change_every and (slot - 1) // self._change_every != self._epoch:
            self._epoch = (slot - 1) // self._change_every
            self._phases = self._pattern()
        return self._phases[_own_clock(slot, self._drift) % len(self._phases)]

    def _pattern(self) -> list[Bools]:
        keys, channels, settings = self._brief
        if settings.pattern and not self._epoch:
            return [np.tile(np.array(row), (keys.size, 1)) for row in settings.pattern]
        period = (self._epoch and settings.later_period) or true_period(settings, channels)
        pattern = np.zeros((period, keys.size, channels), dtype=np.bool_)
        _draw_pattern(jammed_shares(self._brief), keys, self._epoch, pattern)
        return list(pattern)


class SweepJammer(JammerPolicy):
    """A block of channels, `share` of the band, that moves up by one every `dwell_slots` and wraps round."""

    def __init__(self, brief: JammerBrief) -> None:
        self._dwell_slots, self._drift = brief.settings.dwell_slots, brief.settings.drift_ppm * 1e-6
        block = np.arange(brief.channels) < jammed_widths(brief)
        self._positions = [np.roll(block, start, axis=1) for start in range(brief.channels)]

    def choose(self, slot: int) -> Bools:
        return self._positions[_own_clock(slot, self._drift) // self._dwell_slots % len(self._positions)]


class MarkovJammer(JammerPolicy):
    """Each channel is a two-state chain of its own (Gilbert-Elliott), jammed for `share` of the time.

    A burst lasts `burst_slots` on average, or as much longer as it takes to fill that share.
    """

    def __init__(self, brief: JammerBrief) -> None:
        shares = jammed_shares(brief)
        self._keys, self._slot = brief.keys, 0
        self._duty = np.repeat(shares, brief.channels, axis=1)
        recovery = 1 / brief.settings.burst_slots
        self._correlation = 1 - recovery / np.maximum(1 - shares[:, 0], recovery)
        self._jammed = np.zeros(self._duty.shape, dtype=np.bool_)

    def choose(self, slot: int) -> Bools:
        _step_chains(self._duty, self._correlation, self._keys, self._slot, slot, self._jammed)
        self._slot = slot
        return self._jammed


class IidJammer(MarkovJammer):
    """Jams each channel independently in each slot.

    Each run draws a probability for each channel, from the widest uniform range whose mean is `share`.
    """

    def __init__(self, brief: JammerBrief) -> None:
        super().__init__(brief)
        draws = uniforms(brief.keys, 0, 1 + brief.channels)[:, 1:]
        self._duty += np.minimum(self._duty, 1 - self._duty) * (2 * draws - 1)
        self._correlation[:] = 0.0


def _own_clock(slot: int, drift: float) -> int:
    """The jammer's step, from 0, that covers most of this slot."""
    return slot - 1 + round((slot - 1) * drift)


@slot_kernel
def _draw_pattern(shares: Floats, keys: Keys, epoch: int, pattern: Bools) -> None:
    period, runs, channels = pattern.shape
    for run in range(runs):
        for phase in range(period):
            highest, spared = -1.0, 0
            for channel in range(channels):
                draw = uniform(keys[run], epoch + 1, phase * channels + channel)
                pattern[phase, run, channel] = draw < shares[run, 0]
                if draw > highest:
                    highest, spared = draw, channel
            pattern[phase, run, spared] = False


@slot_kernel
def _step_chains(
    duty: Floats, correlation: Floats, keys: Keys, previous_slot: int, slot: int, jammed: Bools
) -> None:
    for run in range(keys.size):
        kept = correlation[run] ** (slot - previous_slot) if previous_slot else 0.0
        for channel in range(jammed.shape[1]):
            chance = duty[run, channel] + kept * (jammed[run, channel] - duty[run, channel])
            jammed[run, channel] = uniform(keys[run], slot, channel) < chance
