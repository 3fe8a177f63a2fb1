"""Both games through real GNU Radio, on virtual radios, with the ether as the witness."""

import os
import signal

import numpy as np
import psutil
import pytest

import rfduel
from rfduel.radio.soapy.profiles import PROFILES
from rfduel.sim.virtual.ether import virtual_ether
from tests.flowgraphs.graph_lab import TRANSMITTING, with_block, with_setting, write
from tests.hil.benches import like, write_bench
from tests.hil.test_stops import (
    RADIOS,
    assert_an_exception_silences,
    assert_falls_silent,
    assert_the_time_limit_silences,
)
from tests.rfduel.backends.test_bench import assert_plays_as_on_link, assert_stayed_on_its_channels
from tests.support import alive, endless_run, play, wait_for

pytestmark = pytest.mark.needs("gnuradio")
slow = pytest.mark.slow


@pytest.fixture
def ether():
    with virtual_ether("paced", witness=True) as running:
        yield running


def run_on(folder, radios, slots, inline=True, **changes):
    bench = write_bench(folder, radios, **changes)
    return rfduel.run(
        "hopping", backend="gnuradio", bench=bench, arm=True, slots=slots, inline=inline, out=folder / "run"
    )


@slow
def test_hopping_on_the_built_in_bench(tmp_path):
    assert_plays_as_on_link(rfduel.run("hopping", backend="gnuradio", slots=14, inline=True, out=tmp_path))


def test_secrecy_on_the_built_in_bench_gives_the_formulas_rates(tmp_path):
    overrides = {"slots": 2, "alice.policy": "random", "eavesdroppers.policy": "random"}
    run = rfduel.run("secrecy-8bit", overrides, backend="gnuradio", out=tmp_path)
    link = play("secrecy-8bit", overrides)[0]
    for name in ("bob_rate", "eve_rate"):
        assert run[name] == pytest.approx(link[name][:, 0], abs=0.25)


@pytest.mark.parametrize("kit", ["lime bladerf pluto", pytest.param("hackrf rtlsdr bladerf", marks=slow)])
def test_a_short_run_on_each_profile(tmp_path, ether, kit):
    radios = dict(zip(("sensor", "estimator", "jammer"), map(like, kit.split()), strict=True))
    assert_plays_as_on_link(run_on(tmp_path, radios, 2 if "hackrf" in kit else 5))
    assert_stayed_on_its_channels(ether)


@slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("profile", PROFILES)
def test_pol_learns_on_each_profile(tmp_path, profile):
    roles = ["estimator"] if profile == "rtlsdr" else ["sensor", "estimator", "jammer"]
    run = run_on(tmp_path, dict.fromkeys(roles, like(profile)), 500, inline=False)
    print(profile, run.metrics, run.summary["elapsed_s"], run.summary["roles"])
    assert run.metrics["delivered"] >= 0.95
    assert np.array_equal(run["expected_reward"][-7:], run["genie_reward"][-7:])


@slow
def test_a_contained_bench_runs_the_users_own_flowgraph(tmp_path, ether):
    write(tmp_path, with_block(TRANSMITTING, "blocks_multiply_const_vxx", const=0))
    with pytest.raises(rfduel.RunError, match="estimator does not hear sensor"):
        run_on(tmp_path, {"jammer": None}, 1, flowgraph="mine.grc")


def test_a_bad_flowgraph_is_refused_before_any_radio_is_opened(tmp_path, ether):
    write(tmp_path, with_setting("tx_stream", "pass_tags", "'False'"))
    with pytest.raises(rfduel.InputError, match=r"open.air"):
        run_on(tmp_path, {"sensor": like("lime")}, 1, flowgraph="mine.grc", containment="open-air")
    with pytest.raises(rfduel.InputError, match="Pass Tags"):
        run_on(tmp_path, {"sensor": like("lime")}, 1, flowgraph="mine.grc")
    assert ether.radiated() == []
    assert not (tmp_path / "run").exists()


@slow
@pytest.mark.parametrize("check", [assert_an_exception_silences, assert_the_time_limit_silences])
def test_a_stop_from_inside(tmp_path, ether, check):
    check(tmp_path, ether, "gnuradio")


@pytest.mark.parametrize(
    ("victim", "number", "status"),
    [
        ("jammer", signal.SIGKILL, 1),
        pytest.param("conductor", signal.SIGINT, 130, marks=slow),
        pytest.param("conductor", signal.SIGTERM, 130, marks=slow),
        pytest.param("conductor", signal.SIGKILL, -signal.SIGKILL, marks=slow),
        pytest.param("sensor", signal.SIGKILL, 1, marks=slow),
        pytest.param("jammer", signal.SIGTERM, 1, marks=slow),
        pytest.param("flowgraph", signal.SIGKILL, 1, marks=slow),
        pytest.param("flowgraph", signal.SIGTERM, 1, marks=slow),
    ],
)
def test_silence_within_a_second_of_a_signal_to_any_process(tmp_path, ether, victim, number, status):
    arguments = ("hopping", "--backend", "gnuradio", "--bench", write_bench(tmp_path, RADIOS), "--arm")
    with endless_run(tmp_path / "run", *arguments) as (run, roles):
        family = psutil.Process(run.pid).children(recursive=True)
        children = psutil.Process(roles["sensor"]).children()
        [graph] = [child.pid for child in children if "child_host" in " ".join(child.cmdline())]
        pids = roles | {"conductor": run.pid, "flowgraph": graph}
        assert_falls_silent(ether, lambda: os.kill(pids[victim], number))
        errors = run.communicate(timeout=30)[1]
    assert run.returncode == status
    assert status != 1 or (victim in errors and "died" in errors)
    wait_for(lambda: not any(alive(process.pid) for process in family), 10)
    assert not ether.transmitting()
