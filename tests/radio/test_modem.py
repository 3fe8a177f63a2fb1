import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.core.errors import InputError
from rfduel.radio.channeliser import block_power, channelise
from rfduel.radio.modem import FULL_AMPLITUDE, Modem, known_symbols
from rfduel.radio.modem_pilot import Pilot
from rfduel.radio.modem_sync import MARKER, follow, search
from rfduel.radio.sinr import fit
from tests.radio.air import plan_for, stamp, through_air


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.binary(max_size=200), st.integers(1, 4), st.floats(-40, 40), st.integers(1, 10**12), st.data())
def test_any_packet_arrives_at_any_delay_and_offset(payload, channels, ppm, slot, data):
    modem, channel = Modem(plan_for(channels, ppm), len(payload)), data.draw(st.integers(0, channels - 1))
    window = through_air(modem.plan, modem.modulate(stamp(slot), payload, channel), 12, slot, ppm)
    got = modem.receive(stamp(slot), window)
    assert (got.channel, got.payload) == (channel, payload)


@pytest.mark.parametrize("ppm", [0, 40, -40])
@pytest.mark.parametrize("snr_db", [8, 11])
def test_uncoded_error_rate_is_within_1_db_of_qpsk_theory(snr_db, ppm):
    """Every burst counts, however badly it was acquired. Theory is Q(sqrt(Es / N0))."""
    modem, rng, errors = Modem(plan_for(4, ppm), 0), np.random.default_rng(1), []
    for slot in range(300):
        parts = rng.choice([-1, 1], 2 * 600).astype(np.float32) / math.sqrt(2)
        known = known_symbols(*stamp(slot), MARKER)
        burst = modem.transmit(np.concatenate((known, parts.view(np.complex64))) * FULL_AMPLITUDE, 2)
        samples = channelise(modem.plan, through_air(modem.plan, burst, snr_db, slot, ppm))[2]
        lock = fit(samples, modem.sps, *search(samples, modem.sps, known)[1:], known)
        errors.append(follow(samples, modem.sps, *lock[:3], MARKER, 600).view(np.float32) * parts < 0)
    worst, best = (math.erfc(math.sqrt(10 ** (db / 10) / 2)) / 2 for db in (snr_db - 1, snr_db + 0.3))
    assert best < np.mean(errors) < worst


def test_the_code_delivers_99_percent_at_7_db_where_most_packets_hold_errors():
    modem = Modem(plan_for(4, 40), 4)
    windows = (through_air(modem.plan, modem.modulate(stamp(n), b"data", 1), 7, n, 40) for n in range(1000))
    assert sum(modem.receive(stamp(n), window) is not None for n, window in enumerate(windows)) >= 990


def test_timing_follows_a_clock_that_slips_half_a_symbol():
    modem, payload = Modem(plan_for(1, 40), 1500), np.random.default_rng(1).bytes(1500)
    window = through_air(modem.plan, modem.modulate(stamp(1), payload, 0), 10, 1, 40)
    assert modem.receive(stamp(1), window).payload == payload


def test_a_burst_is_found_in_half_a_million_samples_beside_a_dc_spike():
    modem = Modem(plan_for(4, 40), 4)
    for slot in range(8):
        window = through_air(modem.plan, modem.modulate(stamp(slot), b"late", 3), 10, slot, -40, 500_000)
        assert modem.receive(stamp(slot), window + np.complex64(30)).payload == b"late"


@pytest.mark.parametrize("stale", [stamp(6), stamp(7 + 2**16), stamp(7 + 2**32), stamp(7, run=2)])
def test_a_stale_packet_is_never_taken_and_does_not_hide_a_weaker_new_one(stale):
    modem = Modem(plan_for(4, 0), 3)
    old, new = modem.modulate(stale, b"old", 1), modem.modulate(stamp(7), b"new", 1, FULL_AMPLITUDE / 10)
    assert modem.receive(stamp(7), through_air(modem.plan, old, 40, 1)) is None
    assert modem.receive(stamp(7), through_air(modem.plan, np.r_[old, new], 40, 1)).payload == b"new"


def test_a_damaged_packet_fails_its_crc():
    modem = Modem(plan_for(1, 0), 40)
    burst = modem.modulate(stamp(1), bytes(40), 0)
    burst[1000:1400] *= -1
    window = through_air(modem.plan, burst, 30, 1)
    assert modem.receive(stamp(1), window) is None
    assert modem.measure(stamp(1), window).payload is None


@pytest.mark.parametrize("fill", [0, 1, np.nan, np.inf, 1e30])
@pytest.mark.parametrize("length", [0, 100, 20_000])
def test_junk_holds_no_burst(fill, length):
    plan, window = plan_for(1, 0), np.full(length, fill, np.complex64)
    assert Modem(plan, 4).receive(stamp(1), window) is None
    assert Modem(plan, 4, preamble=256).measure(stamp(1), window) is None


def test_a_burst_keeps_its_level_its_headroom_and_its_channel():
    modem = Modem(plan_for(4, 0), 500)
    burst = modem.modulate(stamp(1), np.random.default_rng(1).bytes(500), 1)
    channels = channelise(modem.plan, burst)
    power = block_power(channels, channels.shape[1])[:, 0]
    assert power[1] == pytest.approx(FULL_AMPLITUDE**2, rel=0.01)
    assert np.delete(power, 1).max() < 1e-6 * power[1]
    assert abs(burst).max() < 0.75
    assert abs(burst[[0, -1]]).max() < 1e-4


def test_a_plan_too_narrow_for_the_offset_is_refused():
    with pytest.raises(InputError, match="too narrow"):
        plan_for(16, 40)


@pytest.mark.parametrize("share", [0, 0.025, 0.5, 1])
def test_a_pilot_gives_its_power_whatever_the_path(share):
    plan = plan_for(1, 40)
    pilot = Pilot(plan)
    for slot, gain in enumerate([1, 1e-3, 0.2]):
        window = through_air(plan, pilot.modulate(stamp(slot), share), 20, slot, 40) * np.float32(gain)
        assert math.sqrt(pilot.read(stamp(slot), window)) == pytest.approx(math.sqrt(share), abs=0.03)
