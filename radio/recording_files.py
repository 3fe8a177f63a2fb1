"""Files on disk and files inside an archive, behind one interface."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from rfduel.core.errors import InputError


@dataclass(frozen=True)
class StoredFile:
    """The file at `path`, or `member` of the archive there."""

    path: Path
    size: int
    member: tarfile.TarInfo | zipfile.ZipInfo | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _reading(self.path):
            if isinstance(self.member, tarfile.TarInfo):
                with tarfile.open(self.path) as tar:
                    yield cast(IO[bytes], tar.extractfile(self.member))
            elif isinstance(self.member, zipfile.ZipInfo):
                with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as file:
                    yield file
            else:
                with self.path.open("rb") as file:
                    yield file


def plain_file(path: Path) -> StoredFile | None:
    """The file at `path`, if there is one."""
    with _reading(path):
        return StoredFile(path, path.stat().st_size) if path.is_file() else None


def archived_files(path: Path) -> dict[str, StoredFile]:
    """The files of a tar or zip archive, by name. Nothing is unpacked."""
    with _reading(path):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return {
                    entry.filename: StoredFile(path, entry.file_size, entry) for entry in archive.filelist
                }
        with tarfile.open(path) as tar:
            return {entry.name: StoredFile(path, entry.size, entry) for entry in tar if entry.isfile()}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError):
        raise InputError(f"{path} is truncated or damaged, or is not a SigMF archive.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except RuntimeError as error:  # zipfile's word for a password, or for the Deflate64 of Windows
        raise InputError(f"Cannot read {path}: {error}. Unpack it first.") from None
