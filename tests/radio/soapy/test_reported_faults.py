"""Faults that users of real drivers have reported, each met through the real SoapySDR library."""

import dataclasses
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from rfduel.core.errors import InputError, RunError
from rfduel.radio.channeliser import channelise
from rfduel.radio.detector import EnergyDetector, Verdict
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.soapy import binding, profiles
from rfduel.radio.soapy.binding import END_BURST, RX, TX
from rfduel.radio.soapy.devices import open_radio, turn_off
from rfduel.radio.soapy.port import SoapyPort
from rfduel.radio.stream_device import StreamDevice
from tests.sim.virtual.kit import (
    CENTER_HZ,
    HIGH_HZ,
    LOW_HZ,
    RATE,
    RECEIVERS,
    TRANSMITTERS,
    burst,
    envelope,
    lies_on,
    permit,
    present,
    settings,
    tone,
)


def verdicts(radio, slots):
    plan, detector = ChannelPlan(4, RATE, 37e3), EnergyDetector(4)
    detector.learn(channelise(plan, radio.sense(0, 30_000)))
    windows = [channelise(plan, radio.sense(slot, 4000)) for slot in slots]
    return {detector.decide(window, channel) for window in windows for channel in range(4)}


@pytest.mark.parametrize("like", RECEIVERS)
def test_a_tone_is_not_seen_after_it_has_stopped(lab, like):
    jammer, sensor = lab.radio("uhd", True), lab.radio(like)
    for slot in (1, 2):
        jammer.hold(slot, tone(LOW_HZ))
        assert present(sensor.sense(slot, 2000), LOW_HZ).all()
        lab.ether.advance(0.03)  # the sensor is busy elsewhere, while old samples queue up
        jammer.release()
        assert not present(sensor.sense(slot, 2000), LOW_HZ).any()


@pytest.mark.parametrize("flushes", [False, True])
def test_slots_stay_right_whether_or_not_the_driver_flushes_its_queue(lab, flushes):
    jammer, (_, device) = lab.radio("uhd", True), lab.name("rtlsdr")
    port = SoapyPort(settings(device, "rtlsdr"))
    with StreamDevice(port) as sensor:
        for slot, offset_hz in enumerate([LOW_HZ, HIGH_HZ, LOW_HZ], 1):
            jammer.hold(slot, tone(offset_hz))
            if flushes:
                with sensor._reader._pump:
                    port._device.activateStream(port._rx.stream)  # which empties an RTL-SDR's ring
            assert present(sensor.sense(slot, 2000), offset_hz).all()


def test_junk_from_an_earlier_run_is_never_delivered(lab):
    assert np.abs(lab.radio("bladerf").sense(1, 1000)).max() < 0.02
    listener = lab.radio("bladerf")
    listener.listen(1)
    assert np.abs(listener.collect(1, 1000)).max() < 0.02
    assert np.abs(lab.raw("bladerf").start(RX).read_all(1000)).mean() > 0.3


@pytest.mark.parametrize("like", ["uhd", "hackrf", "rtlsdr", "bladerf", "lime"])
def test_a_gap_makes_one_window_unknown_and_is_counted(lab, like):
    radio = lab.radio(like)
    radio.listen(1)
    lab.ether.drop_samples(radio.name, 5000)
    assert radio.collect(1, 400_000) is None
    assert radio.faults.overflows == 1
    assert np.isfinite(radio.sense(2, 2000)).all()


@pytest.mark.parametrize("blocks", [1, 4])
def test_a_pluto_left_unread_until_its_queue_filled_is_taken_to_have_lost_samples(lab, blocks):
    radio = lab.radio("pluto")  # which would never say
    radio.listen(1)
    with radio._reader._pump:
        time.sleep(0.15)
        lab.ether.advance(blocks * 65536 / RATE)
    assert (radio.collect(1, 1000) is None) == (blocks == 4)


def test_a_first_block_that_takes_half_a_second_is_waited_for(lab, monkeypatch):
    stock = dataclasses.replace(profiles.PROFILES["rtlsdr"], rx_args={})
    monkeypatch.setitem(profiles.PROFILES, "rtlsdr", stock)
    start_s = lab.ether.now_s()
    assert len(lab.radio("rtlsdr", sample_rate=250e3).sense(1, 1000)) == 1000
    assert lab.ether.now_s() - start_s >= 0.524


@pytest.mark.parametrize("like", RECEIVERS)
def test_a_radio_that_delivers_nothing_fails_clearly(lab, like):
    name, device = lab.name(like)
    port = SoapyPort(settings(device, like))
    port.traits = dataclasses.replace(port.traits, stall_s=0.05)
    with StreamDevice(port) as radio:
        port.read(np.empty(1, np.complex64), wait=False)
        lab.ether.unplug(name)
        with pytest.raises(RunError, match=f"{name}.*still plugged in"):
            radio.sense(1, 1000)


