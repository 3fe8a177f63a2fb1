import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import sigmf

from rfduel.core.errors import InputError, RunError
from rfduel.radio import recording_writer
from rfduel.radio.recording import open_recording
from rfduel.radio.recording_writer import SigmfWriter

SAMPLES = np.random.default_rng(1).standard_normal(200, np.float32).view(np.complex64)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(recording_writer, "_FLUSH_S", 0)


def validated(stem):
    recording = sigmf.fromfile(f"{stem}.sigmf-meta")
    recording.validate()
    return recording


def test_the_sigmf_library_validates_and_reads_it(tmp_path):
    with SigmfWriter(tmp_path / "iq", 2e6, 915e6, "two\nlines", {"rfduel:seed": 3}) as writer:
        writer.annotate(150, 20, "late", 914e6, 915e6, {"rfduel:slot": np.int64(2)})
        writer.write(SAMPLES)
        writer.write(SAMPLES.astype(np.complex128))
        writer.annotate(10, 20, 'an "early"\none')
    recording = validated(tmp_path / "iq")
    np.testing.assert_array_equal(recording.read_samples(), np.tile(SAMPLES, 2))
    assert [note["core:label"] for note in recording.get_annotations()] == ['an "early"\none', "late"]
    assert recording.get_annotations()[1]["rfduel:slot"] == 2
    assert recording.get_global_field("rfduel:seed") == 3
    assert open_recording(tmp_path / "iq").center_hz == 915e6
    assert len(list(tmp_path.iterdir())) == 2


def test_it_is_valid_and_whole_before_it_is_closed(tmp_path, eager):
    starts = [*range(0, 1000, 10), 5, *range(1000, 2000, 10)]
    with SigmfWriter(tmp_path / "iq", 2e6, extra={"rfduel:seed": 3}) as writer:
        writer.write(np.tile(SAMPLES, 20))
        writer.annotate(1999, 2, "of samples that have yet to come")
        for start in starts:
            writer.annotate(start, 10, "x" * (5000 if start == 50 else 900))
        notes = validated(tmp_path / "iq").get_annotations()
        assert [note["core:sample_start"] for note in notes] == sorted(starts)


def test_memory_does_not_grow_with_annotations(tmp_path, eager):
    tracemalloc.start()
    with SigmfWriter(tmp_path / "iq", 2e6) as writer:
        for start in range(1000):
            writer.write(SAMPLES)
            writer.annotate(start, 1, "x" * 1000)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 300e3


def test_it_opens_after_sigkill(tmp_path):
    script = """
import sys, time
import numpy as np
from rfduel.radio.recording_writer import SigmfWriter

writer, started = SigmfWriter(sys.argv[1], 2e6, extra={"rfduel:seed": 3}), time.monotonic()
for slot in range(100_000):
    writer.write(np.ones(100, np.complex64))
    writer.annotate(100 * slot, 100, "burst")
    if time.monotonic() - started > 0.6:
        print(slot, flush=True)
    time.sleep(0.005)
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "iq"], stdout=subprocess.PIPE) as child:
        slots = int(child.stdout.readline())
        child.kill()
    assert len(validated(tmp_path / "iq").get_annotations()) >= max(1, slots - 0.25 / 0.005)
    assert open_recording(tmp_path / "iq").samples > 100 * slots


def test_it_replaces_nothing_and_names_a_failure(tmp_path):
    (tmp_path / "iq.sigmf-meta").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        SigmfWriter(tmp_path / "iq", 2e6)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with pytest.raises(RunError, match="Cannot write"):
        SigmfWriter(tmp_path / "absent" / "iq", 2e6)
