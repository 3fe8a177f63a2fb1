import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rfduel
from tests.support import command, play, strict_json

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_policy.py"


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr("rfduel.policies.registry._classes", {})
    monkeypatch.setattr("rfduel.policies.registry._plugins", {})


def sensor(choose):
    return type("Own", (rfduel.SensorPolicy,), {"choose": choose})


def test_a_plugin_gives_the_same_run_in_processes_inline_and_in_a_batch(tmp_path):
    done = command(
        "run", "hopping", "--plugin", EXAMPLE, "--set", "sensor.policy=Sticky", "--seed", 3, "--out", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert rfduel.register(EXAMPLE) == ["sticky"]
    trace, metrics = play("hopping", {"sensor.policy": "sticky"}, runs=5)
    np.testing.assert_array_equal(trace["channel"][:, 2], rfduel.open_run(tmp_path)["channel"])
    assert metrics["delivered"].min() > 0.95


def test_classes_from_an_unguarded_script_reach_their_processes_with_their_globals(tmp_path):
    (tmp_path / "study.py").write_text(
        "import json, rfduel\n"
        "LEVEL = 3\n"
        "class Loud(rfduel.AlicePolicy):\n"
        "    def choose(self, slot): print('chatter'); return LEVEL\n"
        "class Wary(rfduel.EavesdropperPolicy):\n"
        "    def choose(self, slot, level):\n"
        "        return level == self.brief.options['at'] and self.brief.eavesdropper != 1\n"
        "own = {'alice.policy': Loud, 'eavesdroppers.policy': Wary, 'options.at': 3}\n"
        "print(json.dumps(rfduel.run('secrecy', own, slots=8).metrics))\n"
    )
    printed = subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, timeout=240)
    assert strict_json(printed).items() >= {"power": 2, "modes": "jej"}.items()


def test_a_jammer_that_listens_hears_only_what_was_sent():
    class Chaser(rfduel.JammerPolicy):
        heard = None

        def choose(self, slot):
            return [] if self.heard is None else [self.heard]

        def learn(self, slot, heard_channel):
            self.heard = heard_channel

    trace, _ = play("hopping", {"jammer.kind": Chaser, "sensor.policy": sensor(lambda *_: 2), "slots": 6})
    assert trace["jammed"][:, 0].tolist() == [False, True] * 3


def test_an_exception_shows_role_slot_and_traceback_and_keeps_the_slots(tmp_path):
    plugin = tmp_path / "broken.py"
    plugin.write_text(EXAMPLE.read_text().replace("return self.plan[", "return 0 // (slot - 9) + self.plan["))
    done = command(
        "run", "hopping", "--plugin", plugin, "--set", "sensor.policy=sticky", "--out", tmp_path / "run"
    )
    assert done.returncode == 1
    for part in ("sensor", "slot 9", 'broken.py", line', "0 // (slot - 9)", "ZeroDivisionError"):
        assert part in done.stderr
    assert rfduel.open_run(tmp_path / "run").summary["slots"] == 8


def test_an_entry_point_is_found_by_name(tmp_path, monkeypatch):
    (tmp_path / "lab_policies.py").write_text(EXAMPLE.read_text())
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rfduel.policies]\nlabs = lab_policies:Sticky\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert play("hopping", {"sensor.policy": "labs"})[1]["delivered"] > 0.95


@pytest.mark.parametrize("name", ["sticky", str(EXAMPLE), "os:system"])
def test_a_scenario_alone_runs_no_code(name):
    with pytest.raises(rfduel.InputError, match="unknown policy"):
        rfduel.load_scenario("hopping", {"sensor.policy": name})


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda self, slot: 3, "with one channel: .* chose 3, not a whole number from 0 to 0"),
        (lambda self, slot: 0.0, "chose 0.0"),
        (lambda self, slot: -1, "chose -1"),
        (lambda self, slot: random.randrange(self.brief.channels), "draw only from brief.rng"),
    ],
)
def test_the_conformance_check_names_the_fault(choose, message):
    with pytest.raises(rfduel.RunError, match=message):
        rfduel.check_policy(sensor(choose))


def test_the_conformance_check_finds_shared_state():
    class Shared(rfduel.SensorPolicy):
        def __init__(self, brief):
            Shared.brief = brief

        def choose(self, slot):
            return self.brief.rng.integers(self.brief.channels)

    with pytest.raises(rfduel.RunError, match="affect each other"):
        rfduel.check_policy(Shared)


