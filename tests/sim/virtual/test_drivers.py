"""Each virtual radio, used with no care, misbehaves as its real driver does."""

import numpy as np
import pytest

from rfduel.radio.soapy.binding import (
    END_ABRUPT,
    END_BURST,
    HAS_TIME,
    MORE_FRAGMENTS,
    NOT_SUPPORTED,
    OVERFLOW,
    RX,
    STREAM_ERROR,
    TIME_ERROR,
    TIMEOUT,
    TX,
    UNDERFLOW,
)
from tests.sim.virtual.kit import CENTER_HZ, HIGH_HZ, RATE, TRANSMITTERS, burst, lies_on, present, tone


@pytest.mark.parametrize(
    ("like", "mtu", "steps", "full_duplex", "asked", "given"),
    [
        ("uhd", 2040, 2048, True, 5000, 5000),
        ("hackrf", 131072, 128, False, 200_000, 131072),
        ("rtlsdr", 131072, 128, False, 200_000, 131072),
        ("pluto", 65536, 2048, True, 100_000, 65536),
        ("bladerf", 4096, 2048, True, 5000, 4096),
        ("lime", 2040, 2048, True, 5000, 5000),
    ],
)
def test_blocks_duplex_and_sample_width(lab, like, mtu, steps, full_duplex, asked, given):
    radio = lab.raw(like).start(RX)
    assert radio.device.getStreamMTU(radio.streams[RX]) == mtu
    assert radio.device.getFullDuplex(RX, 0) == full_duplex
    assert radio.read(asked)[0].ret == given
    words = radio.read_all(20_000)[-4096:].view(np.float32) * steps
    assert np.array_equal(words, words.round())
    assert np.any(words % 2)


def test_native_format_has_the_drivers_scale(lab):
    sender, radio = lab.raw("uhd").start(TX), lab.raw("pluto").start(RX, "CS16")
    sender.write(tone(HIGH_HZ, 30_000, 0.9), END_BURST)
    words = np.zeros((20_000, 2), np.int16)
    assert radio.device.readStream(radio.streams[RX], [words], len(words)).ret == len(words)
    level_db = -9.75  # the working level, with the sender's gain rounded down
    assert np.hypot(*words[5000:].T).mean() == pytest.approx(2048 * 0.9 * 10 ** (level_db / 20), rel=0.02)


def test_a_read_inside_a_block_says_that_more_follows(lab):
    radio = lab.raw("rtlsdr").start(RX)
    assert radio.read(1000)[0].flags & MORE_FRAGMENTS
    result, _ = radio.read(131072)
    assert (result.ret, result.flags & MORE_FRAGMENTS) == (130072, 0)
    assert result.timeNs == 2 * 1000 / RATE * 1e9  # it counts bytes


def test_a_block_longer_than_the_timeout_times_out(lab):
    radio = lab.raw("rtlsdr")
    radio.device.setSampleRate(RX, 0, 250e3)
    radio.start(RX)
    assert [radio.read(131072, 0.1)[0].ret for _ in range(6)] == [TIMEOUT] * 5 + [131072]


def test_stale_samples_keep_their_old_tuning(lab):
    sender, radio = lab.raw("uhd").start(TX), lab.raw("lime").start(RX)
    sender.write(tone(HIGH_HZ, 30_000), END_BURST)
    lab.ether.advance(0.005)
    radio.device.setFrequency(RX, 0, CENTER_HZ + 500e3)
    samples = radio.read_all(20_000)
    assert present(samples[1000:9000], HIGH_HZ).all()
    assert present(samples[11_000:], -HIGH_HZ).all()


def test_every_drivers_overflow(lab):
    small = {"hackrf": {"buffers": "2"}, "rtlsdr": {"buffers": "2"}, "lime": {"bufferLength": "8160"}}
    radios = {like: lab.raw(like).start(RX, **small.get(like, {})) for like in [*TRANSMITTERS, "rtlsdr"]}
    lab.ether.advance(0.5)  # the clock waits for them, gives up, and runs on
    reads = {like: [radio.read(131072, 0)[0] for _ in range(40)] for like, radio in radios.items()}
    codes = {like: [result.ret for result in results] for like, results in reads.items()}
    assert codes["rtlsdr"][:2] == [OVERFLOW, TIMEOUT]  # the ring is emptied
    assert codes["hackrf"][:4] == [OVERFLOW, 131072, 131072, TIMEOUT]  # the oldest are dropped
    assert reads["hackrf"][0].flags & END_ABRUPT
    assert codes["uhd"][:2] == [2040 * 16, OVERFLOW]  # the newest are dropped
    assert OVERFLOW in codes["bladerf"]
    assert codes["pluto"][:5] == [65536] * 4 + [TIMEOUT]  # and nothing is said
    assert OVERFLOW not in codes["lime"]
    assert radios["lime"].device.getHardwareTime() - reads["lime"][0].timeNs < 0.01e9


