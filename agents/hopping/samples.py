"""The hopping game's front ends on samples, over any device.

Given `EmulatedChannels`, the sensor applies the scenario's gains digitally. Given None, the channels are
what they are: the sensor sends at full amplitude, and a reward is the measured log2(1 + SINR).
"""

import itertools
import math

import numpy as np

from rfduel.agents.agent import FrontEnd
from rfduel.agents.hopping.emulation import EmulatedChannels
from rfduel.agents.hopping.frontend import (
    NO_CHANNEL,
    EstimatorFrontEnd,
    JammerFrontEnd,
    Reception,
    SensorFrontEnd,
)
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.agents.stations import Jamming, Rig, Stations, stack
from rfduel.core.arrays import Bools, Emission, Floats, Ints
from rfduel.radio.modem import FULL_AMPLITUDE
from rfduel.radio.modem_sync import MARKER
from rfduel.radio.receiver import rehearse_packet

_NUMBER = np.dtype("<f4")


def hopping_front_end(settings: HoppingSettings, rig: Rig, emulated: EmulatedChannels | None) -> FrontEnd:
    """The front end of `rig.role`. The sensor's learns its noise floors here, so the jammer must be off."""
    kind = {"sensor": SampledSensor, "estimator": SampledEstimator, "jammer": SampledJammer}[rig.role]
    return kind(settings, rig, emulated)


class _HoppingStations(Stations):
    def __init__(self, settings: HoppingSettings, rig: Rig, emulated: EmulatedChannels | None) -> None:
        model = PlantModel.from_settings(settings.plant)
        super().__init__(rig, model.states * _NUMBER.itemsize, MARKER)
        self._emulated = emulated
        # Packets count each state in a power of two near its spread, so that any unit fits 32 bits.
        self._units = np.ldexp(1.0, np.frexp(model.spread)[1])
        self._runs = range(len(rig.devices))


class SampledSensor(_HoppingStations, SensorFrontEnd):
    def __init__(self, settings: HoppingSettings, rig: Rig, emulated: EmulatedChannels | None) -> None:
        super().__init__(settings, rig, emulated)
        for run in self._runs:
            self.decide(run, "floor", 0, ())

    def sense(self, slot: int, channel: Ints, interference: Emission) -> tuple[Bools, Bools]:
        busy, unknown = np.empty(len(channel), np.bool_), np.empty(len(channel), np.bool_)
        for run, chosen in enumerate(channel.tolist()):
            outcome = self.decide(run, "sense", slot, (interference,), chosen).outcome
            busy[run], unknown[run] = outcome == "busy", outcome == "unknown"
        return busy, unknown

    def send(self, slot: int, channel: Ints, sending: Bools, estimate: Floats) -> Emission:
        gains = [1.0] * len(channel) if self._emulated is None else self._emulated.gain(slot, channel)
        payloads = (estimate / self._units).astype(_NUMBER)
        emissions: list[Emission] = [()] * len(channel)
        for run in itertools.compress(self._runs, sending.tolist()):
            receiver, amplitude = self.receivers[run], FULL_AMPLITUDE * gains[run]
            burst = receiver.modem.modulate(
                receiver.stamp(slot), payloads[run].tobytes(), int(channel[run]), amplitude
            )
            emissions[run] = self.rig.devices[run].send(slot, burst)
        return stack(emissions)


class SampledEstimator(_HoppingStations, EstimatorFrontEnd):
    def __init__(self, settings: HoppingSettings, rig: Rig, emulated: EmulatedChannels | None) -> None:
        super().__init__(settings, rig, emulated)
        rehearse_packet(self.spec)

    def receive(self, slot: int, packet: Emission, interference: Emission) -> Reception:
        runs = len(self._runs)
        got = Reception(
            np.zeros(runs, np.bool_),
            np.zeros(runs, np.bool_),
            np.zeros(runs),
            np.zeros((runs, len(self._units))),
        )
        for run in self._runs:
            decision = self.decide(run, "packet", slot, (packet, interference))
            got.unknown[run] = decision.outcome == "unknown"
            if decision.outcome == "decoded":
                got.delivered[run], got.reward[run] = True, self._reward(decision.sinr)
                got.estimate[run] = np.frombuffer(decision.payload, _NUMBER) * self._units
        return got

    def _reward(self, sinr: float) -> float:
        if self._emulated is None:
            return math.log2(1 + sinr)
        return self._emulated.reward(10 * math.log10(max(sinr, 1e-3)))


class SampledJammer(_HoppingStations, JammerFrontEnd):
    def __init__(self, settings: HoppingSettings, rig: Rig, emulated: EmulatedChannels | None) -> None:
        super().__init__(settings, rig, emulated)
        self._jamming = Jamming(rig)

    def jam(self, slot: int, jammed: Bools) -> Emission:
        return self._jamming.hold(slot, jammed)

    def locate(self, slot: int, packet: Emission) -> Ints:
        """By decoding it, so that only this run's own sensor can be followed."""
        heard = [self.decide(run, "packet", slot, (packet,)).channel for run in self._runs]
        return np.array([NO_CHANNEL if channel is None else channel for channel in heard])
