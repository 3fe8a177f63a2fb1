"""The front ends over devices other than the plain ether, as on a bench."""

import numpy as np
import pytest

from rfduel.agents.hopping.samples import hopping_front_end
from rfduel.agents.stations import Rig
from rfduel.backends.iq import gains_at_noise
from rfduel.radio.plan import ChannelPlan
from rfduel.scenario import load_scenario
from rfduel.sim.ether import EtherDevice, Paths

SCENARIO, PLAN = load_scenario("hopping"), ChannelPlan(4)
CHANNEL, SENDING, ESTIMATE = np.array([2]), np.array([True]), np.array([[0.25]])


class Overflowing(EtherDevice):
    """Loses samples in slot 2."""

    def sense(self, slot, count, air):
        return None if slot == 2 else super().sense(slot, count, air)


def measured_front_end(role, snr=1023):
    gains = np.array([snr * gains_at_noise(PLAN, SCENARIO.ether.noise_power)[0], 0, 0])
    node = SCENARIO.roles.index(role)
    device = Overflowing(Paths(SCENARIO.ether, PLAN.sample_rate, node, np.uint64(node), lambda slot: gains))
    return hopping_front_end(
        SCENARIO, Rig(role, PLAN, SCENARIO.signal, 915e6, [device], np.ones(1, "u8")), None
    )


def test_on_a_measured_channel_the_reward_is_the_shannon_rate():
    sensor, estimator = measured_front_end("sensor"), measured_front_end("estimator")
    got = [
        estimator.receive(slot, sensor.send(slot, CHANNEL, SENDING, ESTIMATE), ()) for slot in range(3, 50)
    ]
    assert np.mean([each.reward for each in got]) == pytest.approx(10, abs=0.08)
    assert all(each.estimate == ESTIMATE for each in got)


def test_missing_samples_are_unknown_and_neither_idle_nor_delivered():
    sensor, estimator = measured_front_end("sensor"), measured_front_end("estimator")
    for slot, missing in ((1, False), (2, True), (3, False)):
        assert np.ravel(sensor.sense(slot, CHANNEL, ())).tolist() == [False, missing]
        got = estimator.receive(slot, sensor.send(slot, CHANNEL, SENDING, ESTIMATE), ())
        assert (got.delivered[0], got.unknown[0]) == (not missing, missing)