def test_a_failed_push_is_not_taken_for_three_samples(lab):
    radio = lab.radio("pluto", True)
    radio.send(1, burst(HIGH_HZ))
    lab.ether.unplug(radio.name)
    with pytest.raises(RunError, match="failed while transmitting"):
        radio.send(2, burst(HIGH_HZ))


def test_a_slot_shorter_than_the_radios_queue_is_refused(lab):
    radio = lab.radio("hackrf", True, limits={"lease_s": 0.1})
    with pytest.raises(InputError, match="more than the lease covers"):
        radio.hold(1, tone(LOW_HZ))
    assert lab.radiated(radio) == []


def test_no_backlog_builds_up_in_a_long_queue(lab):
    radio = lab.radio("lime")
    radio.sense(1, 1000)
    lab.ether.advance(2)
    radio.listen(2)
    assert len(radio.collect(2, 1000)) < 0.01 * RATE
    assert radio.faults.overflows == 0


def test_a_retune_that_stalls_and_leaves_a_gap_is_survived(lab):
    _, device = lab.name("uhd")
    port = SoapyPort(settings(device, "uhd"))
    with StreamDevice(port) as radio:
        radio.listen(1)
        for center_hz in (2400e6, CENTER_HZ):
            port._device.setFrequency(RX, 0, center_hz)
        assert radio.collect(1, 10_000) is None
        assert len(radio.sense(2, 1000)) == 1000


@pytest.mark.parametrize("like", RECEIVERS)
def test_after_a_failed_tune_nothing_is_sent_or_received(lab, like):
    earlier = lab.raw(like)
    earlier.close()
    lab.ether.fail_tune(earlier.name)
    elsewhere = settings(f"driver=rfduel,like={like},id={earlier.name}", like, center_hz=CENTER_HZ + 10e3)
    with pytest.raises(RunError, match=r"could not be set up.*tune"):
        open_radio(elsewhere, permit(lab.log_path) if like in TRANSMITTERS else None)
    assert lab.radiated(earlier) == []


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_every_burst_leaves_whole_within_its_slot_and_channel(lab, like):
    """Short bursts, the first and the last, through blocks that are held back and a pipeline of four."""
    sender, receiver = lab.radio(like, True), lab.radio("rtlsdr")
    hops, slots = [HIGH_HZ, LOW_HZ, HIGH_HZ], []
    for slot, offset_hz in enumerate(hops, 1):
        sender.sense(slot, 100)
        receiver.listen(slot)
        start_s = lab.ether.now_s()
        sender.send(slot, burst(offset_hz))
        slots.append((start_s, lab.ether.now_s()))
        heard = envelope(receiver.collect(slot, 2000), offset_hz)  # at a delay that nobody was told
        assert np.sum(heard > heard.max() / 2) * 16 == pytest.approx(1000, abs=50)
    sender.close()
    for sent, offset_hz, (start_s, stop_s) in zip(lab.radiated(sender), hops, slots, strict=True):
        assert start_s <= sent.start_s < sent.stop_s <= stop_s
        assert lies_on(sent, offset_hz)


def test_output_is_the_same_for_any_size_of_write(lab):
    sent = []
    for size in (357, 4096, 10_000):
        radio, samples = lab.raw("pluto").start(TX), burst(HIGH_HZ, 10_000)
        for start in range(0, len(samples), size):
            radio.write_all(samples[start : start + size], END_BURST * (start + size >= len(samples)))
        lab.ether.advance(0.02)
        [one] = lab.radiated(radio)
        sent.append((one.stop_s - one.start_s, one.power_dbm))
        radio.close()
    assert np.ptp(sent, axis=0).max() < 1e-3


def test_bursts_end_in_zeros_and_neither_a_missing_nor_a_spurious_status_matters(lab):
    radio = lab.radio("lime", True)  # which never acknowledges, and whose first status is "late"
    radio.send(1, tone(HIGH_HZ, 4080))
    lab.ether.advance(0.01)
    [sent] = lab.radiated(radio)
    assert max(carrier.power_dbm for carrier in lab.radiated(radio, "carrier")) < sent.power_dbm - 40
    assert radio.faults.underflows == 0


_JAMMER = """
import signal, sys, time
from tests.sim.virtual.kit import *
signal.signal(signal.SIGTERM, signal.default_int_handler)
signal.signal(signal.SIGINT, signal.default_int_handler)
with open_radio(settings(sys.argv[1], sys.argv[2]), permit(sys.argv[3])) as radio:
    radio.hold(1, tone(LOW_HZ))
    print(flush=True)
    time.sleep(60)
"""


