import time

import numpy as np
import pyarrow.parquet as pq
import pytest

import rfduel
from tests.agents.hopping.test_plant import MATRIX_PLANT
from tests.support import command, play, strict_json

FAULTS = {"impairments.false_alarm": 0.05, "impairments.miss": 0.1, "impairments.feedback_loss": 0.1}
COLUMNS = {
    "hopping": "slot channel jammed busy unknown delivered reward covariance squared_error",
    "secrecy": "slot power modes bob_rate eve_rate secrecy_rate utility",
}


@pytest.mark.parametrize(
    ("game", "overrides"), [("hopping", MATRIX_PLANT | FAULTS), ("secrecy", {"impairments.rate_noise": 0.03})]
)
def test_a_seed_gives_the_same_bits_inline_in_processes_and_in_a_batch(tmp_path, game, overrides):
    overrides = overrides | {"slots": 300}
    inline = rfduel.run(game, overrides, seed=8, inline=True, out=tmp_path / "inline")
    processes = rfduel.run(game, overrides, seed=8, out=tmp_path / "processes")
    assert inline.slots.equals(processes.slots)
    assert inline.probabilities.equals(processes.probabilities)
    assert inline.slots.column_names[: len(COLUMNS[game].split())] == COLUMNS[game].split()
    trace, metrics = play(game, overrides, runs=20)
    for name in set(COLUMNS[game].split()) - {"slot", "modes"}:
        np.testing.assert_array_equal(trace[name][:, 7], inline[name])
    assert {name: values[7] for name, values in metrics.items()}.items() <= inline.metrics.items()


def test_the_command_leaves_a_folder_that_describes_itself_and_plays_again(tmp_path):
    assert command("new", "hopping", cwd=tmp_path).returncode == 0
    assert command("new", "hopping", cwd=tmp_path).returncode == 2
    done = command(
        "run", "hopping.toml", "--inline", "--set", "sensor.policy=softmax", "--json", cwd=tmp_path
    )
    summary = strict_json(done.stdout)
    run = rfduel.open_run(summary["folder"])
    assert (summary["status"], summary["slots"], summary) == ("complete", 500, run.summary)
    files = {path.name for path in run.folder.iterdir()}
    assert files == {"scenario.toml", "summary.json", "slots.parquet", "probabilities.parquet"}
    assert summary["metrics"]["throughput"] == pytest.approx(run["reward"].sum())
    assert summary["metrics"]["estimation_error"] == pytest.approx(run["covariance"].mean())
    again = rfduel.run(run.folder / "scenario.toml", inline=True, out=tmp_path / "again")
    assert again.slots.equals(pq.read_table(run.folder / "slots.parquet"))


def test_an_existing_folder_is_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(rfduel.InputError, match="never overwritten"):
        rfduel.run("hopping", out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_bad_scenario_is_one_line_with_status_2_and_leaves_nothing(tmp_path):
    done = command("run", "hopping", "--set", "plant.c=0", "--json", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def test_divergence_is_reported_in_valid_json_and_can_be_plotted(tmp_path):
    run = rfduel.run("hopping", {"jammer.pattern": [[1, 1, 1, 1]]}, slots=2000, inline=True, out=tmp_path)
    metrics = strict_json((tmp_path / "summary.json").read_text())["metrics"]
    assert (metrics["diverged"], metrics["estimation_error"], metrics["delivered"]) == (True, None, 0)
    assert "diverged</dt><dd>yes" in rfduel.write_report(run).read_text()


def test_a_paced_run_skips_missed_slots_and_keeps_the_jammers_phase(tmp_path):
    def stall_once(slot, _):
        time.sleep(0.1 * (slot == 1 or slot % 25 == 0))

    run = rfduel.run("hopping", slots=100, slot_s=0.004, inline=True, out=tmp_path, progress=stall_once)
    assert 0 < run.summary["missed_slots"] == 100 - run.summary["slots"]
    pattern = np.array(run.scenario.jammer.pattern)
    assert (run["jammed"] == pattern[(run["slot"] - 1) % 7, run["channel"]]).all()


@pytest.mark.slow
@pytest.mark.parametrize("inline", [True, False])
def test_the_unstable_plant_runs_a_million_slots(tmp_path, inline):
    run = rfduel.run("hopping", {"sensor.policy": "random"}, slots=10**6, inline=inline, out=tmp_path)
    assert np.isfinite(run["state_0"]).all()
    assert run["squared_error"].mean() == pytest.approx(run.metrics["estimation_error"], rel=0.02)
