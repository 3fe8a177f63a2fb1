import dataclasses
import time
from contextlib import closing

import msgspec
import numpy as np
import pytest

from rfduel.core.errors import InputError, RunError
from rfduel.radio.permit import Transmission
from rfduel.radio.soapy import binding, profiles
from rfduel.radio.soapy.binding import RX, TX
from rfduel.radio.soapy.devices import open_radio
from rfduel.radio.soapy.discovery import find, open_device
from rfduel.radio.soapy.port import SoapyPort
from rfduel.radio.soapy.profiles import UNKNOWN, profile_for
from rfduel.radio.stream_device import StreamDevice
from rfduel.sim.virtual.ether import virtual_ether
from rfduel.sim.virtual.models import MODELS
from tests.sim.virtual.kit import (
    HIGH_HZ,
    LOW_HZ,
    RATE,
    TRANSMITTERS,
    burst,
    lies_on,
    permit,
    present,
    settings,
    tone,
)
from tests.support import wait_for


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_a_held_loop_has_no_gap_from_hold_to_release(lab, like):
    jammer, sensor = lab.radio(like, True), lab.radio("uhd")
    jammer.hold(1, tone(LOW_HZ))
    assert present(sensor.sense(1, 300_000), LOW_HZ).all()
    jammer.release()
    assert not present(sensor.sense(1, 2000), LOW_HZ).any()
    [held] = lab.radiated(jammer)
    assert lies_on(held, LOW_HZ)
    assert jammer.faults == type(jammer.faults)(0, 0, 0)
    log = msgspec.json.Decoder(Transmission).decode_lines(lab.log_path.read_bytes())
    assert [(line.kind, line.slot, line.channels) for line in log] == [("hold", 1, (0,)), ("release", 1, ())]
    assert log[1].samples == pytest.approx((held.stop_s - held.start_s) * RATE, abs=32)


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_a_loop_that_nobody_releases_ends_with_its_lease(lab, like):
    jammer = lab.radio(like, True, limits={"lease_s": 0.5})
    jammer.hold(1, tone(LOW_HZ))
    lab.ether.advance(1)
    [held] = lab.radiated(jammer)
    assert 0.4 < held.stop_s - held.start_s <= 0.5
    jammer.release()
    assert jammer.faults.overruns == 1


def test_a_half_duplex_radio_hears_nothing_while_it_holds(lab):
    jammer = lab.radio("hackrf", True)
    jammer.hold(1, tone(LOW_HZ))
    jammer.listen(1)
    assert jammer.collect(1, 100) is None
    assert jammer.sense(1, 100) is None
    jammer.release()
    assert len(jammer.sense(2, 100)) == 100


def test_a_refused_waveform_sends_nothing_and_closes_the_radio(lab):
    radio = lab.radio("pluto", True, limits={"interference": False})
    with pytest.raises(RunError, match="allows no interference"):
        radio.hold(1, tone(LOW_HZ))
    assert lab.ether.transmitting() == lab.radiated(radio) == []
    with pytest.raises(RunError, match="has been closed"):
        radio.send(2, burst(HIGH_HZ))


@pytest.mark.parametrize("like", TRANSMITTERS)
def test_gain_defaults_to_the_true_minimum_and_the_profile_bounds_the_output(lab, like):
    profile = profile_for(f"driver=rfduel,like={like}")
    radio = lab.radio(like, True, tx_gain_db=None)
    assert radio.traits.tx_gain_db == MODELS[like].tx_gains_db[""][0] == profile.tx_gain_db[0]
    radio.send(1, tone(HIGH_HZ, amplitude=0.99))
    [sent] = lab.radiated(radio)
    assert sent.power_dbm <= profile.output_dbm(radio.traits.tx_gain_db)


@pytest.mark.parametrize(
    ("like", "changes", "message"),
    [
        ("uhd", {"sample_rate": 3e6}, "cannot run at 3 MS/s; the nearest is 2.909"),
        ("rtlsdr", {"sample_rate": 4e6}, "sample rate of 4 MS/s is outside"),
        ("rtlsdr", {"center_hz": 2.4e9}, "frequency of 2400 MHz is outside"),
        ("hackrf", {"tx_gain_db": 62}, "transmit gain of 62 dB is outside"),
        ("pluto", {"tx_gain_db": -10}, r"outside its range \(0 to 89 dB\)"),
        ("uhd", {"tx_gain_db": 89.5}, "above the cap of 89 dB"),
        ("uhd", {"rx_gain_db": float("nan")}, "gains finite"),
    ],
)
def test_bad_settings_are_refused(lab, like, changes, message):
    with pytest.raises(InputError, match=message):
        lab.radio(like, like != "rtlsdr", **changes)


def test_bad_choices_of_radio_are_refused(lab):
    with pytest.raises(InputError, match="can only receive"):
        lab.radio("rtlsdr", True)
    with pytest.raises(InputError, match="names no driver"):
        open_radio(settings("hackrf", "hackrf"))
    with pytest.raises(InputError, match="the hackrf module installed"):
        open_radio(settings("driver=hackrf", "hackrf"))
    taken = lab.radio("uhd")
    with pytest.raises(InputError, match="a radio of its own"):
        open_radio(settings(f"driver=rfduel,id={taken.name}", "uhd"))
    assert [found["like"] for found in find(f"driver=rfduel,id={taken.name}")] == ["uhd"]


