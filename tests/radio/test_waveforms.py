import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.radio.channeliser import channelise
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.waveforms import PEAK, Interferer

WAVEFORMS = ["noise", "tone", "chirp"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(WAVEFORMS),
    st.lists(st.booleans(), min_size=1, max_size=24).filter(any),
    st.floats(-40, 0),
)
def test_a_held_loop_is_at_its_level_on_its_channels_and_60_db_cleaner_elsewhere(waveform, on, level_db):
    plan, on = ChannelPlan(len(on)), np.array(on)
    interferer = Interferer(plan, waveform, level_db, np.uint64(1))
    loop = interferer.loop(on)
    held = np.tile(loop, 3)[77 : 77 + 2 * len(loop) + 333]  # seams fall inside, at no special place
    spectrum = abs(np.fft.fft(held * np.kaiser(len(held), 12))) ** 2
    frequency = np.fft.fftfreq(len(held), 1 / plan.sample_rate)
    inside = (abs(frequency - plan.offsets_hz[on, None]) < 0.52 * plan.bandwidth_hz).any(axis=0)
    assert spectrum[~inside].sum() < 1e-6 * spectrum[inside].sum()
    assert np.mean(abs(channelise(plan, held)[on]) ** 2, axis=1) == pytest.approx(interferer.power, rel=0.05)
    assert abs(loop).max() <= PEAK + 1e-6


def test_noise_is_gaussian_and_independent_between_keys():
    on = np.array([True])
    one, other = (Interferer(ChannelPlan(1), "noise", 0.0, np.uint64(key)).loop(on) for key in (1, 2))
    power = abs(one) ** 2
    assert np.mean(power**2) / power.mean() ** 2 == pytest.approx(2, abs=0.1)
    assert abs(np.vdot(one, other)) < 0.05 * power.sum()


def test_a_chirp_sweeps_its_channel_and_a_tone_stays_at_the_centre():
    plan = ChannelPlan(1)
    turns = {}
    for waveform in ("tone", "chirp"):
        samples = channelise(plan, Interferer(plan, waveform, 0.0, np.uint64(1)).loop(np.array([True])))[0]
        turns[waveform] = np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi) * plan.channel_rate
    assert abs(turns["tone"]).max() < 1
    assert np.percentile(turns["chirp"], [25, 75]) == pytest.approx(
        plan.bandwidth_hz * np.array([-0.25, 0.25]), rel=0.15
    )


def test_a_peak_is_limited_by_scaling_the_whole_loop(monkeypatch):
    on = np.array([True, False])
    free = Interferer(ChannelPlan(2), "noise", 0.0, np.uint64(1)).loop(on)
    monkeypatch.setattr("rfduel.radio.waveforms.PEAK", 0.1)
    limited = Interferer(ChannelPlan(2), "noise", 0.0, np.uint64(1)).loop(on)
    assert np.allclose(limited, free * 0.1 / abs(free).max(), atol=1e-6)
