import json
import os
import signal
import time

import numpy as np
import pytest

import rfduel
from rfduel.policies.registry import register
from tests.rfduel.live.support import changes_of, live_run
from tests.support import play

BENCH = """
containment = "{containment}"
band_hz = [902e6, 928e6]
center_hz = 915e6
sample_rate = 2e6
attenuation_db = 40
time_limit_s = {time_limit_s}
[radios.sensor]
device = "driver=rfduel,like=uhd"
[radios.estimator]
device = "driver=rfduel,like=uhd"
[radios.jammer]
device = "driver=rfduel,like=uhd"
"""


def on_bench(folder, containment="cabled", time_limit_s=3600):
    (folder / "bench.toml").write_text(BENCH.format(containment=containment, time_limit_s=time_limit_s))
    return live_run(folder / "run", backend="soapy", bench=folder / "bench.toml", arm=True)


@pytest.mark.parametrize(("game", "column"), [("hopping", "reward"), ("secrecy", "utility")])
def test_pausing_stepping_and_pacing_leave_the_trace_as_it_was(tmp_path, game, column):
    with live_run(tmp_path, game, pace=20, slots=3000) as client:
        rows = client.pause()["rows"]
        client.send("step")
        client.until(lambda frame: frame["rows"] > rows)
        time.sleep(0.15)
        assert client.frame()["rows"] == rows + 1
        client.send("pace", None)
        client.send("pause", False)
        run = client.result.result(60)
    assert run.summary["status"] == "complete"
    assert np.array_equal(run[column], play(game, {"slots": 3000})[0][column][:, 0])


def test_each_change_holds_from_its_recorded_slot(tmp_path):
    with live_run(tmp_path) as client:
        client.play(20)
        client.send("pattern", [[True] * 4])
        client.play(20)
        client.send("jamming", False)
        client.play(20)
        client.send("jamming", True)
        client.send("pattern", None)
        client.play(20)
    run = client.result.result()
    barrage, restored = (change["slot"] - 1 for change in changes_of(run, "pattern"))
    off = changes_of(run, "jamming")[0]["slot"] - 1
    jammed = np.stack([run[f"interference_{channel}"] for channel in range(4)], axis=1)
    scheduled = np.resize(run.scenario.jammer.pattern, jammed.shape)
    scheduled[barrage:off], scheduled[off:restored] = True, False
    assert np.array_equal(jammed, scheduled)
    assert not run["delivered"][barrage:off].any()
    assert run["delivered"][off:restored].all()
    assert run.summary["status"] == "stopped"
    assert rfduel.open_run(tmp_path).summary["changes"] == run.summary["changes"]


def test_a_new_policy_starts_afresh_in_its_own_process_and_a_dead_agent_ends_a_pause(tmp_path):
    with live_run(tmp_path, inline=False, pace=2000) as client:
        client.play(300)
        client.send("policy", "genie")
        client.play(20)
        client.send("policy", "pol")
        client.play(400)
        os.kill(json.loads((tmp_path / "processes.json").read_text())["jammer"], signal.SIGKILL)
        with pytest.raises(rfduel.RunError, match="jammer died"):
            client.result.result(60)
        assert "jammer died" in client.frame()["error"]
    run = rfduel.open_run(tmp_path)
    genie, pol = (change["slot"] - 1 for change in changes_of(run, "policy"))
    assert np.array_equal(run["expected_reward"][genie:pol], run["genie_reward"][genie:pol])
    assert run["channel_probability_0"][pol] == 0.25
    assert run["expected_reward"][-70:].sum() > 0.9 * run["genie_reward"][-70:].sum()


def test_eavesdroppers_only_listen_while_jamming_is_off(tmp_path):
    with live_run(tmp_path, "secrecy") as client:
        client.play(20)
        client.send("jamming", False)
        client.play(20)
    run = client.result.result()
    off = changes_of(run, "jamming")[0]["slot"] - 1
    assert set(run["modes"][off:]) == {"eee"}
    assert len(set(run["modes"][:off])) > 1


def test_a_pause_misses_no_slots(tmp_path):
    with live_run(tmp_path, slot_s=0.01) as client:
        before = client.play(2)["slot"]
        time.sleep(0.2)
        client.play(2)
    run = client.result.result()
    slots = run["slot"].tolist()
    assert before + 1 in slots
    assert run.summary["missed_slots"] == slots[-1] - len(slots)


@pytest.mark.parametrize("containment", ["cabled", "open-air"])
def test_the_air_is_silent_in_a_pause_and_after_stop_and_a_pattern_widens_no_permit(
    tmp_path, ether, containment
):
    with on_bench(tmp_path, containment) as client:
        client.send("pattern", [[True] * 4])
        frame = client.play(4)
        assert frame["scene"]["waterfall"]["outcome"][-1] == "held"
        assert ether.transmitting() == []
        client.send("pause", False)
    assert ether.transmitting() == []
    log = [json.loads(line) for line in (tmp_path / "run" / "transmissions.jsonl").read_text().splitlines()]
    assert any(line["role"] == "jammer" for line in log) == (containment == "cabled")


def test_a_pause_ends_at_the_time_limit_of_the_bench(tmp_path, ether, monkeypatch):
    with on_bench(tmp_path, time_limit_s=600) as client:
        client.play(1)
        clock = time.monotonic
        monkeypatch.setattr("rfduel.live.director.monotonic", lambda: clock() + 601)
        assert client.result.result(60).summary["status"] == "stopped"


def test_the_users_own_policy_can_be_left_and_taken_up_again(tmp_path, monkeypatch):
    for registry in ("_classes", "_plugins"):
        monkeypatch.setattr(f"rfduel.policies.registry.{registry}", {})

    class StaysOnTwo(rfduel.SensorPolicy):
        def choose(self, slot):
            return 2

    [name] = register(StaysOnTwo)
    with live_run(tmp_path, overrides={"sensor.policy": name}) as client:
        for policy in ("random", name):
            client.send("policy", policy)
            client.play(30)
    run = client.result.result()
    left, back = (change["slot"] - 1 for change in changes_of(run, "policy"))
    assert set(run["channel"][left:back]) > set(run["channel"][back:]) == {2}
