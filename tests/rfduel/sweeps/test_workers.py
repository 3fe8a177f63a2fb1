import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import rfduel
from tests.support import command, strict_json

SCRIPT = """
import os, pathlib, time, rfduel

class Marking(rfduel.SensorPolicy):
    def choose(self, slot):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(0.01)
        return 0

rfduel.sweep("hopping", {"sensor.policy": Marking}, runs=100, batch_runs=1, workers=2)
"""


def test_a_small_sweep_starts_no_process(monkeypatch):
    monkeypatch.setattr("rfduel.sweeps.local.LocalPool._start_worker", lambda _: pytest.fail("started one"))
    study = rfduel.sweep("hopping", {"slots": 20}, runs=4, batch_runs=2, workers=2, save=False)
    assert study.cases[0].runs == 4


def test_a_scripts_class_reaches_the_worker_which_dies_with_its_parent(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    with subprocess.Popen([sys.executable, "study.py"], cwd=tmp_path) as parent:
        try:
            deadline_s = time.monotonic() + 120
            while len(marks := list(tmp_path.glob("*.pid"))) < 2:
                assert parent.poll() is None
                assert time.monotonic() < deadline_s
                time.sleep(0.05)
            (worker,) = [psutil.Process(int(mark.stem)) for mark in marks if int(mark.stem) != parent.pid]
        finally:
            parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline_s
            time.sleep(0.05)


def test_a_worker_gives_the_same_rows(monkeypatch):
    monkeypatch.setattr("rfduel.sweeps.local._TIMING_S", 0.0)
    monkeypatch.setattr("rfduel.sweeps.local._WORTH_HELP_S", 0.0)
    deadline_s = time.monotonic() + 120

    def dawdle(done, total):
        # This process alone would pass 10 runs only after its first batch.
        if done < 10 and time.monotonic() < deadline_s:
            time.sleep(0.2)

    options = {"runs": 40, "batch_runs": 10, "save": False}
    helped = rfduel.sweep("hopping", **options, workers=2, progress=dawdle)
    assert helped.table().equals(rfduel.sweep("hopping", **options, workers=1).table())


def local_cluster(folder, workers):
    from distributed import LocalCluster

    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **places)


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(tmp_path):
    from distributed import Client

    options = {"runs": 200, "batch_runs": 10, "save": False}
    with local_cluster(tmp_path, 2) as cluster:
        with Client(cluster) as client:
            victims = list(client.run(os.getpid).values())[:1]

        def kill_one(done, total):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)

        remote = rfduel.sweep("hopping", **options, scheduler=cluster.scheduler_address, progress=kill_one)
    assert not victims
    assert remote.table().equals(rfduel.sweep("hopping", **options, workers=1).table())


def test_a_cluster_plays_the_present_code_of_a_plugins_helper_and_reports_its_errors(tmp_path):
    plugin = "class Mine(rfduel.SensorPolicy):\n def choose(self, slot): return helper.pick(slot)"
    (tmp_path / "mine.py").write_text(f"import helper, rfduel\n{plugin}")
    words = ["sweep", "hopping", "--runs", 2, "--plugin", "mine.py", "--set", "sensor.policy=mine", "--json"]
    with local_cluster(tmp_path, 1) as cluster:
        results = []
        for choice in ("0", "1 + 2", "1 // (slot - 9) * 0", "__import__('os')._exit(1)"):
            (tmp_path / "helper.py").write_text(f"def pick(slot): return {choice}")
            results.append(
                command(*words, "--no-report", "--scheduler", cluster.scheduler_address, cwd=tmp_path)
            )
    poor, rich = (strict_json(done.stdout)[0]["metrics"]["throughput"]["mean"] for done in results[:2])
    assert rich > 3 * poor
    assert results[2].returncode == 1
    assert "in slot 9" in results[2].stderr
    assert "died 3 times" in results[3].stderr
