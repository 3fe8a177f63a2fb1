"""Paths as users type them."""

import os
from pathlib import Path


def typed_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded as a shell does it: where there is no such user, it is part of the name.

    >>> typed_path("~results").name
    '~results'
    """
    return Path(os.path.expanduser(text))  # noqa: PTH111  (pathlib's raises RuntimeError there)