def test_the_example_conforms():
    assert "Sticky conforms" in command("check", EXAMPLE).stdout


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(rfduel.InputError, match="built-in"):
        rfduel.register(type("Pol", (sensor(lambda *_: 0),), {}))


def test_an_imported_class_reaches_its_process_as_it_is_at_the_call(tmp_path, monkeypatch):
    source = "import rfduel\nclass Fixed(rfduel.SensorPolicy):\n at = 0\n def choose(s, _): return s.at\n"
    (tmp_path / "fixed_policy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    from fixed_policy import Fixed

    Fixed.at = 3
    run = rfduel.run("hopping", {"sensor.policy": Fixed}, slots=2, out=tmp_path / "run")
    assert run["channel"].tolist() == [3, 3]
    assert len(run.summary["plugins"][0]["sha256"]) == 64


def test_different_classes_of_one_name_are_refused():
    own = [type("Own", (rfduel.EavesdropperPolicy,), {"choose": lambda *_: True}) for _ in range(3)]
    with pytest.raises(rfduel.InputError, match="give each a `name`"):
        rfduel.load_scenario("secrecy", {"eavesdroppers.policy": own})


def test_options_keep_their_letter_case():
    assert rfduel.load_scenario("hopping", {"options.K": 2, "Options.k": 1}).options == {"K": 2, "k": 1}


@pytest.mark.parametrize(
    ("choose", "message"), [(lambda *_: [0, 0, 0, 1], "not flags"), (lambda *_: sys.exit(), "SystemExit")]
)
def test_a_jammer_that_misbehaves_fails_the_run(choose, message):
    with pytest.raises(rfduel.RunError, match=message):
        play("hopping", {"jammer.kind": type("Own", (rfduel.JammerPolicy,), {"choose": choose})})


def test_a_value_set_on_ones_own_module_reaches_the_agents_process(tmp_path, monkeypatch):
    (tmp_path / "lab_config.py").write_text("CHANNEL = 0")
    monkeypatch.syspath_prepend(tmp_path)
    import lab_config

    lab_config.CHANNEL = 3
    policy = sensor(lambda self, slot: lab_config.CHANNEL)
    assert rfduel.run("hopping", {"sensor.policy": policy}, slots=1, out=tmp_path / "run")["channel"] == [3]


HELPER = """
import functools, threading
import lab_space.deep

LOCK, NAMES, K = threading.Lock(), {"a", "b"}, 0

def set_k(k):
    global K
    K = k

@functools.cache
def offset():
    return lab_space.deep.OFFSET
"""


def test_ones_own_module_is_one_module_in_the_agents_process(tmp_path, monkeypatch):
    (tmp_path / "lab_space").mkdir()
    (tmp_path / "lab_space" / "deep.py").write_text("OFFSET = 0")
    (tmp_path / "lab_helper.py").write_text(HELPER)
    monkeypatch.syspath_prepend(tmp_path)
    import lab_helper

    def choose(self, slot):
        lab_helper.set_k(2)
        return lab_helper.K + lab_helper.offset()

    lab_helper.lab_space.deep.OFFSET = 1
    assert rfduel.run("hopping", {"sensor.policy": sensor(choose)}, slots=1, out=tmp_path / "run")[
        "channel"
    ] == [3]


def test_class_attributes_and_default_arguments_of_ones_own_module_follow(tmp_path, monkeypatch):
    source = """
import random, types
MISSING, CONFIG, DICE = object(), types.SimpleNamespace(at=0), random.Random(0)
TABLE = {"at": 0, "rule": lambda: 0}

class Limits:
    at = 0

def pick(given=MISSING, config=CONFIG):
    return (given is MISSING and DICE.random() < 0.2) * (config.at + Limits.at + TABLE["at"])
"""
    (tmp_path / "lab_settings.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    import lab_settings

    lab_settings.CONFIG.at = lab_settings.Limits.at = lab_settings.TABLE["at"] = 1
    lab_settings.DICE.seed(1)
    policy = sensor(lambda self, slot: lab_settings.pick())
    assert rfduel.run("hopping", {"sensor.policy": policy}, slots=1, out=tmp_path / "run")["channel"] == [3]
