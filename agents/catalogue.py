"""Finds a policy by the name that a scenario gives."""

from collections.abc import Mapping
from typing import TypeVar

from rfduel.core.settings import SettingError, suggest

T = TypeVar("T")


def look_up(key: str, name: str, policies: Mapping[str, T]) -> T:
    if name not in policies:
        own = "(an own one needs --plugin, and this role's base class)"
        raise SettingError(key, f"unknown policy {name!r}; {suggest(name, policies)} {own}")
    return policies[name]
