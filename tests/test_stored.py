"""Whatever a release has saved opens, whole, in every later one. Never regenerate what is under stored/."""

import shutil
from pathlib import Path

import pytest

import rfduel
from rfduel.hil.calibration import load_calibration
from rfduel.results import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def saved(request, tmp_path):
    return shutil.copytree(STORED / str(request.param), tmp_path / "saved")


@pytest.mark.parametrize(
    ("name", "status", "slots"),
    [
        ("hopping", "complete", 20),
        ("killed", "incomplete", 20),
        ("bench", "complete", 7),
        ("recorded", "complete", 2),
    ],
)
def test_a_hopping_folder_opens(saved, name, status, slots):
    run = rfduel.open_run(saved / name)
    assert (run.summary["status"], run.slots.num_rows, run.probabilities.num_rows) == (status, slots, slots)
    assert run.metrics["throughput"] == pytest.approx(run["reward"].sum())
    assert rfduel.load_scenario(run.folder / "scenario.toml").sensor.policy == "pol"


def test_a_secrecy_folder_opens(saved):
    run = rfduel.open_run(saved / "secrecy")
    assert run.metrics["utility"] == pytest.approx(run["utility"][15:].mean())
    assert rfduel.load_scenario(run.folder / "scenario.toml").eavesdropper_count == len(run["modes"][0]) == 3


def test_a_journal_reads_like_the_tables_that_it_would_have_become(saved):
    assert rfduel.open_run(saved / "killed").slots.equals(rfduel.open_run(saved / "hopping").slots)


def test_a_recording_replays_and_is_drawn(saved):
    assert [result.difference for result in rfduel.replay(saved / "recorded").values()] == [None, None]
    assert "Waterfall" in rfduel.write_report(saved / "recorded").read_text()


def test_a_calibration_opens(saved):
    assert load_calibration(saved / "bench" / "calibration.toml").link("sensor", "estimator")


def test_a_sweep_opens(saved):
    assert [len(case["regret"]) for case in rfduel.open_sweep(saved / "sweep").cases] == [3, 3]
