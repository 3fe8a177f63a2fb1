"""The sensor: filters its measurement, senses one channel, and sends its estimate if that is idle."""

from collections.abc import Callable

import msgspec
import numpy as np

from rfduel.agents.agent import Agent, notice, phase
from rfduel.agents.choice import set_certain
from rfduel.agents.hopping.frontend import SensorFrontEnd
from rfduel.agents.hopping.linear import add_product, set_product
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.policy import SensorPolicy
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.core.arrays import Bools, Emission, Floats, Ints, Keys
from rfduel.core.jit import slot_kernel
from rfduel.core.streams import stream_keys, uniform


class Transmission(msgspec.Struct, array_like=True):
    channel: Ints
    probabilities: Floats
    busy: Bools
    unknown: Bools
    packet: Emission


class Sensor(Agent):
    def __init__(
        self,
        settings: HoppingSettings,
        seeds: Ints,
        front_end: SensorFrontEnd,
        policy: SensorPolicy,
        make_policy: Callable[[str], SensorPolicy],
    ) -> None:
        super().__init__(front_end, policy)
        self._front_end, self._policy = front_end, policy
        self.make_policy = make_policy
        """Builds a policy from its name, for `switch_policy`."""
        self._slots_before_policy = 0
        self._commanded = np.zeros((seeds.size, settings.channels.count))
        self._false_alarm, self._miss = settings.impairments.false_alarm, settings.impairments.miss
        self._fault_keys = stream_keys(seeds, "sensor.faults")
        model = PlantModel.from_settings(settings.plant)
        kept = np.eye(model.states) - model.gain @ model.c
        self._filter, self._gain = np.stack([kept @ model.a, kept]), model.gain
        self._estimate, self._previous = np.zeros((2, seeds.size, model.states))
        self._busy, self._sending = np.zeros((2, seeds.size), dtype=np.bool_)
        self._own_choice: Ints | None = None

    @phase
    def transmit(
        self, slot: int, measurement: Floats, control: Floats, interference: Emission, command: Ints | None
    ) -> Transmission:
        """Play the sensor's part of a slot, on the policy's channel or the commanded one."""
        self._estimate, self._previous = self._previous, self._estimate
        _filter(self._filter, self._gain, self._previous, control, measurement, self._estimate)
        if command is None:
            channel = self._own_choice = self._policy.choose(slot - self._slots_before_policy)
            probabilities = self._policy.probabilities
        else:
            channel, probabilities, self._own_choice = command, self._commanded, None
            set_certain(command, probabilities)
        sensed, unknown = self._front_end.sense(slot, channel, interference)
        _decide(
            sensed, unknown, self._false_alarm, self._miss, self._fault_keys, slot, self._busy, self._sending
        )
        packet = self._front_end.send(slot, channel, self._sending, self._estimate)
        return Transmission(channel, probabilities, self._busy, unknown, packet)

    @notice
    def learn(self, slot: int, outcome: Ints, reward: Floats) -> None:
        if self._own_choice is not None:
            self._policy.learn(slot - self._slots_before_policy, self._own_choice, outcome, reward)

    @phase
    def switch_policy(self, slot: int, name: str) -> None:
        """Start a new policy in `slot`, which it counts as its first: a cooled learner would not explore."""
        self._policy = self._any_policy = self.make_policy(name)
        self._policy.rehearse()
        self._slots_before_policy = slot - 1


@slot_kernel
def _filter(
    matrices: Floats, gain: Floats, previous: Floats, control: Floats, measurement: Floats, estimate: Floats
) -> None:
    """The steady-state Kalman filter: x_hat' = (I - K C)(A x_hat + u) + K y."""
    set_product(estimate, matrices[0], previous)
    add_product(estimate, matrices[1], control)
    add_product(estimate, gain, measurement)


@slot_kernel
def _decide(
    sensed: Bools,
    unknown: Bools,
    false_alarm: float,
    miss: float,
    keys: Keys,
    slot: int,
    busy: Bools,
    sending: Bools,
) -> None:
    for run in range(keys.size):
        chance = miss if sensed[run] else false_alarm
        mistaken = chance > 0.0 and uniform(keys[run], slot, 0) < chance
        busy[run] = (sensed[run] != mistaken) & ~unknown[run]
        sending[run] = ~(busy[run] | unknown[run])
