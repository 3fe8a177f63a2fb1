"""Output folders and files that never overwrite earlier work."""

import itertools
import time
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path


def claim_folder(out: str | PathLike[str] | None, stem: str, first_file: str) -> Path:
    """A new or empty folder, claimed by creating `first_file` in it. By default runs/<stem>-<time>."""
    try:
        if out is None:
            return _claim(_new_folder(Path("runs", f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}")), first_file)
        folder = typed_path(out)
        if any("\ud800" <= letter <= "\udfff" for letter in str(folder.absolute())):
            raise InputError(f"{str(folder)!r} is not valid UTF-8; choose another --out")
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError
        return _claim(folder, first_file)
    except FileExistsError:
        raise InputError(
            f"{out or 'runs'} already exists, and is never overwritten; choose another --out"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {out or 'runs'}: {error.strerror}; choose another --out") from None


def _new_folder(base: Path) -> Path:
    base.parent.mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = base if attempt == 1 else base.with_name(f"{base.name}-{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def _claim(folder: Path, first_file: str) -> Path:
    (folder / first_file).touch(exist_ok=False)
    return folder.absolute()


def to_json(value: Any) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=lambda item: item.tolist())).decode()


def write_json(path: Path, value: Any) -> None:
    """Replace the file in one step, so that a reader never sees half of it."""
    partial = path.with_suffix(".partial")
    try:
        partial.write_text(to_json(value) + "\n", encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
