import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel import InputError, load_scenario
from rfduel.core.settings import MAX_FILE_BYTES, to_toml
from rfduel.scenario import built_in_scenarios, parse_overrides

HOPPING = built_in_scenarios()["hopping"].read_text()


@pytest.mark.parametrize(
    ("scenario", "assignment", "message"),
    [
        ("hopping", "sensor.temprature=1", "sensor.temprature: unknown key; did you mean 'temperature'?"),
        ("hopping", "policy=pol", "did you mean 'sensor.policy'?"),
        ("hopping", "sensor.policy=pool", "sensor.policy: unknown policy 'pool'; did you mean 'pol'?"),
        ("hopping", "jammer.pattern=[[1,0,1,0],[1,0]]", "jammer.pattern[1]: has 2 entries"),
        ("hopping", "jammer.pattern=[[2,0,0,0]]", "jammer.pattern[0][0]: expected true or false"),
        ("hopping", "plant.a=[[1,2],[3]]", "plant.a: its rows differ in length"),
        ("hopping", "plant.a=[[1,2]]", "plant.a: is 1 x 2, but it must be square"),
        ("hopping", "plant.c=[[1,2]]", "plant.c: is 1 x 2, but it needs one column for each state"),
        ("hopping", "plant.process_noise=-1", "plant.process_noise: a covariance must be"),
        ("hopping", "plant.c=0", "plant: has no steady-state Kalman filter"),
        ("hopping", "channels.mean=[1,2,nan,4]", "channels.mean[2]: must be finite"),
        ("hopping", "channels.std=1,5", "channels.std: expected a number, got '1,5'"),
        ("hopping", "slots=0", "slots: must be at least 1"),
        ("hopping", "slots=2.5", "slots: expected a whole number"),
        ("hopping", "slots.many=2", "slots is a value, not a table"),
        ("hopping", "impairments.miss=5", "impairments.miss: must be at most 1"),
        ("hopping", f"channels.mean={[1] * 1000}", "channels.mean: takes at most 256 entries"),
        ("secrecy", "bob.position=[200,150,80]", "bob.position: is in the same place as alice.position"),
        ("secrecy", "alice.position=[1,2]", "alice.position: needs at least 3 entries"),
        ("secrecy", "eavesdroppers.jam_power=[1,2]", "eavesdroppers.jam_power: has 2 entries for 3"),
        ("secrecy", "propagation.gains_db=[[0,1],[1]]", "propagation.gains_db: must be square"),
        ("hopping", "format=2", "format: is 2"),
        ("hopping", "jammer.period=3", "jammer.period: jammer.pattern has 7 rows"),
        ("hoping", "seed=1", "did you mean 'hopping'?"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_names_the_key_and_the_cause(scenario, assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_scenario(scenario, parse_overrides([assignment]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("# The hopping", "\ufeff# Thé hopping"),
        ("slots = 500", "slots = 5e2"),
        ("c = 1.0", "c = 1"),
        ("[1,0,1,0]", "[true,false,true,false]"),
        ('"pol"', '"POL"'),
        ('game = "hopping"', 'Game = "Hopping"'),
        ("[sensor]", "[Sensor]"),
        ("format = 1", ""),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, old, new):
    assert old in HOPPING
    path = tmp_path / "my études" / "a b.toml"
    path.parent.mkdir()
    path.write_bytes(HOPPING.replace(old, new).encode())
    assert load_scenario(path) == load_scenario("hopping")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HOPPING.replace("a = 1.5", "a = 1,5").encode(), r"'a = 1,5': write numbers with a decimal point"),
        (HOPPING.replace('"pol"', "pol").encode(), r"'policy = pol': text needs quotes"),
        (HOPPING.replace('"pol"', "\u201cpol\u201d").encode(), "straight quotes"),
        (HOPPING.replace("format = 1", "format = 2").encode(), "format: is 2"),
        (HOPPING.encode("utf-16"), "save it as UTF-8"),
        (b"", "game: missing"),
        (HOPPING.replace("game =", "gaem =").encode(), "did you mean 'game'"),
        (HOPPING.encode() + b"seed = 3", "above the first"),
        (HOPPING.replace("[1, 2, 3, 4]", "[1,5, 2, 3]").encode(), "a comma may be a decimal one"),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b"#" * (MAX_FILE_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, message):
    path = tmp_path / "lab.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"lab.toml: .*{message}"):
        load_scenario(path)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.data(), st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=6), st.integers(0, 2**62))
def test_a_scenario_survives_writing_and_reading(data, means, seed):
    row = st.lists(st.booleans(), min_size=len(means), max_size=len(means))
    changes = {"channels.mean": means, "jammer.pattern": data.draw(st.lists(row, min_size=1)), "seed": seed}
    scenario = load_scenario("hopping", changes)
    assert load_scenario(tomllib.loads(to_toml(scenario))) == scenario


@pytest.mark.parametrize("name", built_in_scenarios())
def test_every_built_in_scenario_survives_writing_and_reading(name):
    assert load_scenario(tomllib.loads(to_toml(load_scenario(name)))) == load_scenario(name)


@pytest.mark.parametrize("text", ["channels.std=0,5", "channels.mean=[0,5, 1,5]", "channels.mean=[0,05,1,2]"])
def test_a_decimal_comma_in_an_override_is_named(text):
    with pytest.raises(InputError, match=r"channels.*decimal"):
        load_scenario("hopping", parse_overrides([text]))


def test_a_path_in_an_overriding_table_starts_at_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = load_scenario("hopping", {"jammer": {"recording": "lab.cu8"}})
    assert scenario.jammer.recording == str(tmp_path / "lab.cu8")


def test_a_waypoint_on_another_node_is_refused():
    waypoint = {"node": "bob", "slot": 100, "position": [200, 150, 80]}
    with pytest.raises(InputError, match=r"waypoints\[0\].position: is where alice is in slot 100"):
        load_scenario("secrecy", {"waypoints": [waypoint]})
