import numpy as np
import pytest

from rfduel.core.errors import InputError
from rfduel.radio.detector import Threshold
from rfduel.radio.occupancy import busy_shares, measure_occupancy

COUNT = 1 << 18
TIME = np.arange(COUNT)


def noise(seed=1, count=COUNT):
    return np.random.default_rng(seed).standard_normal(2 * count, np.float32).view(np.complex64) / 2**0.5


def tone(cycles_per_sample, snr_db, share=1.0, channels=4):
    """On for the first `share` of each quarter, at `snr_db` above the noise in one slice."""
    level = (10 ** (snr_db / 10) / channels) ** 0.5
    return level * np.exp(2j * np.pi * cycles_per_sample * TIME) * (share * COUNT / 4 > TIME % (COUNT // 4))


def assert_occupancy(samples, expected, tolerance=0.01):
    found = measure_occupancy([samples], len(expected), 2e6).occupancy
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
def test_slices_are_equal_and_lowest_first(channels):
    centers = (np.arange(channels) + 0.5) / channels - 0.5
    shares = np.linspace(0.9, 0.1, channels)
    signals = sum(tone(center, 15, share, channels) for center, share in zip(centers, shares, strict=True))
    result = measure_occupancy([noise() + signals], channels, 2e6, 915e6)
    np.testing.assert_allclose(result.center_hz, 915e6 + 2e6 * centers)
    np.testing.assert_allclose(result.occupancy, shares, atol=0.015)
    np.testing.assert_allclose(result.floor_db, -10 * np.log10(channels), atol=0.25)


@pytest.mark.parametrize("channels", [1, 8])
@pytest.mark.parametrize("false_alarm", [0.1, 0.01])
def test_the_false_alarm_rate_is_near_the_stated_one(channels, false_alarm):
    result = measure_occupancy([noise(count=1 << 21)], channels, 2e6, threshold=Threshold(false_alarm, 0))
    assert result.occupancy.mean() == pytest.approx(false_alarm, rel=0.2)


def test_the_result_does_not_depend_on_chunk_size():
    samples = noise() + tone(0.1, 5, 0.3)
    cuts = np.sort(np.random.default_rng(2).integers(0, COUNT, 50))
    whole, split = (
        measure_occupancy([samples], 4, 2e6),
        measure_occupancy(iter(np.split(samples, cuts)), 4, 2e6),
    )
    np.testing.assert_equal(vars(whole), vars(split))


@pytest.mark.parametrize("channels", [1, 4, 5, 64])
def test_dc_30_db_above_the_noise_is_not_a_signal(channels):
    assert_occupancy(noise() + 1000**0.5 * np.exp(1j), [0] * channels, tolerance=0)


def test_signals_that_never_stop_are_busy():
    assert_occupancy(noise() + tone(-0.4, 10) + tone(0.1, 20), [1, 0, 1, 0])
    assert_occupancy(noise() + sum(tone(center, 15) for center in (-0.4, -0.1, 0.1, 0.4)), [1, 1, 1, 1])


def test_a_strong_signal_that_fills_its_slice_does_not_spill_over():
    frequency = np.fft.fftfreq(COUNT)
    filled = np.fft.ifft(np.fft.fft(noise(2)) * ((frequency > 0) & (frequency < 0.25)))
    assert_occupancy(noise() + 30 * filled * (TIME < COUNT / 2), [0, 0, 0.5, 0])


def test_a_tone_on_an_edge_is_in_both_slices():
    assert_occupancy(noise() + tone(0.25, 20, 0.5), [0, 0, 0.5, 0.5])


def test_a_very_strong_tone_does_not_leak():
    assert_occupancy(noise() + tone(0.13, 90), [0, 0, 1, 0])


def test_a_floor_that_drifts_by_1_db():
    assert_occupancy(noise() * 10 ** (TIME / COUNT / 20), [0] * 4, tolerance=0.001)


def test_a_floor_that_falls_off_towards_the_edges():
    response = np.interp(abs(np.fft.fftfreq(COUNT)), [0, 0.38, 0.45], [1, 0.8, 0.05])
    assert_occupancy(np.fft.ifft(np.fft.fft(noise()) * response), [0] * 16, tolerance=0.005)


def filtered(samples, share, order, stopband=0.0):
    response = (1 + (2 * np.fft.fftfreq(COUNT) / share) ** (2 * order)) ** -0.5
    return np.fft.ifft(np.fft.fft(samples) * np.maximum(response, stopband))


@pytest.mark.parametrize("channels", [1, 4, 8, 32])
@pytest.mark.parametrize(("share", "order"), [(0.8, 50), (0.7, 50), (0.5, 5), (0.3, 50)])
def test_the_passband_of_a_narrow_filter_is_not_a_signal(channels, share, order):
    samples = filtered(noise() + tone(0.045, 15, 0.5, channels), share, order, stopband=3e-4)
    assert_occupancy(samples, 0.5 * (np.arange(channels) == int(0.545 * channels)), tolerance=0.035)


@pytest.mark.parametrize(("snr_db", "order"), [(10, 50), (50, 50), (20, 15)])
def test_a_wide_signal_on_the_tuning_that_never_stops_is_not_a_passband(snr_db, order):
    signal = 10 ** (snr_db / 20) * filtered(noise(2), 0.4, order)
    found = measure_occupancy([filtered(noise() + signal, 0.9, 20)], 8, 2e6).occupancy
    np.testing.assert_allclose(found[[0, 3, 4, 7]], [0, 1, 1, 0], atol=0.01)


@pytest.mark.parametrize("channels", [1, 4, 16])
def test_short_gaps_of_zeros_do_not_lower_the_floor(channels):
    assert_occupancy(noise() * (TIME % 3000 > 700), [0] * channels)


def test_a_gap_of_zero_bytes_in_unsigned_samples_does_not_lower_the_floor():
    samples = np.where(abs(TIME / COUNT - 0.5) < 0.025, -1 - 1j, 0.05 * noise()).astype(np.complex64)
    assert measure_occupancy([samples], 4, 2e6).occupancy.max() < 0.06


@pytest.mark.parametrize("gain", [0, 0.01])
def test_faint_junk_at_start_up_does_not_set_the_floor(gain):
    assert_occupancy(noise() * np.where(TIME < 9728, gain, 1), [0] * 4)


def test_exact_zeros_are_idle_and_set_no_floor():
    assert_occupancy(np.zeros(COUNT, np.complex64), [0] * 4, tolerance=0)
    assert_occupancy(noise() * (TIME > 0.9 * COUNT), [0] * 4)
    assert_occupancy(tone(0.1, 0, 0.3), [0, 0, 0.3, 0])
    assert measure_occupancy([tone(0.1, 0) * (TIME % 1024 < 100)], 4, 2e6).occupancy[2] >= 0.25


@pytest.mark.parametrize("channels", [1, 4, 64])
def test_a_constant_is_idle(channels):
    assert_occupancy(np.full(COUNT, 0.3 - 1j), [0] * channels, tolerance=0)


def test_samples_that_are_not_finite_are_unknown_not_idle():
    samples = noise() + tone(0.1, 20, 0.5)
    samples[COUNT // 2 :] = np.nan
    samples[100] = np.inf
    result = measure_occupancy([samples], 4, 2e6)
    np.testing.assert_allclose(result.occupancy, [0, 0, 0.5, 0], atol=0.01)
    assert result.unknown_s == pytest.approx(result.duration_s / 2, rel=0.01)


def test_the_waterfall_stays_small_and_keeps_time():
    result = measure_occupancy([noise()] * 5 + [10 * noise()] * 5, 2, 2e6)
    rows = result.waterfall_db.mean(axis=1)
    assert len(rows) <= 1024
    np.testing.assert_allclose(rows[len(rows) // 2 - 2 :: 4][:2], [-3, 17], atol=0.5)


@pytest.mark.parametrize("slot_samples", [100, COUNT // 16])
def test_busy_shares_follow_the_signal_slot_by_slot(slot_samples):
    signal = tone(0.1, 15, 0.375)
    shares = busy_shares(lambda: [noise() + signal], 4, slot_samples)
    expected = (signal != 0)[: COUNT // slot_samples * slot_samples].reshape(-1, slot_samples).mean(axis=1)
    assert abs(shares[:, 2] - expected).mean() < 0.01
    assert shares[:, [0, 1, 3]].mean() < 0.001


@pytest.mark.parametrize(("count", "channels"), [(0, 4), (100, 4), (1000, 0), (1000, 10**9)])
def test_too_few_samples_or_a_wrong_number_of_channels_is_refused(count, channels):
    with pytest.raises(InputError):
        measure_occupancy([noise(count=count)], channels, 2e6)
