"""Long runs keep their memory flat, and runs side by side leave each other alone."""

import signal
import subprocess
import time

import psutil
import pytest

import rfduel
from rfduel.journal import count_journal
from tests.support import COMMAND, endless_run, play, wait_for


def memory_mb(conductor):
    processes = [psutil.Process(conductor.pid), *psutil.Process(conductor.pid).children(recursive=True)]
    return {process.pid: process.memory_info().rss / 2**20 for process in processes}


def growth_mb(conductor, before):
    after = memory_mb(conductor)
    return max(after[pid] - before[pid] for pid in before)


def slots_played(folder):
    return count_journal(folder / "slots.journal")


@pytest.mark.slow
def test_a_million_slots_in_processes_take_no_more_memory_than_the_first(tmp_path):
    with endless_run(tmp_path, "hopping") as (conductor, _):
        wait_for(lambda: slots_played(tmp_path) > 10**4)
        before = memory_mb(conductor)
        while slots_played(tmp_path) < 10**6:
            assert conductor.poll() is None
            time.sleep(1)
        print(f"grew by {(grown := growth_mb(conductor, before)):.1f} MB")
        assert grown < 5


@pytest.mark.slow
@pytest.mark.needs("soapysdr")
def test_ten_minutes_on_the_virtual_bench_take_no_more_memory_than_the_first(tmp_path):
    with endless_run(tmp_path, "hopping", "--backend", "soapy") as (conductor, _):
        time.sleep(60)
        before = memory_mb(conductor)
        time.sleep(540)
        assert conductor.poll() is None, conductor.stderr.read()
        print(f"{slots_played(tmp_path):,} slots, grew by {(grown := growth_mb(conductor, before)):.1f} MB")
        assert grown < 10


def test_eight_runs_at_once_do_not_disturb_each_other(tmp_path):
    runs = [
        subprocess.Popen([*COMMAND, "run", "hopping", "--seed", str(seed)], cwd=tmp_path)
        for seed in range(1, 9)
    ]
    assert [run.wait(240) for run in runs] == [0] * 8
    folders = sorted(map(rfduel.open_run, (tmp_path / "runs").iterdir()), key=lambda run: run.scenario.seed)
    assert [run["reward"].tolist() for run in folders] == play("hopping", runs=8)[0]["reward"].T.tolist()


def test_a_recorded_run_opens_after_sigkill_of_everything(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path.parent))  # nobody is left to remove the sockets
    with endless_run(tmp_path, "hopping", "--backend", "iq", "--record-iq", "--slot-s", 0.02) as (
        conductor,
        _,
    ):
        time.sleep(2)
        family = [psutil.Process(conductor.pid), *psutil.Process(conductor.pid).children(recursive=True)]
        for number in (signal.SIGSTOP, signal.SIGKILL):  # so that none sees another go
            for process in family:
                process.send_signal(number)
    run = rfduel.open_run(tmp_path)
    assert run.summary["status"] == "incomplete"
    for replay in rfduel.replay(tmp_path).values():
        assert replay.difference is None
        assert replay.slots >= run["slot"][-1] - 50  # all but the last second
    assert "Waterfall" in rfduel.write_report(tmp_path).read_text()