def test_a_gain_range_that_is_not_the_profiles_is_not_trusted(lab, monkeypatch):
    assert profile_for("driver=uhd,type=b200").output_dbm(30) < profile_for("driver=uhd").output_dbm(30) == 25
    monkeypatch.setitem(profiles.PROFILES, "lime", dataclasses.replace(UNKNOWN, tx_gain_db=(0, 90)))
    with pytest.raises(InputError, match="full power at 64 dB"):
        lab.radio("lime", True)


def test_a_set_up_that_fails_leaves_the_least_gain(lab, monkeypatch):
    device = lab.name("pluto")[1]
    monkeypatch.setattr(binding.load().Device.__base__, "getStreamMTU", lambda *_: int("a driver's fault"))
    with pytest.raises(RunError, match="could not be set up"):
        open_radio(settings(device, "pluto"), permit(lab.log_path))
    with closing(binding.load().Device(device)) as handle:
        assert handle.getGain(TX, 0) == 0


def test_a_usrp_whose_oscillator_does_not_lock_is_refused(lab, monkeypatch):
    monkeypatch.setattr(binding.load().Device.__base__, "listSensors", lambda *_: ("lo_locked",))
    monkeypatch.setattr(
        binding.load().Device.__base__, "readSensor", lambda _, side, *__: str(side == RX).lower()
    )
    lab.radio("uhd")
    with pytest.raises(RunError, match="did not lock"):
        lab.radio("uhd", True)


def test_an_rtlsdr_keeps_its_ppm_correction(lab):
    earlier = lab.raw("rtlsdr")
    earlier.device.setFrequencyCorrection(RX, 0, 30)
    earlier.close()
    port = SoapyPort(settings(f"driver=rfduel,like=rtlsdr,id={earlier.name}", "rtlsdr"))
    assert port._device.getFrequencyCorrection(RX, 0) == 30
    port.close()


def test_buffers_that_the_binding_would_overrun_are_refused(lab):
    port = SoapyPort(settings(lab.name("uhd")[1], "uhd"))
    frozen = np.frombuffer(bytes(800), np.complex64)
    for buffer in (np.zeros(100, np.float32), np.zeros(100, np.complex64)[::2], frozen):
        with pytest.raises(InputError, match="contiguous row of complex64"):
            port.read(buffer, wait=True)
    port.close()
    port.close()
    with pytest.raises(InputError, match="closed"):
        port.read(np.zeros(100, np.complex64), wait=True)


@pytest.mark.needs("soapysdr")
def test_the_careful_default_carries_a_burst_in_real_time(tmp_path, monkeypatch):
    assert profile_for("driver=airspy") is UNKNOWN
    monkeypatch.setitem(profiles.PROFILES, "lime", dataclasses.replace(UNKNOWN))
    leave = permit(tmp_path / "log")
    with virtual_ether("real"), open_radio(settings("driver=rfduel,like=lime", "lime"), leave) as radio:
        radio.listen(1)
        radio.send(1, burst(HIGH_HZ))
        assert present(radio.collect(1, 2000), HIGH_HZ).any()


def test_an_antenna_is_chosen_in_any_letter_case_and_a_wrong_one_is_refused(lab):
    chosen = settings(lab.name("lime")[1], "lime", rx_antenna="lnaw", tx_antenna="BAND2")
    with closing(SoapyPort(chosen)), closing(open_device(chosen.device)) as same:
        assert (same.getAntenna(RX, 0), same.getAntenna(TX, 0)) == ("LNAW", "BAND2")
    with pytest.raises(InputError, match="rx_antenna can be TX/RX, but not 'RX2'"):
        SoapyPort(settings(lab.name("hackrf")[1], "hackrf", rx_antenna="RX2"))


@pytest.mark.needs("soapysdr")
@pytest.mark.parametrize("like", ["pluto", "bladerf"])
def test_a_driver_whose_reads_block_never_gives_stale_samples(tmp_path, like):
    leave = permit(tmp_path / "log")
    with virtual_ether("real"), open_radio(settings("driver=rfduel,like=uhd", "uhd"), leave) as jammer:
        port = SoapyPort(settings(f"driver=rfduel,like={like}", like))
        with StreamDevice(port) as sensor:
            sensor.listen(0)
            wait_for(lambda: port.rx_blocks, 10)
            for slot, absence_s in enumerate([0, 0.02, 0.06, 0.3, 0, 0], 1):
                jammer.hold(slot, tone(LOW_HZ))
                with sensor._reader._pump:  # nothing reads meanwhile, so the tone queues up
                    time.sleep(absence_s)
                    jammer.release()
                window = sensor.sense(slot, 2000)
                assert window is None or not present(window, LOW_HZ).any()
            assert wait_for(lambda: sensor.sense(9, 2000) is not None, 10)


@pytest.mark.needs("soapysdr")
@pytest.mark.parametrize(("like", "backlog_s"), [("pluto", 0.085), ("bladerf", 0.045)])
def test_a_backlog_that_builds_slowly_is_known(like, backlog_s):
    with virtual_ether("real"), closing(SoapyPort(settings(f"driver=rfduel,like={like}", like))) as port:
        block = np.empty(port.traits.rx_block, np.complex64)
        while not port.rx_blocks:
            port.read(block, wait=False)
        started_s, read = time.monotonic(), 0
        while (elapsed_s := time.monotonic() - started_s) < backlog_s / 0.08:
            time.sleep(max((read + len(block)) / (0.92 * RATE) - elapsed_s, 0))
            read += max(port.read(block, wait=False), 0)
        assert port.rx_latency >= min(elapsed_s * RATE - read, port.traits.rx_queue)
