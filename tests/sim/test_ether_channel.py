import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rfduel.sim.ether_channel import add_noise, add_path, digitise, rician_gain, unbalance

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def noise(count, key=1, position=0):
    out = np.zeros(count, np.complex64)
    add_noise(out, position, np.uint64(key), 1.0)
    return out


def test_noise_is_white_circular_gaussian_into_its_tail():
    samples = noise(1 << 20)
    power = abs(samples.astype(complex)) ** 2
    assert stats.kstest(power[: 1 << 17], "expon").pvalue > 0.001
    assert stats.kstest(np.angle(samples[: 1 << 17]), "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.001
    assert stats.binomtest(int((power > np.log(1e4)).sum()), len(power), 1e-4).pvalue > 0.001
    limit = 5 / np.sqrt(len(samples))
    for series in (samples, power - 1):
        assert abs(np.fft.ifft(abs(np.fft.fft(series)) ** 2)[1:]).max() / len(series) < 1.2 * limit
    assert abs(np.vdot(samples, noise(len(samples), key=2))) / len(samples) < limit
    assert abs(np.mean(samples * power)) < 3 * limit


@seeded
@given(st.floats(-0.39, 0.39), st.floats(-50, 50), st.floats(-0.05, 0.05), st.floats(-2e-4, 2e-4))
def test_a_tone_comes_out_as_the_formula_says(frequency, delay, carrier_offset, clock_offset):
    source = np.exp(2j * np.pi * frequency * np.arange(9000)).astype(np.complex64)
    out, n = np.zeros(8000, np.complex64), np.arange(100, 8100)
    add_path(out, 100, source, gain=2j, delay=delay, carrier_offset=carrier_offset, clock_offset=clock_offset)
    expected = 2j * np.exp(2j * np.pi * (carrier_offset * n + frequency * (n - delay) * (1 + clock_offset)))
    assert np.mean(abs(out - expected) ** 2) / 4 < 10**-4.8


@seeded
@given(st.lists(st.integers(0, 5000), max_size=8), st.booleans(), st.sampled_from([0, 2**20 - 9, 10**10]))
def test_the_stream_does_not_depend_on_the_chunks(cuts, looped, origin):
    source = noise(1500)

    def stream(edges):
        out = np.zeros(5000, np.complex64)
        for start, stop in itertools.pairwise(edges):
            offsets = {"delay": origin + 700.3, "carrier_offset": 0.0183, "clock_offset": 4e-5}
            add_path(out[start:stop], origin + start, source, looped=looped, **offsets)
            add_noise(out[start:stop], origin + start, np.uint64(7), 0.1)
        return out

    assert np.allclose(
        stream([0, *sorted(cuts), 5000]), stream([0, 5000]), rtol=0, atol=1e-5 if origin < 1e9 else 1e-4
    )


def test_a_source_is_silent_outside_itself_unless_looped():
    source = noise(10)
    once, looped = np.zeros((2, 600), np.complex64)
    add_path(once, 0, source, delay=300)
    add_path(looped, 0, source, delay=300, looped=True)
    assert np.array_equal(once, np.pad(source, (300, 290)))
    assert np.array_equal(looped, np.tile(source, 60))


def test_imbalance_makes_an_image_and_a_dc_line():
    samples = np.exp(2j * np.pi * 5 / 64 * np.arange(64)).astype(np.complex64)
    unbalance(samples, 0.03j, 0.2 + 0j)
    assert np.fft.fft(samples)[[5, -5, 0]] / 64 == pytest.approx([1, 0.03j, 0.2], abs=1e-6)


def test_a_converter_rounds_and_clips():
    samples = np.array([0.3 + 0.004j, 5 - 5j], np.complex64)
    digitise(samples, 8)
    assert (samples * 128).tolist() == [38 + 1j, 127 - 128j]


@pytest.mark.parametrize("k_factor", [0.0, 5.0])
def test_fading_has_the_rice_distribution_with_unit_power(k_factor):
    gains = [abs(rician_gain(np.uint64(1), block, 3, k_factor)) for block in range(4000)]
    rice = stats.rice((2 * k_factor) ** 0.5, scale=(2 * k_factor + 2) ** -0.5)
    assert stats.kstest(gains, rice.cdf).pvalue > 0.001
