import hashlib
import json
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
import sigmf

from rfduel.core.errors import InputError
from rfduel.radio.recording import open_recording

PARTS = np.random.default_rng(1).integers(-128, 128, 2000) / 128
SAMPLES = PARTS.astype(np.float32).view(np.complex64)
DATATYPES = ["ci8", "cu8"] + [
    f"c{part}_{order}" for part in ("f32", "f64", "i16", "i32", "u16", "u32") for order in ("le", "be")
]


def stored(datatype):
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    scaled = PARTS if kind == "f" else (PARTS + (kind == "u")) * 2 ** (bits - 1)
    return scaled.astype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}").tobytes()


def write_pair(folder, data=None, captures=({"core:sample_start": 0},), annotations=(), **header):
    header = {"datatype": "cf32_le", "version": "1.2.0", "sample_rate": 2e6, **header}
    fields = {f"core:{key}": value for key, value in header.items() if value is not None}
    meta = folder / "take 1.5.sigmf-meta"
    meta.write_text(json.dumps({"global": fields, "captures": captures, "annotations": annotations}))
    meta.with_suffix(".sigmf-data").write_bytes(SAMPLES.tobytes() if data is None else data)
    return meta


def assert_holds_the_samples(recording):
    np.testing.assert_array_equal(np.concatenate(list(recording.chunks())), SAMPLES)
    for start, count in ((0, 10), (290, 500), (990, 50), (5000, 3), (7, 0)):
        np.testing.assert_array_equal(recording.read(start, count), SAMPLES[start : start + count])


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_complex_data_type(tmp_path, datatype):
    assert_holds_the_samples(open_recording(write_pair(tmp_path, stored(datatype), datatype=datatype)))


@pytest.mark.parametrize("datatype", ["cu8", "ci16_le"])
def test_integers_are_scaled_as_the_sigmf_library_scales_them(tmp_path, datatype):
    meta = write_pair(tmp_path, stored(datatype), datatype=datatype)
    np.testing.assert_array_equal(open_recording(meta).read(0, 1000), sigmf.fromfile(meta).read_samples())


@pytest.mark.parametrize(
    ("extension", "datatype"), [("cu8", "cu8"), ("CS8", "ci8"), ("cs16", "ci16_le"), ("cf32", "cf32_le")]
)
def test_raw_files(tmp_path, extension, datatype):
    path = tmp_path / f"take.{extension}"
    path.write_bytes(stored(datatype))
    assert_holds_the_samples(open_recording(path, 1e6))
    with pytest.raises(InputError, match="--rate"):
        open_recording(path)
    path = path.rename(tmp_path / "take.bin")
    assert_holds_the_samples(open_recording(path, 1e6, extension))
    with pytest.raises(InputError, match="--format"):
        open_recording(path, 1e6)


def test_a_pair_opens_by_either_name_or_its_stem(tmp_path):
    meta = write_pair(tmp_path)
    for path in (meta.with_suffix(".sigmf-data"), meta.with_suffix("")):
        assert open_recording(path) == open_recording(meta)


def test_an_archive_from_the_sigmf_library_and_a_truncated_one(tmp_path):
    archive = tmp_path / "packed.sigmf"
    sigmf.fromfile(write_pair(tmp_path)).archive(str(archive))
    assert_holds_the_samples(open_recording(archive))
    open_recording(archive).verify()
    archive.write_bytes(archive.read_bytes()[:6000])
    with pytest.raises(InputError, match="truncated"):
        open_recording(archive)


@pytest.mark.parametrize(("kind", "extension"), [("gztar", "gz"), ("xztar", "xz"), ("zip", "zip")])
def test_compressed_archives_with_and_without_data(tmp_path, kind, extension):
    (tmp_path / "in").mkdir()
    meta, archive = write_pair(tmp_path / "in"), tmp_path / f"packed.sigmf.{extension}"
    shutil.move(shutil.make_archive(tmp_path / "packed", kind, tmp_path, "in"), archive)
    assert_holds_the_samples(open_recording(archive))
    meta.with_suffix(".sigmf-data").unlink()
    shutil.move(shutil.make_archive(tmp_path / "packed", kind, tmp_path, "in"), archive)
    with pytest.raises(InputError, match="no data file"):
        open_recording(archive)


