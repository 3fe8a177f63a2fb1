import csv
import subprocess
import sys

import numpy as np
import pytest

import rfduel
from rfduel.cli.sweep import sweep as sweep_command
from rfduel.folders import to_json
from rfduel.sweeps.plan import parse_vary
from tests.support import command, strict_json

POLICIES = {"sensor.policy": ["pol", "random"]}
MOVING = {
    "random_layout.eavesdroppers": 2,
    "alice.policy": "adaptive",
    "eavesdroppers.policy": ["adaptive", "hqla"],
    "impairments.rate_noise": 0.03,
    "waypoints": [{"node": "bob", "slot": 50, "position": [5, 5, 60]}],
}


@pytest.mark.parametrize(
    ("scenario", "overrides", "backend"),
    [
        ("hopping", {"slots": 100}, "link"),
        ("secrecy", MOVING | {"slots": 100}, "link"),
        ("hopping", {"slots": 12}, "iq"),
    ],
)
def test_a_row_is_the_run_of_its_seed(tmp_path, scenario, overrides, backend):
    study = rfduel.sweep(scenario, overrides, runs=7, backend=backend, batch_runs=4, out=tmp_path / "sweep")
    (case,) = study.cases
    seed = int(case.seeds[5])
    run = rfduel.run(
        study.folder / "cases/0.toml", seed=seed, backend=backend, inline=True, out=tmp_path / "run"
    )
    shared = run.metrics.keys() & case.columns.keys()
    assert len(shared) >= 2
    assert {name: case[name][5] for name in shared} == {name: run.metrics[name] for name in shared}


def test_batches_change_no_row_and_curves_add_up():
    whole, split = (rfduel.sweep("hopping", runs=30, batch_runs=size, save=False) for size in (30, 7))
    assert whole.table().equals(split.table())
    curve = split.cases[0].curves["reward"]
    np.testing.assert_allclose(curve, whole.cases[0].curves["reward"])
    assert curve.mean @ np.diff(curve.slot, prepend=0) == pytest.approx(whole.cases[0]["throughput"].mean())


def test_curves_span_whole_periods_of_a_drawn_pattern_and_unlike_cases_are_not_paired():
    one, two = (
        rfduel.sweep("hopping", {"jammer": {"period": 5}}, runs=runs, save=False).cases[0] for runs in (1, 2)
    )
    assert not (two.curves["reward"].slot % 5).any()
    with pytest.raises(rfduel.InputError, match="have 2 and 1"):
        two.minus(one)


def test_a_grid_is_in_order_and_paired_along_its_first_key():
    vary = parse_vary(["sensor.policy=pol,random", "channels.mean=[1,2,3,4],[4,3,2,1]"])
    summary = rfduel.sweep("hopping", {"slots": 50}, runs=20, vary=vary, save=False).summary
    assert summary[1]["settings"] == {"sensor.policy": "pol", "channels.mean": [4, 3, 2, 1]}
    assert [case["baseline"] for case in summary] == [None, None, 0, 1]
    means = [case["metrics"]["throughput"]["mean"] for case in summary]
    assert summary[3]["differences"]["throughput"]["mean"] == pytest.approx(means[3] - means[1])