def test_hackrf_holds_a_short_burst_back_and_sends_it_on_a_later_frequency(lab):
    radio = lab.raw("hackrf").start(TX)
    assert radio.write(burst(HIGH_HZ), END_BURST) == 2000
    lab.ether.advance(1)
    assert lab.radiated(radio) == []
    radio.device.setFrequency(TX, 0, CENTER_HZ + 5e6)
    radio.write_all(np.zeros(131072, np.complex64), END_BURST)
    lab.ether.advance(1)
    [sent] = lab.radiated(radio)
    assert lies_on(sent, 5e6 + HIGH_HZ)
    assert radio.status().ret == UNDERFLOW


def test_hackrf_has_one_oscillator_and_a_read_cuts_its_queue(lab):
    radio = lab.raw("hackrf")
    radio.device.setFrequency(RX, 0, CENTER_HZ + 5e6)
    radio.start(TX).write_all(tone(HIGH_HZ, 4 * 131072), END_BURST)
    assert radio.device.getFrequency(TX, 0) == CENTER_HZ
    lab.ether.advance(0.3)
    radio.streams[RX] = radio.device.setupStream(RX, "CF32")
    radio.read_all(131072)
    lab.ether.advance(0.5)
    [sent] = lab.radiated(radio)
    assert lies_on(sent, 5e6 + HIGH_HZ)
    assert sent.stop_s - sent.start_s < 0.05


@pytest.mark.parametrize(("like", "honoured"), [("uhd", True), ("bladerf", True), ("pluto", False)])
def test_timed_writes(lab, like, honoured):
    radio = lab.raw(like).start(TX)
    now_s = lab.ether.now_s()
    radio.write(burst(HIGH_HZ), END_BURST | HAS_TIME, int((now_s + 0.05) * 1e9))
    lab.ether.advance(0.1)
    [sent] = lab.radiated(radio)
    assert sent.start_s - now_s == pytest.approx(0.05 * honoured, abs=1e-3)


def test_late_commands(lab):
    lab.ether.advance(0.01)
    uhd, bladerf = lab.raw("uhd").start(TX), lab.raw("bladerf").start(TX)
    assert uhd.write(burst(HIGH_HZ), END_BURST | HAS_TIME, 1) == 2000
    assert uhd.status().ret == TIME_ERROR
    assert bladerf.write(burst(HIGH_HZ), END_BURST | HAS_TIME, 1) == TIME_ERROR
    uhd.streams[RX] = uhd.device.setupStream(RX, "CF32")
    uhd.device.activateStream(uhd.streams[RX], HAS_TIME, 1)
    assert uhd.read(100)[0].ret == STREAM_ERROR


def test_uhd_takes_a_finite_capture_and_acknowledges_a_burst(lab):
    radio = lab.raw("uhd").start(TX)
    radio.streams[RX] = radio.device.setupStream(RX, "CF32")
    start_ns = radio.device.getHardwareTime() + 10_000_000
    radio.device.activateStream(radio.streams[RX], HAS_TIME | END_BURST, start_ns, 3000)
    result, _ = radio.read(10_000)
    assert (result.ret, result.flags & END_BURST) == (3000, END_BURST)
    assert result.timeNs == pytest.approx(start_ns, abs=500)
    radio.write(burst(HIGH_HZ), END_BURST)
    acknowledgement = radio.status()
    assert (acknowledgement.ret, acknowledgement.flags & END_BURST) == (0, END_BURST)


