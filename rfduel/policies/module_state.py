"""The values in one of the user's modules, for a process that has only imported it."""

import contextlib
import enum
import inspect
import logging
import pickle
from collections.abc import Iterator
from types import ModuleType
from typing import Any

State = dict[str, bytes]
"""A pickle of each global by its name, and of each attribute of the module's classes as "Class.name"."""


def state_of(module: ModuleType) -> State:
    """What cannot travel, such as a lock, is left to the import."""
    state = {}
    for name, value in _values(module):
        with contextlib.suppress(Exception):
            state[name] = _pickled(value)
    return state


def apply_state(module: ModuleType, state: State) -> None:
    """Change only what differs, and in place if it can, since default arguments hold the old objects."""
    imported = state_of(module)
    for path, pickled in state.items():
        if pickled == imported.get(path):
            continue
        owner_name, _, name = path.rpartition(".")
        owner = getattr(module, owner_name) if owner_name else module
        old, new = vars(owner).get(name), pickle.loads(pickled)
        if not (path in imported and type(old) is type(new) and _refill(old, new)):
            setattr(owner, name, new)


def _refill(old: Any, new: Any) -> bool:
    """Not for functions, enums or loggers, which stand for one thing everywhere."""
    if isinstance(old, list):
        old[:] = new
    elif isinstance(old, dict | set):
        old.clear()
        old.update(new)
    elif hasattr(old, "__dict__") and not (callable(old) or isinstance(old, enum.Enum | logging.Logger)):
        vars(old).update(vars(new))
    else:
        return False
    return _pickled(old) == _pickled(new)  # not so if it keeps more than that, as a random generator does


def _pickled(value: Any) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(_InOrder(value) if type(value) in (set, frozenset) else value))


def _values(module: ModuleType) -> Iterator[tuple[str, Any]]:
    for name, value in list(vars(module).items()):
        # A decorated function, such as numba's, is code and may pickle differently each time.
        wraps = inspect.getattr_static(value, "__wrapped__", None)
        if name.startswith("__") or isinstance(value, ModuleType) or wraps:
            continue
        yield name, value
        if isinstance(value, type) and value.__module__ == module.__name__:
            for key, item in vars(value).items():
                if not (key.startswith("_") or hasattr(type(item), "__get__")):
                    yield f"{name}.{key}", item


class _InOrder:
    """A set's own order, and so its pickle, would differ in each process."""

    def __init__(self, items: set[Any] | frozenset[Any]) -> None:
        self._items = items

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return type(self._items), (sorted(self._items, key=repr),)
