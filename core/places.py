"""Where rfduel keeps what is not a result."""

import os
import tempfile
from pathlib import Path

_MAX_SOCKET_FOLDER_BYTES = 60  # a Unix socket's whole path must fit in 104


def socket_folder(prefix: str) -> Path:
    """A new folder that only this user can enter, with a path short enough for sockets in it."""
    too_deep = len(os.fsencode(tempfile.gettempdir())) > _MAX_SOCKET_FOLDER_BYTES
    return Path(tempfile.mkdtemp(prefix=prefix, dir="/tmp" if too_deep else None))


def cache_folder() -> Path:
    """For what is built on this computer and can be built again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rfduel")