def test_refusals(lab):
    rtlsdr, pluto = lab.raw("rtlsdr"), lab.raw("pluto").start(TX)
    with pytest.raises(RuntimeError, match="only receive"):
        rtlsdr.device.setupStream(TX, "CF32")
    with pytest.raises(RuntimeError, match="not supported"):
        rtlsdr.device.setSampleRate(RX, 0, 500e3)
    assert rtlsdr.device.activateStream(rtlsdr.start(RX).streams[RX], HAS_TIME) == NOT_SUPPORTED
    assert pluto.status().ret == NOT_SUPPORTED
    assert pluto.write(tone(HIGH_HZ, 10_000)) == 4096


def test_radios_that_stream_together_share_one_rate(lab):
    lab.raw("uhd").start(RX)
    other = lab.raw("lime")
    other.device.setSampleRate(RX, 0, 4e6)
    with pytest.raises(RuntimeError, match="one sample clock"):
        other.start(RX)


def test_gain_conventions_and_rounding(lab):
    uhd, hackrf, rtlsdr, bladerf = (lab.raw(like).device for like in ("uhd", "hackrf", "rtlsdr", "bladerf"))
    uhd.setSampleRate(RX, 0, 3e6)
    assert uhd.getSampleRate(RX, 0) == pytest.approx(32e6 / 11)
    uhd.setFrequency(RX, 0, 7e9)
    assert uhd.getFrequency(RX, 0) == 6e9
    hackrf.setGain(TX, 0, 30)
    hackrf.setGain(TX, 0, 62)
    assert [hackrf.getGain(TX, 0, name) for name in ("VGA", "AMP")] == [16, 14]
    bladerf.setGain(TX, 0, -100)
    assert (bladerf.getGain(TX, 0), bladerf.getGain(TX, 0, "dsa")) == (-23.75, -89.75)
    rtlsdr.setFrequencyCorrection(RX, 0, 30)
    assert rtlsdr.getFrequency(RX, 0) == CENTER_HZ + 30
    rtlsdr.setFrequency(RX, 0, CENTER_HZ)
    assert rtlsdr.getFrequencyCorrection(RX, 0) == 0


def test_level_carrier_offset_dc_and_image(lab):
    sender, radio = lab.raw("uhd", ppm=20).start(TX), lab.raw("hackrf", ppm=-20).start(RX)
    lab.ether.set_gain(sender.name, radio.name, -34)
    sender.write_all(tone(HIGH_HZ, 60_000), END_BURST)
    samples = radio.read_all(55_000)[5000:]
    level_db = 20 * np.log10(np.abs(np.fft.fft(samples)) / len(samples))
    peak = level_db.argmax()
    assert np.fft.fftfreq(len(samples), 1 / RATE)[peak] == pytest.approx(HIGH_HZ + 40e-6 * CENTER_HZ, abs=40)
    assert level_db[peak] == pytest.approx(20 * np.log10(0.4) - 9 + 6, abs=1)
    assert level_db[-peak] - level_db[peak] == pytest.approx(-40, abs=2)
    assert level_db[0] == pytest.approx(-25, abs=0.5)


def test_full_scale_wraps_round(lab):
    radio = lab.raw("bladerf").start(TX)
    radio.write(tone(HIGH_HZ, amplitude=1.3), END_BURST)
    lab.ether.advance(0.01)
    [sent] = lab.radiated(radio)
    assert not lies_on(sent, HIGH_HZ)


def test_lime_holds_its_last_sample(lab):
    radio = lab.raw("lime").start(TX)
    radio.write(tone(HIGH_HZ, 2040), END_BURST)
    lab.ether.advance(0.01)
    leaking, holding = lab.radiated(radio, "carrier")
    assert holding.power_dbm - leaking.power_dbm == pytest.approx(42, abs=1)


def test_a_second_pluto_in_a_process_is_the_first(lab):
    first, second = lab.raw("pluto"), lab.raw("pluto")
    second.device.setFrequency(RX, 0, 433e6)
    assert first.device.getFrequency(RX, 0) == 433e6


def test_phase_runs_on_across_reads_of_any_size(lab):
    sender, radio = lab.raw("uhd", ppm=3).start(TX), lab.raw("uhd")
    sender.write(burst(HIGH_HZ, 6000), END_BURST)
    radio.start(RX)
    pieces = np.concatenate([radio.read_all(count) for count in (1, 357, 2040, 5602)])
    residue = pieces[2000:5000] * tone(-HIGH_HZ - 3e-6 * CENTER_HZ, 3000)
    phases = np.angle(residue.reshape(-1, 100).mean(axis=1) / residue.mean())
    assert np.abs(phases).max() < 0.01
