"""Tells the user's own modules from installed libraries."""

import site
import sysconfig
from pathlib import Path

_INSTALLED = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]


def is_own(module: str, place: str) -> bool:
    """Whether the module of this name, in this file or folder, may change from one call to the next."""
    installed = any(Path(place).is_relative_to(folder) for folder in _INSTALLED)
    return not installed and module.partition(".")[0] != "rfduel"
