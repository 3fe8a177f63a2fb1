"""The hopping game's front ends by the paper's formulas: a packet arrives unless its channel is jammed."""

import numpy as np

from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.frontend import (
    NO_CHANNEL,
    EstimatorFrontEnd,
    JammerFrontEnd,
    Reception,
    SensorFrontEnd,
)
from rfduel.core.arrays import Bools, Emission, Floats, Ints
from rfduel.core.jit import slot_kernel


class LinkSensor(SensorFrontEnd):
    def __init__(self, runs: int) -> None:
        self._busy = np.zeros(runs, dtype=np.bool_)
        self._never = np.zeros(runs, dtype=np.bool_)

    def sense(self, slot: int, channel: Ints, interference: Emission) -> tuple[Bools, Bools]:
        _sense(interference[0], channel, self._busy)
        return self._busy, self._never

    def send(self, slot: int, channel: Ints, sending: Bools, estimate: Floats) -> Emission:
        return channel, sending, estimate


class LinkEstimator(EstimatorFrontEnd):
    def __init__(self, channels: Channels, runs: int) -> None:
        self._channels = channels
        self._delivered = np.zeros(runs, dtype=np.bool_)
        self._never = np.zeros(runs, dtype=np.bool_)

    def receive(self, slot: int, packet: Emission, interference: Emission) -> Reception:
        channel, sending, estimate = packet
        _deliver(interference[0], channel, sending, self._delivered)
        return Reception(self._delivered, self._never, self._channels.throughput(slot, channel), estimate)


class LinkJammer(JammerFrontEnd):
    def jam(self, slot: int, jammed: Bools) -> Emission:
        return (jammed,)

    def locate(self, slot: int, packet: Emission) -> Ints:
        channel, sending, _ = packet
        return np.where(sending, channel, NO_CHANNEL)


@slot_kernel
def _sense(jammed: Bools, channel: Ints, busy: Bools) -> None:
    for run in range(channel.size):
        busy[run] = jammed[run, channel[run]]


@slot_kernel
def _deliver(jammed: Bools, channel: Ints, sending: Bools, delivered: Bools) -> None:
    for run in range(channel.size):
        delivered[run] = sending[run] & ~jammed[run, channel[run]]
