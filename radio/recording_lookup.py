"""From the name that a user gives to a recording's data file and its metadata."""

import re
from pathlib import Path, PurePosixPath

from rfduel.core.errors import InputError
from rfduel.radio.recording_files import StoredFile, archived_files, plain_file
from rfduel.radio.recording_metadata import Global, Metadata, parse_metadata

RAW_FORMATS = {
    "cu8": "cu8",
    "cs8": "ci8",
    "sc8": "ci8",
    "cs16": "ci16_le",
    "sc16": "ci16_le",
    "cf32": "cf32_le",
    "fc32": "cf32_le",
    "cfile": "cf32_le",
}
"""The SigMF data type of each raw file extension."""

_META, _DATA = ".sigmf-meta", ".sigmf-data"
_ARCHIVE = re.compile(r"\.sigmf(\.(tar|gz|xz|bz2|zip))*$", re.IGNORECASE)
_MAX_METADATA_BYTES = 1 << 30


def find_recording(path: Path, raw_format: str | None) -> tuple[StoredFile, Metadata]:
    """A raw file gets metadata that gives only its data type."""
    if raw_format:
        return _find_raw(path, raw_format)
    suffix = path.suffix.lower()
    if plain_file(path) and _ARCHIVE.search(path.name):
        return _find_in_archive(path)
    if suffix == _META:
        return _find_pair(_existing(path))
    if plain_file(path) and suffix[1:] in RAW_FORMATS:
        return _find_raw(path, suffix[1:])
    stem = path.with_suffix("") if suffix == _DATA else path
    if meta := plain_file(Path(f"{stem}{_META}")):
        return _find_pair(meta)
    _existing(path)
    cause = f"has no {stem.name}{_META} beside it" if suffix == _DATA else "has an unknown extension"
    raise InputError(f"{path} {cause}. To read it as raw samples, give --format: cu8, cs8, cs16 or cf32.")


def _find_raw(path: Path, raw_format: str) -> tuple[StoredFile, Metadata]:
    if raw_format.lower() not in RAW_FORMATS:
        raise InputError(f"The raw format must be one of {', '.join(RAW_FORMATS)}, not {raw_format!r}.")
    return _existing(path), Metadata(Global(RAW_FORMATS[raw_format.lower()]))


def _find_pair(meta: StoredFile) -> tuple[StoredFile, Metadata]:
    path, metadata = meta.path, _read_metadata(meta)
    data_name = _data_name(path.name, metadata)
    if data := plain_file(path.parent / data_name):
        return data, metadata
    raise InputError(f"{path} has no data file: {data_name} is missing from its folder.")


def _find_in_archive(path: Path) -> tuple[StoredFile, Metadata]:
    files = {PurePosixPath(name): file for name, file in archived_files(path).items()}
    # macOS adds a hidden "._" twin of each file that it archives.
    metas = [name for name in files if name.suffix == _META and not name.name.startswith("._")]
    if len(metas) != 1:
        advice = "Unpack it with tar, and name one." if metas else "It may be truncated."
        raise InputError(f"{path} holds {len(metas)} {_META} files. {advice}")
    metadata = _read_metadata(files[metas[0]])
    data_name = _data_name(metas[0].name, metadata)
    if data := files.get(metas[0].parent / data_name):
        return data, metadata
    raise InputError(f"{path} has no data file: {data_name} is missing from the archive.")


def _existing(path: Path) -> StoredFile:
    if file := plain_file(path):
        return file
    raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")


def _read_metadata(meta: StoredFile) -> Metadata:
    if meta.size > _MAX_METADATA_BYTES:
        raise InputError(f"{meta.path} holds more than {_MAX_METADATA_BYTES >> 30} GiB of metadata.")
    with meta.open() as file:
        return parse_metadata(file.read(), str(meta.path))


def _data_name(meta_name: str, metadata: Metadata) -> str:
    """The data file's name. SigMF keeps it in the metadata's folder, so any path before it is dropped."""
    return re.split(r"[/\\]", metadata.header.dataset or meta_name[: -len(_META)] + _DATA)[-1]