def stopped_jammer(lab, like, signal_number):
    name, device = lab.name(like)
    command = [sys.executable, "-c", _JAMMER, device, like, lab.log_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as jammer:
        jammer.stdout.readline()
        assert lab.ether.transmitting() == [name]
        jammer.send_signal(signal_number)
    return name, device


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_shutdown(lab, signal_number):
    stopped_jammer(lab, "pluto", signal_number)
    assert lab.ether.transmitting() == []


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_an_exception_reaches_the_shutdown_with_no_drain(lab, like):
    radio = lab.radio(like, True)
    radio.hold(1, tone(LOW_HZ))
    start_s = lab.ether.now_s()
    with pytest.raises(ZeroDivisionError), radio:
        _ = 1 / 0
    assert lab.ether.transmitting() == []
    assert lab.ether.now_s() - start_s < 0.02


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_a_carrier_outlives_a_kill_until_it_is_turned_off(lab, like):
    name, device = stopped_jammer(lab, like, signal.SIGKILL)
    lab.ether.advance(1)
    assert lab.ether.transmitting() == [name]
    turn_off(device)
    assert lab.ether.transmitting() == []


def test_a_plutos_carrier_is_tuned_before_it_starts_and_ends_with_the_stream(lab):
    careless = lab.raw("pluto").start(TX)
    careless.streams.clear()
    careless.close()
    assert lab.ether.transmitting() == [careless.name]
    turn_off(f"driver=rfduel,like=pluto,id={careless.name}")
    radio = lab.radio("pluto", True)
    lab.ether.advance(0.01)
    [carrier] = lab.radiated(radio, "carrier")
    assert carrier.bands_hz == [(CENTER_HZ, CENTER_HZ)]


@pytest.mark.parametrize("like", ["uhd", "hackrf", "pluto", "bladerf"])
def test_a_listener_never_opens_a_transmitter(lab, like):
    radio = lab.radio(like)
    radio.sense(1, 1000)
    assert lab.radiated(radio, "carrier") == []
    with pytest.raises(RunError, match="no permit"):
        radio.send(1, burst(HIGH_HZ))


def test_a_listening_lime_leaks_at_its_least_and_in_the_band(lab):
    radio = lab.radio("lime")
    radio.sense(1, 1000)
    [carrier] = lab.radiated(radio, "carrier")
    assert carrier.power_dbm < -110
    assert lies_on(carrier, 0)


def test_own_leakage_is_not_busy(lab):
    radio = lab.radio("pluto", True, ppm=20)
    assert lab.ether.transmitting() == [radio.name]
    assert verdicts(radio, range(1, 4)) == {Verdict.IDLE}


def test_an_oscillator_outside_the_band_is_refused_before_anything_opens(lab):
    name, device = lab.name("lime")
    above = permit(lab.log_path, band_hz=(915.1e6, 928e6), channels_hz=((915.2e6, 915.3e6),))
    with pytest.raises(InputError, match="oscillator at 915 MHz lies outside"):
        open_radio(settings(device, "lime"), above)
    with pytest.raises(InputError, match="no radio has the id"):
        lab.ether.fail_tune(name)


def test_dc_far_above_the_noise_is_not_busy(lab):
    radio = lab.radio("hackrf")
    samples = radio.sense(0, 10_000)
    assert abs(samples.mean()) ** 2 / (samples.var() / 11) > 1000  # against the noise in one channel
    assert verdicts(radio, range(1, 4)) == {Verdict.IDLE}


def test_two_plutos_are_told_apart_or_refused(lab):
    names = []
    for _ in range(2):
        radio = lab.raw("pluto")
        names.append(radio.name)
        radio.close()
    with pytest.raises(InputError, match=f"radios match.*uri=usb:{names[0]}.*uri=usb:{names[1]}"):
        open_radio(settings(f"driver=rfduel,like=pluto,serial={names[1]}", "pluto"))
    first, second = (settings(f"driver=rfduel,like=pluto,uri=usb:{name}", "pluto") for name in names)
    with open_radio(first), pytest.raises(InputError, match="each Pluto a process of its own"):
        open_radio(second)


def test_without_the_binding_the_core_imports_and_says_what_to_install():
    code = (
        "import sys; sys.modules['SoapySDR'] = None\n"
        "from rfduel.radio.soapy import devices, discovery; import rfduel.sim.virtual.ether\n"
        "try: discovery.find()\n"
        "except ValueError as error: print(error)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert binding.INSTALL_HELP in result.stdout
