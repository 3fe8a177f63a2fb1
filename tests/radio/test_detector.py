import copy

import numpy as np
import pytest
from scipy.special import chdtrc, chdtri, chndtr

from rfduel.core.errors import InputError
from rfduel.radio.channeliser import TAPS_PER_BIN, channelise
from rfduel.radio.detector import EnergyDetector, Threshold, Verdict
from rfduel.radio.plan import ChannelPlan

PLAN = ChannelPlan(4)
FRAMES = 128


class Air:
    """Channelised windows: noise of power 1 in each channel, and tones at so many dB above it."""

    def __init__(self):
        self.rng = np.random.default_rng(7)

    def window(self, tones_db=None, noise_db=0.0, frames=FRAMES, offset_hz=0.0, dc=0.0):
        time_s = np.arange((frames + TAPS_PER_BIN - 1) * PLAN.bins) / PLAN.sample_rate
        noise = self.rng.standard_normal(2 * len(time_s), np.float32).view(np.complex64)
        samples = noise * (PLAN.bins / 2 * 10 ** (noise_db / 10)) ** 0.5 + dc
        for channel, level_db in (tones_db or {}).items():
            turn = 2j * np.pi * (PLAN.offsets_hz[channel] + offset_hz)
            samples += 10 ** (level_db / 20) * np.exp(turn * time_s)
        return channelise(PLAN, samples)

    def detector(self, quiet=True, **options):
        detector = EnergyDetector(4, **options)
        if quiet:
            detector.learn(self.window(frames=8192))
        return detector


@pytest.fixture
def air():
    return Air()


def busy(detector, window, channel):
    return detector.decide(window, channel) is Verdict.BUSY


def assert_rate(outcomes, expected):
    assert np.mean(outcomes) == pytest.approx(
        expected, abs=3.5 * (expected * (1 - expected) / len(outcomes)) ** 0.5
    )


def test_the_threshold_over_a_known_floor_is_the_chi_squared_quantile():
    assert chdtrc(256, 256 * Threshold(1e-4, 0).over_floor(128)) == pytest.approx(1e-4, rel=1e-3)
    assert Threshold(1e-4, 3).over_floor(128) / Threshold(1e-4, 0).over_floor(128) == pytest.approx(10**0.3)


@pytest.mark.parametrize(("false_alarm", "quiet"), [(0.1, True), (0.01, True), (0.01, False)])
def test_the_false_alarm_rate_is_the_stated_one(air, false_alarm, quiet):
    detector = air.detector(quiet, false_alarm=false_alarm, margin_db=0)
    windows = np.split(air.window(frames=64 * 8000), 8000, axis=1)
    assert_rate([busy(detector, window, slot % 4) for slot, window in enumerate(windows)], false_alarm)


@pytest.mark.slow
def test_the_default_false_alarm_rate_is_the_stated_one(air):
    detector = air.detector(margin_db=0)
    windows = (window for _ in range(1000) for window in np.split(air.window(frames=64_000), 1000, axis=1))
    assert_rate([busy(detector, window, slot % 4) for slot, window in enumerate(windows)], 1e-4)


@pytest.mark.parametrize("snr_db", [-9, -6, -4])
def test_the_detection_rate_is_the_noncentral_chi_squared_one(air, snr_db):
    learned = EnergyDetector(4, false_alarm=0.01, margin_db=0)
    learned.learn(air.window(frames=200_000))
    # The theory is for a floor that no weak signal has been averaged into.
    outcomes = [busy(copy.deepcopy(learned), air.window({1: snr_db}), 1) for _ in range(800)]
    freedom = 2 * FRAMES
    assert_rate(outcomes, 1 - chndtr(chdtri(freedom, 0.01), freedom, freedom * 10 ** (snr_db / 10)))


@pytest.mark.parametrize("margin_db", [0, 1])
@pytest.mark.parametrize("drift_db", [np.linspace(0, 1, 500), np.linspace(0, -1, 500)], ids=["up", "down"])
def test_the_floor_follows_a_drift_of_1_db(air, drift_db, margin_db):
    detector = air.detector(margin_db=margin_db)
    assert sum(busy(detector, air.window(noise_db=level), 0) for level in drift_db) <= (0 if margin_db else 2)
    np.testing.assert_allclose(10 * np.log10(detector.floor), drift_db[-1], atol=0.3)