@pytest.mark.parametrize("out", [None, "named"])
def test_an_interrupted_sweep_resumes_and_no_other_takes_its_folder(tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    options, seen = {"runs": 20, "vary": POLICIES, "batch_runs": 5, "workers": 1}, []

    def interrupt(done, total):
        if done > 22:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rfduel.sweep("hopping", **options, out=out, progress=interrupt)
    resumed = rfduel.sweep("hopping", **options, out=out, progress=lambda done, total: seen.append(done))
    assert seen[0] == 20
    with pytest.raises(rfduel.InputError, match="another sweep"):
        rfduel.sweep("hopping", {"seed": 2}, **options, out=resumed.folder)
    fresh, opened = rfduel.sweep("hopping", **options, save=False), rfduel.open_sweep(resumed.folder)
    assert to_json(opened.summary) == to_json(fresh.summary)
    assert opened.table("curves").equals(fresh.table("curves"))


def test_a_changed_plugin_is_another_sweep_and_its_name_no_formula(tmp_path, monkeypatch):
    for table in ("_classes", "_plugins"):
        monkeypatch.setattr(f"rfduel.policies.registry.{table}", {})
    plugin = tmp_path / "own.py"
    source = (
        "import rfduel\nclass Own(rfduel.SensorPolicy):\n name = '=1+1'\n def choose(self, slot): return "
    )
    options = {"runs": 2, "vary": {"sensor.policy": ["=1+1"]}, "out": tmp_path / "sweep"}
    plugin.write_text(source + "0")
    rfduel.register(plugin)
    rfduel.sweep("hopping", **options).write_csv()
    rows = csv.DictReader((tmp_path / "sweep/runs.csv").read_text().splitlines())
    assert {row["sensor.policy"] for row in rows} == {"'=1+1"}
    plugin.write_text(source + "1")
    rfduel.register(plugin)
    with pytest.raises(rfduel.InputError, match="another sweep"):
        rfduel.sweep("hopping", **options)


def test_two_classes_of_one_name_are_refused_and_options_keep_their_case(monkeypatch):
    for table in ("_classes", "_plugins"):
        monkeypatch.setattr(f"rfduel.policies.registry.{table}", {})

    def camping_on(channel):
        class Camper(rfduel.SensorPolicy):
            def choose(self, slot):
                return channel

        return Camper

    with pytest.raises(rfduel.InputError, match="two different policy classes"):
        rfduel.sweep("hopping", runs=2, vary={"sensor.policy": map(camping_on, (0, 1))}, save=False)
    assert parse_vary(["options.K=1,2", "options.k=3"]) == {"options.K": [1, 2], "options.k": [3]}
    with pytest.raises(rfduel.InputError, match="varied twice"):
        parse_vary(["slots=1,2", "SLOTS=3"])


def test_an_edited_csv_file_is_kept(tmp_path):
    study = rfduel.sweep("hopping", {"slots": 5}, runs=2, out=tmp_path)
    (tmp_path / "runs.csv").write_text("my notes")
    study.write_csv()
    assert (tmp_path / "runs.csv").read_text() == "my notes"
    assert (tmp_path / "curves.csv").read_text().startswith('"case"')


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_command_reports_infinite_errors_in_strict_json(tmp_path, capsys):
    assignments = ["slots=1500", "jammer.pattern=[[1,1,1,1]]"]
    sweep_command("hopping", "8", assignments=assignments, out=tmp_path, as_json=True)
    (case,) = strict_json(capsys.readouterr().out)
    assert case["metrics"]["estimation_error"]["mean"] is None
    assert case["metrics"]["diverged"]["mean"] == 1
    assert "Learning curves" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "whole number"),
        ({"runs": 10**400}, "whole number"),
        ({"runs": 10**7, "vary": POLICIES}, "limit"),
        ({"vary": {"seed": [1, 2]}}, "seed cannot be varied"),
        ({"vary": {"sensor.policy": "pol"}}, "list of values"),
        ({"vary": {"sensor.policy": ["pol", "poll"]}}, "did you mean 'pol'"),
        ({"backend": "soapy"}, "link or iq"),
        ({"scheduler": "http://127.0.0.1:8787"}, "not a scheduler's address"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(rfduel.InputError, match=message):
        rfduel.sweep("hopping", **{"runs": 2} | options, out=tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


@pytest.mark.parametrize("values", ["0,01", "1,5, 2,5", "0,9,0,95", "[0,5, 1],[2, 3]"])
def test_a_decimal_comma_among_varied_values_is_refused(values):
    with pytest.raises(rfduel.InputError, match=r"plant\.a=.*decimal"):
        parse_vary([f"plant.a={values}"])


@pytest.mark.parametrize("changed", ["helpers/deep.py", "helpers/__init__.py", "late.py", "weights.txt"])
def test_a_change_behind_a_plugin_makes_it_another_sweep(tmp_path, changed):
    plugin = """
import rfduel
from helpers.near import CHANNEL

class Mine(rfduel.SensorPolicy):
    def choose(self, slot):
        import late
        return CHANNEL
"""
    files = {
        "mine.py": plugin,
        "helpers/near.py": "from .deep import CHANNEL",
        "helpers/deep.py": "CHANNEL = 1",
    }
    (tmp_path / "helpers").mkdir()
    for name, text in (
        dict.fromkeys([changed, "late.py", "weights.txt", "unrelated.py"], "") | files
    ).items():
        (tmp_path / name).write_text(text)
    words = ["sweep", "hopping", "--plugin", "mine.py", "--runs", 2, "--no-report", "--out", "study"]
    words += ["--set", "sensor.policy=mine", "--set", "options.weights=weights.txt", "--workers", 1]
    for edited, status in (("unrelated.py", 0), ("unrelated.py", 0), (changed, 2)):
        with (tmp_path / edited).open("a") as file:
            file.write("\n# edited")
        done = command(*words, cwd=tmp_path)
        assert done.returncode == status, done.stderr
    assert "holds another sweep" in done.stderr


def test_another_recording_makes_it_another_sweep(tmp_path):
    noise = np.random.default_rng(0).integers(120, 136, (2, 200_000), np.uint8)
    jammer = {"kind": "recording", "recording": str(tmp_path / "lab.cu8"), "recording_rate": 2e6}
    noise[0].tofile(jammer["recording"])
    rfduel.sweep("hopping", {"jammer": jammer}, runs=2, out=tmp_path / "study")
    noise[1].tofile(jammer["recording"])
    with pytest.raises(rfduel.InputError, match="holds another sweep"):
        rfduel.sweep("hopping", {"jammer": jammer}, runs=2, out=tmp_path / "study")


def test_a_script_with_a_class_finds_its_own_sweep_again(tmp_path):
    script = """
import sys, rfduel

class Mine(rfduel.SensorPolicy):
    channel = int(sys.argv[1])

    def choose(self, slot):
        return self.channel

rfduel.sweep("hopping", {"sensor.policy": Mine}, runs=2, out="study")
"""
    (tmp_path / "main.py").write_text(script)
    runs = [
        subprocess.run([sys.executable, "main.py", at], cwd=tmp_path, capture_output=True) for at in "112"
    ]
    assert [run.returncode for run in runs] == [0, 0, 1]
    assert b"holds another sweep" in runs[2].stderr
