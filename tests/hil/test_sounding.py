import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.hil.sounding import clock_offsets
from rfduel.hil.sounding_signals import Tone, Train, measure_quiet, quiet_samples
from rfduel.radio.plan import ChannelPlan

PLAN, REACH_HZ = ChannelPlan(4), 192e3


def background(count, seed):
    """Noise at -40 dBFS, with DC and a spur near the tone that are both stronger than the tone."""
    noise = np.random.default_rng(seed).standard_normal(2 * count).view(complex) * 0.01 / np.sqrt(2)
    return (noise + 0.1 + 0.05 * np.exp(2j * np.pi * 0.3 * np.arange(count))).astype(np.complex64)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(-190e3, 40e3), st.integers(0, 30_000))
def test_a_weak_tone_is_found_beside_a_stronger_spur(offset_hz, delay):
    tone, quiet = Tone(PLAN, REACH_HZ), measure_quiet(PLAN, background(quiet_samples(PLAN), 1))
    window = background(50_000, 2)
    assert tone.find(window, quiet) is None
    turn = np.exp(2j * np.pi * offset_hz / PLAN.sample_rate * np.arange(tone.samples))
    window[delay : delay + tone.samples] += 0.02 * tone.waveform() * turn
    assert tone.find(window, quiet) == pytest.approx(offset_hz, abs=500)


def test_a_radio_that_nobody_hears_is_left_alone():
    offsets = clock_offsets({("a", "b"): 40.0}, ["a", "b", "c"], "a")
    assert offsets == pytest.approx({"a": 0, "b": -40, "c": 0}, abs=1e-9)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0.09, 0.91), st.integers(100, 20_000))
def test_a_train_with_a_gap_anywhere_is_known_to_be_broken(share, gap):
    train = Train(PLAN)
    whole = np.pad(train.waveform(), (500, gap + 500))
    cut = 500 + round(share * train.samples)
    gapped = np.concatenate([whole[:cut], np.zeros(gap, np.complex64), whole[cut:-gap]])
    noise = background(len(whole), 3)
    assert train.is_broken(train.find(gapped + noise))
    assert not train.is_broken(train.find(whole + noise))
    assert not train.is_broken(train.find(noise))


def test_a_spur_between_two_others_does_not_move_them():
    offsets = clock_offsets({("a", "b"): -134e3, ("a", "c"): 134e3, ("b", "c"): 18e3}, ["a", "b", "c"], "a")
    assert offsets == pytest.approx({"a": 0, "b": 134e3, "c": -134e3}, abs=1)
