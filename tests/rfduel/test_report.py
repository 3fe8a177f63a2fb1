import json
import re

import numpy as np
import pytest

import rfduel
from rfduel.core.settings import to_toml
from rfduel.report.curves import read_curves

MANY_CHANNELS = {"channels.mean": list(range(20)), "jammer.pattern": np.eye(20, dtype=int)}


@pytest.mark.parametrize(
    ("game", "overrides", "plots"),
    [
        ("hopping", {"slots": 1}, 4),
        ("hopping", MANY_CHANNELS, 4),
        ("secrecy", {}, 4),
        ("secrecy", {"eavesdroppers.positions": [], "slots": 1}, 3),
    ],
)
def test_a_report_is_one_page_that_needs_nothing_else(tmp_path, game, overrides, plots):
    page = rfduel.write_report(rfduel.run(game, overrides, inline=True, out=tmp_path)).read_text()
    sources = re.findall(r'(?:src|href)="(.{0,14})', page)
    assert len(sources) >= plots
    assert set(sources) == {"data:image/png"}


def test_text_stays_text(tmp_path):
    run = rfduel.run("hopping", slots=5, inline=True, out=tmp_path)
    (tmp_path / "summary.json").write_text(
        json.dumps(run.summary | {"status": "failed", "error": "<script>"})
    )
    with (tmp_path / "scenario.toml").open("a") as file:
        file.write("# </pre><script>")
    page = rfduel.write_report(tmp_path).read_text()
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 2


def test_curves_are_exact_across_the_pieces_of_a_table(tmp_path, monkeypatch):
    monkeypatch.setattr("rfduel.tables._BATCH_ROWS", 64)
    run = rfduel.run("hopping", inline=True, out=tmp_path)
    curves = read_curves(run, "slots", ["reward"], points=50)
    np.testing.assert_allclose(curves.mean("reward"), run["reward"].reshape(50, 10).mean(axis=1))
    assert curves.slot.tolist() == list(range(10, 501, 10))


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(rfduel.InputError, match="not a run folder"):
        rfduel.write_report(tmp_path)
    with pytest.raises(rfduel.InputError, match="not a sweep's folder"):
        rfduel.open_sweep("~no-such-user")


def test_a_scenario_that_was_edited_after_the_run_is_named(tmp_path):
    rfduel.run("hopping", slots=5, inline=True, out=tmp_path)
    (tmp_path / "scenario.toml").write_text(to_toml(rfduel.load_scenario("hopping", MANY_CHANNELS)))
    with pytest.raises(rfduel.InputError, match=r"was scenario\.toml edited"):
        rfduel.write_report(tmp_path)
