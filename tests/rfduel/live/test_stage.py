import base64

import numpy as np
import pytest

import rfduel
from rfduel.live.waterfall import WATERFALL_SLOTS
from rfduel.report.changes import change_sections
from tests.rfduel.live.support import Client, changes_of, live_run


@pytest.fixture
def played_back():
    with rfduel.LiveView() as view:
        yield lambda folder: Client(view.play_back(folder))


@pytest.mark.parametrize("game", ["hopping", "secrecy"])
def test_playback_shows_what_the_live_page_showed(tmp_path, played_back, game):
    with live_run(tmp_path, game) as client:
        before = client.play(30)
        client.send("jamming", False)
        after = client.play(30)
    playback = played_back(tmp_path)
    for live in (before, after):
        frame = playback.frame(live["row"])
        assert (frame["scene"], frame["changes"]) == (live["scene"], live["changes"])
        assert frame["controls"]["jamming"] == live["controls"]["jamming"]
    assert after["changes"] == changes_of(client.result.result(), "jamming")
    assert playback.request("control", '{"control": "stop"}', Origin=playback.origin)[0] == 400


def test_playback_reads_across_row_groups(tmp_path, played_back, monkeypatch):
    monkeypatch.setattr("rfduel.journal._CHUNK_BYTES", 10_000)
    run = rfduel.run("hopping", inline=True, out=tmp_path)
    history = played_back(tmp_path).frame(333)["scene"]["history"]
    assert history["state"] == run["state_0"][333 - len(history["slot"]) : 333].tolist()


def test_the_waterfall_is_loud_where_the_jammer_was(tmp_path, played_back):
    with live_run(tmp_path, backend="iq", pace=None, slots=3000) as client:
        client.result.result(120)
    waterfall = played_back(tmp_path).frame()["scene"]["waterfall"]
    spectra = waterfall["spectra"]
    assert spectra["slot"] == waterfall["slot"]
    levels = np.frombuffer(base64.b64decode(spectra["levels"]), np.uint8).reshape(len(spectra["slot"]), -1)
    bins = np.rint((np.array(spectra["channels_hz"]) - spectra["lowest_hz"]) / spectra["bin_hz"]).astype(int)
    over_noise_db = (levels[:, bins] - np.median(levels)) * spectra["step_db"]
    busy = np.zeros(over_noise_db.shape, dtype=bool)
    for row, channel in waterfall["jammed"]:
        busy[row, channel] = True
    assert over_noise_db[busy].min() > 20
    busy[np.arange(len(busy)), waterfall["channel"]] = True
    assert over_noise_db[~busy].max() < 10
    lines = (tmp_path / "waterfall.journal").stat().st_size // levels.shape[1]
    assert WATERFALL_SLOTS <= lines < 3000  # a run at full speed spares only some slots


def test_the_equilibrium_follows_a_change_of_cost(tmp_path, played_back):
    overrides = {"cost_changes": [{"slot": 11, "power_cost": 2.0}]}
    rfduel.run("secrecy", overrides, inline=True, slots=20, out=tmp_path)
    playback = played_back(tmp_path)
    before, after = (playback.frame(row)["scene"]["equilibrium"] for row in (10, 11))
    assert (before["power"], before["jam_probability"]) == (2, [1, 0, 1])
    assert after["power"] < 2


@pytest.mark.parametrize("count", [0, 20])
def test_any_number_of_eavesdroppers_plays_back(tmp_path, played_back, count):
    rfduel.run("secrecy", {"random_layout.eavesdroppers": count}, inline=True, slots=5, out=tmp_path)
    scene = played_back(tmp_path).frame()["scene"]
    assert len(scene["modes"]) == len(scene["jam_probability"]) == len(scene["positions_m"]) - 2 == count
    assert (scene["equilibrium"] is None) == (count == 20)


@pytest.mark.parametrize("damage", ["missing", "cut", "swapped"])
def test_a_damaged_folder_is_refused_before_the_page_opens(tmp_path, played_back, damage):
    rfduel.run("hopping", inline=True, slots=5, out=tmp_path)
    table = tmp_path / "slots.parquet"
    contents = {"cut": table.read_bytes()[:-9], "swapped": (tmp_path / "probabilities.parquet").read_bytes()}
    table.unlink()
    if damage in contents:
        table.write_bytes(contents[damage])
    with pytest.raises(rfduel.InputError, match="the tables of"):
        played_back(tmp_path)


def test_the_report_lists_the_changes(tmp_path):
    with live_run(tmp_path) as client:
        client.send("pattern", [[True, False, False, True], [False] * 4])
        client.play(1)
    [section] = change_sections(client.result.result())
    assert [(row["control"], row["value"]) for row in section.rows] == [("pattern", "1001 0000")]
