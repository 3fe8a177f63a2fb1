import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from rfduel.core.errors import InputError
from rfduel.hil.bench import built_in_bench
from rfduel.hil.interlock import Interlock
from rfduel.hil.protected_bands import protected_band
from tests.hil.benches import HOPPING, interlock, like

HACKRF = {"device": "driver=hackrf,serial=1"}


def open_air(center_hz):
    return {"containment": "open-air", "band_hz": [1e6, 20e9], "center_hz": center_hz}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"armed": False}, "--arm"),
        ({"center_hz": 930e6}, "center_hz: the oscillator at 930 MHz lies outside"),
        ({"center_hz": 927.5e6}, "center_hz: channel 3, .* lies outside"),
        ({"center_hz": 902.7e6}, "center_hz: channel 0, .* lies outside"),
        ({"radios": {"jammer": like("uhd", tx_gain_db=31, max_tx_gain_db=30)}}, "jammer.tx_gain_db: .*cap"),
        ({"radios": {"sensor": like("pluto", tx_gain_db=-30)}}, "sensor.tx_gain_db: .*0 dB .weakest. to 89"),
        ({"radios": {"sensor": like("pluto", max_tx_gain_db=-30)}}, "sensor.max_tx_gain_db: .*below"),
        ({"attenuation_db": 0}, "attenuation_db: .*damage"),
        (
            {"attenuation_db": 29, "radios": {"sensor": HACKRF}},
            r"sensor \(\+15 dBm\) could damage.*fit 30 dB",
        ),
        (
            {"attenuation_db": 30, "radios": {"sensor": {"device": "driver=new", "tx_gain_db": 0}}},
            "fit 40 dB",
        ),
        ({"radios": {"sensor": like("rtlsdr")}}, "radios.sensor.device: can only receive"),
        ({"radios": {"estimator": None}}, "radios.estimator: missing"),
        ({"radios": {"sensor": HACKRF, "jammer": {"device": "serial=1, driver=hackrf"}}}, "same radio"),
        (open_air(1575.42e6), "satellite navigation"),
        (open_air(1090e6), "transponders"),
        (open_air(121.5e6), "aviation"),
        (open_air(1480e6), "aviation telemetry"),
        (open_air(2370e6), "aviation telemetry"),
        (open_air(156.8e6), "maritime distress"),
        (open_air(407e6), "distress beacons"),
        (open_air(959.2e6), "aviation"),  # only the images would reach it
    ],
)
def test_refusals(tmp_path, changes, message):
    with pytest.raises(InputError, match=rf"lab\.toml: .*{message}"):
        interlock(tmp_path, **changes).check(HOPPING)


@pytest.mark.parametrize(
    "changes",
    [
        *map(open_air, (433.92e6, 868.3e6, 915e6, 2440e6, 5800e6)),
        open_air(1575.42e6) | {"containment": "shielded"},
        {"attenuation_db": 10, "radios": {"sensor": HACKRF | {"max_tx_gain_db": 20}, "jammer": None}},
    ],
)
def test_what_is_safe_gets_a_permit(tmp_path, changes):
    tuning, permit = interlock(tmp_path, **changes).clear("sensor", tmp_path / "log")
    permit.check(tuning.center_hz, tuning.tx_gain_db or 0)
    assert permit.time_limit_s == 3600


def test_each_role_is_refused_by_its_own_arming(tmp_path):
    for role in HOPPING:
        with pytest.raises(InputError, match="--arm"):
            interlock(tmp_path, armed=False).clear(role, tmp_path / "log")


@pytest.mark.parametrize("containment", ["cabled", "shielded", "open-air"])
def test_only_a_contained_jammer_may_interfere(tmp_path, containment):
    lock = interlock(tmp_path, containment=containment)
    sensor, estimator, jammer = (lock.clear(role, tmp_path / "log")[1] for role in HOPPING)
    assert not sensor.interference
    assert estimator is None
    assert jammer is None if containment == "open-air" else jammer.interference


def test_a_role_on_a_bench_of_its_own_needs_no_other_radio(tmp_path):
    lock = interlock(tmp_path, {"sensor": None, "estimator": None})
    assert lock.clear("jammer", tmp_path / "log")[1].role == "jammer"


@pytest.mark.parametrize("offset_ppm", [1000, float("nan")])
def test_a_correction_cannot_move_a_radio_far(tmp_path, offset_ppm):
    with pytest.raises(InputError, match="too large to correct"):
        interlock(tmp_path).clear("jammer", tmp_path / "log", offset_ppm)


@settings(derandomize=True, deadline=None)
@given(st.floats(30e6, 6e9), st.floats(1e5, 3e6), st.integers(1, 64), st.floats(-200, 200))
def test_no_open_air_permit_leaves_the_band_or_touches_a_protected_one(center_hz, half_hz, channels, ppm):
    band_hz = [center_hz - half_hz, center_hz + half_hz]
    bench = replace(built_in_bench(HOPPING), containment="open-air", center_hz=center_hz, band_hz=band_hz)
    try:
        tuning, permit = Interlock(bench, "bench", HOPPING, channels, True).clear("sensor", "log", ppm)
    except InputError:
        return
    for low_hz, high_hz in (*permit.channels_hz, [tuning.center_hz] * 2):
        assert band_hz[0] <= low_hz <= high_hz <= band_hz[1]
        assert protected_band(low_hz, high_hz) is None
