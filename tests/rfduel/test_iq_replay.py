import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sigmf

import rfduel
from rfduel.iq_replay import replay
from rfduel.radio.receiver_log import read_log
from rfduel.report.waterfall import waterfall_sections


def record(name, folder, slots=40, overrides=None):
    return rfduel.run(name, overrides, backend="iq", inline=True, slots=slots, record_iq=True, out=folder)


@pytest.fixture(scope="module")
def hopping(tmp_path_factory):
    return record("hopping", tmp_path_factory.mktemp("hopping"))


def test_recordings_are_valid_sigmf_with_every_decision_and_burst_annotated(hopping):
    labels = {}
    for role in ("sensor", "estimator"):
        recording = sigmf.fromfile(hopping.folder / "iq" / f"{role}.sigmf-meta")
        recording.validate()
        labels[role] = [annotation["core:label"].split()[-1] for annotation in recording.get_annotations()]
    assert labels["sensor"] == ["learned", *np.where(hopping["busy"], "busy", "idle")]
    assert [label == "decoded" for label in labels["estimator"] if label != "burst"] == hopping[
        "delivered"
    ].tolist()

    bursts = [each for each in recording.get_annotations() if each["core:label"] == "burst"]
    assert len(bursts) == hopping["delivered"].sum()
    centres_hz = 915e6 + np.array([-4, -2, 1, 3])[hopping["channel"][hopping["delivered"]]] * 2e6 / 11
    for burst, centre_hz in zip(bursts, centres_hz, strict=True):
        assert burst["core:freq_lower_edge"] < centre_hz < burst["core:freq_upper_edge"]


def test_recording_changes_no_result_and_replays_identically(hopping, tmp_path):
    assert rfduel.run("hopping", backend="iq", inline=True, slots=40, out=tmp_path / "a").slots.equals(
        hopping.slots
    )
    assert replay(hopping.folder) == {"estimator": (40, None), "sensor": (40, None)}
    assert replay(hopping.folder / "iq" / "sensor.sigmf-data") == {"sensor": (40, None)}
    secrecy = record("secrecy", tmp_path / "b", slots=20)
    assert replay(secrecy.folder) == dict.fromkeys(secrecy.scenario.roles[1:], (20, None))


def test_the_command_names_the_first_slot_that_differs(hopping, tmp_path):
    folder = shutil.copytree(hopping.folder, tmp_path / "copy")
    _, windows = read_log(folder / "iq" / "estimator.sigmf-meta")
    damaged = [window for window in windows if window.decision.outcome == "decoded"][10::10]
    samples = np.memmap(folder / "iq" / "estimator.sigmf-data", np.complex64, "r+")
    for window in damaged:
        samples[window.start + 1000 : window.start + 2000] = 0
    samples.flush()
    done = subprocess.run(
        [sys.executable, "-m", "rfduel", "replay", folder, "--json"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert f"slot {damaged[0].slot} is the first that differs, at the estimator" in done.stderr
    assert json.loads(done.stdout)["first_difference"]["slot"] == damaged[0].slot


def test_a_recording_stops_at_its_size_limit_and_the_run_goes_on(tmp_path):
    run = record("hopping", tmp_path, slots=100, overrides={"signal.record_megabytes": 1})
    assert run.summary["slots"] == 100
    assert 1e6 <= (tmp_path / "iq" / "estimator.sigmf-data").stat().st_size < 1.03e6
    assert replay(tmp_path)["estimator"] == (46, None)
    assert run.summary["roles"]["estimator"]["recorded_until_slot"] == 46


def test_what_cannot_be_replayed_is_refused(hopping, tmp_path):
    with pytest.raises(rfduel.InputError, match="holds no IQ recording"):
        replay(tmp_path)
    meta = shutil.copytree(hopping.folder / "iq", tmp_path / "iq") / "sensor.sigmf-meta"
    text = meta.read_text()
    for old, new, cause in (
        ('"rfduel:version":1', '"rfduel:version":2', "format version 2"),
        ("rfduel:receiver", "other:receiver", "not written by --record-iq"),
        ('"channel":3', '"channel":9', "channel 9"),
        ('"preamble":32', '"preamble":1', "preamble"),
    ):
        assert old in text
        meta.write_text(text.replace(old, new))
        with pytest.raises(rfduel.InputError, match=cause):
            replay(meta)


def test_the_waterfall_is_bright_where_the_jammer_was(hopping, tmp_path):
    (section,) = waterfall_sections(hopping)
    image = section.figure.axes[0].collections[0].get_array()
    rows = np.round(128 + 256 / 11 * np.array([-4, -2, 1, 3])).astype(int)
    expected = np.array(hopping.scenario.jammer.pattern)[np.arange(40) % 7]
    unused = np.arange(4) != hopping["channel"][:, None]
    assert np.array_equal((image[rows].T > -25)[unused], expected[unused])
    assert waterfall_sections(rfduel.run("hopping", slots=2, inline=True, out=tmp_path)) == []


def test_a_report_outlives_a_deleted_recording(tmp_path):
    run = record("hopping", tmp_path, slots=3)
    (tmp_path / "iq" / "estimator.sigmf-data").unlink()
    (section,) = waterfall_sections(run)
    assert section.figure is None
    assert "estimator.sigmf-data is missing" in section.text
