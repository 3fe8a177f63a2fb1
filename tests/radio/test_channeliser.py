import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.radio.channeliser import Channeliser, block_power, channelise, prototype, synthesise
from rfduel.radio.plan import ChannelPlan

NOISE = np.random.default_rng(1).standard_normal(2 * 400_000, np.float32).view(np.complex64)


def gains_db(plan, frequency_hz):
    tone = np.exp(2j * np.pi * frequency_hz / plan.sample_rate * np.arange(24 * plan.bins))
    return 10 * np.log10(block_power(channelise(plan, tone), 9)[:, 0] + 1e-30)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 64])
def test_it_is_a_mixer_a_filter_and_a_decimator(channels):
    plan = ChannelPlan(channels)
    samples, taps = NOISE[: 300 * plan.bins + 3], prototype(plan.bins)
    outputs = channelise(plan, samples)
    for channel in {0, channels // 2, channels - 1}:
        time = np.arange(len(samples)) - (plan.bins - 1) / 2
        mixed = samples * np.exp(-2j * np.pi * plan.offsets_hz[channel] / plan.sample_rate * time)
        expected = np.lib.stride_tricks.sliding_window_view(mixed, len(taps))[:: plan.bins] @ taps
        np.testing.assert_allclose(outputs[channel], expected, atol=1e-5)
        np.testing.assert_array_equal(channelise(plan, samples, channel)[0], outputs[channel])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from([1, 4, 9]), st.lists(st.integers(0, 8000), max_size=12))
def test_streaming_output_does_not_depend_on_chunk_size(channels, cuts):
    plan, samples = ChannelPlan(channels), NOISE[:8000]
    channeliser = Channeliser(plan)
    pieces = [channeliser.process(chunk) for chunk in np.split(samples, sorted(cuts))]
    channeliser.reset()
    np.testing.assert_array_equal(np.hstack(pieces), channeliser.process(samples))


@pytest.mark.parametrize("channels", [4, 16])
def test_a_channel_is_flat_and_rejects_neighbours_images_and_dc(channels):
    plan = ChannelPlan(channels)
    assert gains_db(plan, 0).max() < -75
    for channel, center_hz in enumerate(plan.offsets_hz):
        for share in np.linspace(-0.5, 0.5, 21):
            frequency_hz = center_hz + share * plan.bandwidth_hz
            gains = gains_db(plan, frequency_hz)
            assert abs(gains[channel]) < 0.01
            assert np.delete(gains, channel).max() < -74
            assert gains_db(plan, -frequency_hz).max() < (-60 if abs(share) < 0.46 else -38)


def test_white_noise_stays_white():
    plan = ChannelPlan(4)
    outputs = channelise(plan, NOISE).ravel()
    power = np.mean(abs(outputs) ** 2)
    assert power == pytest.approx(2 / plan.bins, rel=0.01)
    assert max(abs(np.mean(outputs[lag:] * outputs[:-lag].conj())) for lag in range(1, 6)) < 0.01 * power


@pytest.mark.parametrize("channel", range(4))
def test_a_synthesised_burst_comes_back_on_its_channel_alone(channel):
    plan = ChannelPlan(4)
    burst = (np.hanning(200) * np.exp(2j * np.pi * 0.3 * np.arange(200))).astype(np.complex64)
    expected = np.zeros((4, 200), np.complex64)
    expected[channel] = burst
    np.testing.assert_allclose(channelise(plan, synthesise(plan, burst, channel)), expected, atol=3e-3)


def test_a_window_shorter_than_the_filter_gives_nothing():
    assert block_power(channelise(ChannelPlan(4), NOISE[:100]), 8).shape == (4, 0)