def test_a_sudden_step_of_1_db_in_long_windows_is_followed(air):
    detector = air.detector()
    assert not any(busy(detector, air.window(noise_db=1, frames=2048), 0) for _ in range(20))
    np.testing.assert_allclose(10 * np.log10(detector.floor), 1, atol=0.2)


@pytest.mark.parametrize("offset_hz", [-37e3, 37e3, 68e3])
@pytest.mark.parametrize("level_db", [3, 90])
def test_a_mistuned_signal_is_found_and_its_neighbours_stay_idle(air, offset_hz, level_db):
    detector = air.detector()
    for _ in range(10):
        window = air.window({1: level_db}, offset_hz=offset_hz)
        assert [busy(detector, window, channel) for channel in range(4)] == [False, True, False, False]


def test_dc_30_db_above_the_whole_bands_noise_is_not_a_signal(air):
    detector = air.detector()
    assert not any(busy(detector, air.window(dc=(1000 * PLAN.bins) ** 0.5), slot % 4) for slot in range(100))


@pytest.mark.parametrize("junk", [0, 1e-3, 1e3, np.nan])
def test_junk_in_the_quiet_moment_does_not_reach_the_floor(air, junk):
    quiet, detector = air.window(frames=4096), air.detector(quiet=False)
    quiet[:, :1500] *= junk
    detector.learn(quiet)
    np.testing.assert_allclose(detector.floor, 1, rtol=0.08)


@pytest.mark.parametrize("junk_db", [-30, 30])
def test_it_recovers_from_junk_with_no_quiet_moment(air, junk_db):
    detector = air.detector(quiet=False)
    for slot in range(50):
        detector.decide(air.window(noise_db=junk_db if slot < 3 else 0), 0)
    assert (busy(detector, air.window(), 0), busy(detector, air.window({0: 5}), 0)) == (False, True)


def test_it_recovers_from_a_dip_in_gain(air):
    detector = air.detector()
    for slot in range(30):
        detector.decide(air.window(noise_db=-20 if slot < 20 else 0), 0)
    assert not busy(detector, air.window(), 0)


def test_missing_samples_are_unknown_and_teach_nothing(air):
    detector = air.detector()
    floor, partly_zero, not_finite = detector.floor, air.window(), air.window()
    partly_zero[:, 100:], not_finite[:, 5] = 0, np.nan
    for window in (None, air.window()[:, :0], 0 * air.window(), partly_zero, not_finite):
        assert detector.decide(window, 2) is Verdict.UNKNOWN
    np.testing.assert_array_equal(detector.floor, floor)


@pytest.mark.parametrize("quiet", [True, False])
def test_a_band_that_is_nearly_always_busy(air, quiet):
    detector = air.detector(quiet)
    jammed = [slot % 10 != 9 for slot in range(200)]
    verdicts = [busy(detector, air.window(dict.fromkeys(range(4), 10) if on else {}), 3) for on in jammed]
    settled = 0 if quiet else 30
    assert verdicts[settled:] == jammed[settled:]


def test_a_barrage_that_never_ends_stays_busy(air):
    detector = air.detector()
    assert all(busy(detector, air.window(noise_db=6), slot % 4) for slot in range(300))


@pytest.mark.parametrize("quiet", [True, False])
def test_a_channel_that_is_always_jammed_is_busy_from_the_first_slot(air, quiet):
    detector = air.detector(quiet)
    assert all(busy(detector, air.window({2: 10}), 2) for _ in range(200))
    assert detector.floor[2] == pytest.approx(1, rel=0.05)


def test_each_channel_has_a_floor_of_its_own(air):
    tilt, detector = np.array([[0.7], [1], [1.2], [1.4]], np.float32), air.detector(quiet=False)
    assert not any(busy(detector, tilt * air.window(), slot % 4) for slot in range(100))
    np.testing.assert_allclose(detector.floor, tilt[:, 0] ** 2, rtol=0.05)


@pytest.mark.parametrize("options", [{"false_alarm": 0}, {"false_alarm": 1}, {"margin_db": -1}])
def test_nonsense_is_refused(options):
    with pytest.raises(InputError):
        EnergyDetector(4, **options)
