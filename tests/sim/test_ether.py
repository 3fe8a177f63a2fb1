import numpy as np
import pytest

from rfduel.sim.ether import EtherDevice, EtherSettings, Injected, Paths

CARRIER = np.full(4096, 0.5, np.complex64)


def paths(node, gains=(1.0, 1.0, 1.0), **settings):
    return Paths(EtherSettings(**settings), 2e6, node, np.uint64(node), lambda slot: np.array(gains))


def power(samples):
    return float(np.mean(abs(samples) ** 2))


def test_a_receiver_hears_each_node_through_its_own_gain_over_the_noise():
    tone = (CARRIER * np.exp(2j * np.pi / 8 * np.arange(4096))).astype(np.complex64)
    air = [EtherDevice(paths(0)).hold(1, CARRIER), (), EtherDevice(paths(2)).hold(1, tone)]
    receiver = EtherDevice(paths(1, gains=(0.1, 0.0, 0.01), noise_dbfs=-50))
    assert abs(np.fft.fft(receiver.sense(1, 4096, air))[[0, 512]] / 4096) ** 2 == pytest.approx(
        [0.025, 0.0025], rel=0.01
    )
    assert power(receiver.sense(2, 50_000, [])) == pytest.approx(1e-5, rel=0.02)


def test_a_burst_arrives_whole_at_a_delay_that_changes():
    sender, receiver = EtherDevice(paths(0)), EtherDevice(paths(1, max_delay_samples=1000))
    heard = [abs(receiver.collect(slot, 4096, [sender.send(slot, CARRIER)])) > 0.25 for slot in range(1, 30)]
    assert [window.sum() for window in heard] == pytest.approx([4096] * 29, abs=1)
    assert 500 < np.ptp([window.argmax() for window in heard]) <= 1000


def test_a_node_is_deaf_while_it_transmits():
    node = EtherDevice(paths(0))
    assert node.sense(1, 100, [node.hold(1, CARRIER)]) is None
    assert node.collect(1, 100, [node.send(1, CARRIER)]) is None


def test_noise_is_new_in_each_window_and_does_not_depend_on_earlier_slots():
    busy, idle = EtherDevice(paths(1)), EtherDevice(paths(1))
    first, second, later = (busy.sense(slot, 100, []) for slot in (1, 1, 2))
    assert not (first == second).any()
    assert np.array_equal(later, idle.sense(2, 100, []))


def test_two_nodes_20_ppm_off_are_36_6_khz_apart():
    heard = EtherDevice(paths(1, clock_ppm=20)).sense(1, 4096, [EtherDevice(paths(0)).hold(1, CARRIER)])
    assert np.angle(np.vdot(heard[:-1], heard[1:])) / (2 * np.pi) * 2e6 == pytest.approx(36_600, abs=20)


def test_a_receivers_faults_have_their_set_sizes():
    settings = {"dc_db": 30, "adc_bits": 8}
    quiet = EtherDevice(paths(1, **settings)).sense(1, 50_000, [])
    assert abs(quiet.mean()) ** 2 == pytest.approx(10**-1.5, rel=0.01)
    assert quiet.var() == pytest.approx(EtherSettings(**settings).noise_power, rel=0.03)
    assert np.array_equal(quiet * 128, np.round(quiet * 128))


def test_fading_holds_for_a_slot_and_then_changes():
    receiver, air = EtherDevice(paths(1, rician_k_db=0)), [EtherDevice(paths(0)).hold(1, CARRIER)]
    powers = (
        np.array([[power(receiver.sense(slot, 500, air)) for _ in range(2)] for slot in range(1, 400)]) * 4
    )
    assert np.allclose(powers[:, 0], powers[:, 1], atol=0.01)
    assert (powers.mean(), powers.var()) == pytest.approx((1, 0.75), rel=0.25)


def test_injection_adds_an_emission_to_what_a_radio_captured():
    radio, twin = Injected(EtherDevice(paths(1)), paths(1, gains=(0.04, 0, 0))), EtherDevice(paths(1))
    air = [EtherDevice(paths(0)).hold(1, CARRIER)]
    assert abs(radio.sense(1, 100, air) - twin.sense(1, 100, [])) == pytest.approx(0.1, rel=1e-4)
    assert np.array_equal(radio.collect(2, 100, [()]), twin.collect(2, 100, []))
