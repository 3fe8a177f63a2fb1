import pytest

from rfduel.core.errors import InputError
from rfduel.hil.bench import load_bench
from tests.hil.benches import EXAMPLES, like, write_bench


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"center_hz": 915}, "center_hz: 915 Hz is too low.*915e6"),
        ({"center_hz": 915_000}, "center_hz: 915000 Hz is too low"),
        ({"band_hz": [902, 928]}, "band_hz: 928 Hz is too low"),
        ({"band_hz": [902, 928e6]}, "band_hz: 902 Hz is too low"),
        ({"band_hz": [928e6, 902e6]}, "band_hz: must give the lower edge first"),
        ({"sample_rate": 2}, "sample_rate: 2 S/s is too low"),
        ({"center_hz": "915 MHz"}, "center_hz: expected a number"),
        ({"center_hz": float("nan")}, "center_hz: must be finite"),
        ({"containment": None}, "containment: missing"),
        ({"containment": "open air"}, "containment: unknown value.*'open-air'"),
        ({"attenuation_db": None}, "attenuation_db: missing"),
        ({"attenuation_db": -40}, "attenuation_db: must be at least 0"),
        ({"time_limit_s": float("inf")}, "time_limit_s: must be finite"),
        ({"time_limit_s": 0}, "time_limit_s: must be above 0"),
        ({"format": 2, "new_key": 1}, "format: is 2"),
        ({"Format": 2}, "format: is 2"),
        ({"containment": "open-air", "flowgraph": "mine.grc"}, "flowgraph: in the open air"),
        ({"radios": {"jamer": like("uhd")}}, "radios.jamer: unknown role.*'jammer'"),
        ({"radios": {"sensor": {"device": "hackrf"}}}, "radios.sensor.device: .*names no driver"),
        ({"radios": {"sensor": like("hackfr")}}, "radios.sensor.device: .*'hackrf'"),
        ({"radios": {"sensor": like("uhd", gain=3)}}, "radios.sensor.gain: unknown key"),
    ],
)
def test_a_refusal_names_file_key_and_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=rf"lab\.toml: {message}"):
        load_bench(write_bench(tmp_path, **changes))


def test_a_file_saved_on_windows_in_other_letter_case_reads_the_same(tmp_path):
    text = (EXAMPLES / "cheap-kit.toml").read_text()
    text = text.replace('"cabled"', '"Cabled"').replace("radios.sensor", "Radios.Sensor")
    text = text.replace("[radios.", "[Radios.").replace("915e6", "915_000_000")
    text = text.replace("driver=rfduel", "driver=RFduel").replace("like=hackrf", "like=HackRF")
    path = tmp_path / "my läb.toml"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_bench(path) == load_bench(EXAMPLES / "cheap-kit.toml")


def test_only_a_known_drivers_name_is_put_in_lower_case(tmp_path):
    radios = {"sensor": {"device": "driver=HackRF,serial=A1"}, "jammer": {"device": "driver=SDDC"}}
    read = load_bench(write_bench(tmp_path, radios)).radios
    assert [read[role].device for role in radios] == ["driver=hackrf,serial=A1", "driver=SDDC"]


def test_a_flowgraph_is_found_beside_the_file(tmp_path):
    assert load_bench(write_bench(tmp_path, flowgraph="mine.grc")).flowgraph == str(tmp_path / "mine.grc")


def test_a_real_radio_is_left_at_its_minimum_and_a_virtual_one_works_within_its_cap(tmp_path):
    radios = {"sensor": {"device": "driver=hackrf"}, "jammer": like("uhd", max_tx_gain_db=30)}
    bench = load_bench(write_bench(tmp_path, radios))
    gains_db = [bench.radio_settings(role).tx_gain_db for role in ("sensor", "jammer", "estimator")]
    assert gains_db == [None, 30, 64]