@pytest.mark.parametrize(("field", "value"), [("flag_bits", 1), ("compress_type", 9)])
def test_a_zip_with_a_password_or_deflate64_is_refused(tmp_path, field, value):
    with zipfile.ZipFile(tmp_path / "packed.sigmf.zip", "w") as archive:
        archive.write(write_pair(tmp_path), "take.sigmf-meta")
        setattr(archive.filelist[0], field, value)
    with pytest.raises(InputError, match="Unpack it first"):
        open_recording(tmp_path / "packed.sigmf.zip")


def test_metadata_that_is_nested_without_end_is_refused(tmp_path):
    (meta := write_pair(tmp_path)).write_text('{"other": ' + "[" * 100_000)
    with pytest.raises(InputError, match="not SigMF metadata"):
        open_recording(meta)


def test_captures_with_headers_in_a_named_dataset(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:header_bytes": 5, "core:frequency": 915e6},
        {"core:sample_start": 300, "core:header_bytes": 3, "vendor:gain": [1]},
        {"core:sample_start": 700, "core:frequency": 868e6},
    ]
    (tmp_path / "a.dat").write_bytes(
        b"head!" + SAMPLES[:300].tobytes() + b"two" + SAMPLES[300:].tobytes() + b"."
    )
    recording = open_recording(write_pair(tmp_path, b"", captures, dataset="a.dat", trailing_bytes=1))
    assert_holds_the_samples(recording)
    assert [segment.center_hz for segment in recording.segments] == [915e6, 915e6, 868e6]


def test_captures_that_count_from_an_offset_or_give_only_lengths(tmp_path):
    for captures, offset in (
        ([{"core:sample_start": 5000}, {"core:sample_start": 5400}], 5000),
        ([{"core:length": 400}, {"core:length": 600}], 0),
    ):
        recording = open_recording(write_pair(tmp_path, captures=captures, offset=offset))
        assert [segment.samples for segment in recording.segments] == [400, 600]


def test_the_first_of_several_streams_is_read(tmp_path):
    data = np.column_stack((SAMPLES, -SAMPLES)).tobytes()
    assert_holds_the_samples(open_recording(write_pair(tmp_path, data, num_channels=2)))


def test_metadata_saved_on_windows_with_an_unknown_extension(tmp_path):
    extensions = [{"name": "vendor", "version": "9", "optional": False}]
    meta = write_pair(tmp_path, captures=[], extensions=extensions, num_channels=1.0)
    meta.write_bytes(b"\xef\xbb\xbf" + meta.read_bytes().replace(b", ", b",\r\n"))
    assert_holds_the_samples(open_recording(meta))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"data": SAMPLES.tobytes()[:-3]}, "truncated"),
        ({"data": b""}, "no samples"),
        ({"annotations": [{"core:sample_start": 900, "core:sample_count": 200}]}, "truncated"),
        ({"captures": [{"core:sample_start": 0}, {"core:sample_start": 2000}]}, "truncated"),
        ({"captures": [{"core:sample_start": 9}, {"core:sample_start": 0}]}, "not in order"),
        ({"sha512": hashlib.sha512(b"other").hexdigest()}, "truncated or was changed"),
        ({"sample_rate": None}, "sample rate"),
        ({"sample_rate": 2.4}, "2e6"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"num_channels": 0}, "core:num_channels"),
        ({"datatype": "ri16_le"}, "real-valued"),
        ({"datatype": "complex"}, "data type"),
        ({"datatype": None}, "core:datatype"),
        ({"dataset": "../elsewhere"}, "no data file: elsewhere"),
    ],
)
def test_faults_are_named(tmp_path, fault, message):
    with pytest.raises(InputError, match=message):
        open_recording(write_pair(tmp_path, **fault)).verify()


def test_missing_and_damaged_files_are_named(tmp_path):
    meta = write_pair(tmp_path)
    meta.write_text(meta.read_text()[:50])
    for path, message in (
        (meta, "not SigMF"),
        (tmp_path, "not a file"),
        (tmp_path / "x.cu8", "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            open_recording(path)


def test_a_10_gb_file_is_read_in_little_memory(tmp_path):
    path = tmp_path / "sparse.cs16"
    with path.open("wb") as file:
        file.truncate(10 << 30)
    tracemalloc.start()
    recording = open_recording(path, 2e6)
    last, first = recording.read(recording.samples - 5, 10), next(recording.chunks())
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (recording.samples, len(last), first.any()) == (10 << 28, 5, False)
    assert peak_bytes < 10e6
