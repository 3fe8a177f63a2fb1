import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from rfduel import sensing
from rfduel.cli.sense import sense
from rfduel.core.errors import InputError
from rfduel.radio.recording_writer import SigmfWriter

COUNT = 100_000


@pytest.fixture
def recording(tmp_path, monkeypatch):
    """Noise at 915 MHz, with a tone in channel 2 of 4 for the first quarter."""
    samples = np.random.default_rng(1).standard_normal(2 * COUNT, np.float32).view(np.complex64)
    samples[: COUNT // 4] += 3 * np.exp(2j * np.pi * 0.1 * np.arange(COUNT // 4))
    with SigmfWriter(tmp_path / "lab $1 $é", 2e6, 915e6) as writer:
        writer.write(samples)
    monkeypatch.chdir(tmp_path)
    return writer.meta_path


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "rfduel", "sense", *arguments], capture_output=True, text=True
    )


def test_json_is_what_python_gives_and_writes_no_file(recording):
    printed = json.loads(command(recording, "--channels", "4", "--json").stdout)
    assert printed == sensing.sense(recording, 4).summary()
    assert [channel["center_hz"] for channel in printed["channels"]] == [
        914.25e6,
        914.75e6,
        915.25e6,
        915.75e6,
    ]
    assert [channel["occupancy"] for channel in printed["channels"]] == pytest.approx(
        [0, 0, 0.25, 0], abs=0.01
    )
    assert len(list(recording.parent.iterdir())) == 2


def test_bad_input_exits_with_2_and_one_line(recording):
    result = command(recording.with_suffix(".sigmf-data"), "--channels", "4", "--format", "cf32", "--json")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "--rate" in result.stderr


def test_the_table_and_a_plot_that_replaces_nothing(recording, capsys):
    taken = recording.with_name("lab $1 $é-occupancy.png")
    taken.write_text("mine")
    sense(recording, 4)
    assert "915.250000" in capsys.readouterr().out.splitlines()[4]
    assert recording.with_name("lab $1 $é-occupancy-2.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="exists"):
        sense(recording, 4, plot=taken)
    assert taken.read_text() == "mine"


def test_nothing_is_written_in_a_read_only_folder(recording, capsys):
    recording.parent.chmod(0o555)
    sense(recording, 4)
    recording.parent.chmod(0o755)
    assert "--plot" in capsys.readouterr().err
    assert len(list(recording.parent.iterdir())) == 2


def test_captures_at_different_tunings_are_not_mixed(recording, capsys):
    metadata = json.loads(recording.read_text())
    metadata["captures"].append({"core:sample_start": COUNT // 2, "core:frequency": 868e6})
    recording.write_text(json.dumps(metadata))
    assert sensing.sense(recording, 4).occupancy == pytest.approx([0, 0, 0.5, 0], abs=0.01)
    assert sensing.sense(recording, 4, center_hz=868e6).occupancy == pytest.approx([0] * 4, abs=0.01)
    sense(recording, 4, no_plot=True)
    assert "868000000" in capsys.readouterr().err
    with pytest.raises(InputError, match="915000000, 868000000"):
        sensing.sense(recording, 4, center_hz=868)


def test_a_tuning_in_mhz_is_refused(tmp_path):
    (tmp_path / "zeros.cs8").write_bytes(bytes(1 << 16))
    with pytest.raises(InputError, match=r"written 433\.92e6"):
        sensing.sense(tmp_path / "zeros.cs8", 4, 2e6, center_hz=868.3)


def test_memory_does_not_grow_with_the_recording(tmp_path):
    peaks = []
    for samples in (1 << 19, 1 << 19, 1 << 23):  # the first run imports and compiles
        with (tmp_path / "zeros.cs8").open("wb") as file:
            file.truncate(2 * samples)
        tracemalloc.start()
        summary = sensing.sense(tmp_path / "zeros.cs8", 4, 2e6).summary()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    assert summary["channels"][0] == {
        "center_hz": -750e3,
        "occupancy": 0,
        "floor_db": None,
        "threshold_db": None,
    }
