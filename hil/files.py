"""Reading the TOML files that describe a bench."""

from pathlib import Path
from typing import TypeVar

from rfduel.core.errors import InputError
from rfduel.core.settings import SettingError, Settings, read_settings, read_toml

T = TypeVar("T", bound=Settings)


def load_file(path: Path, kind: type[T], version: int) -> T:
    """The version is checked first, since a later format may have keys that this one lacks."""
    tables = read_toml(path)
    try:
        for key, value in tables.items():
            if key.lower() == "format" and value != version:
                raise SettingError("format", f"is {value!r:.40}, and this rfduel reads {version}")
        return read_settings(tables, kind, path.parent)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None
