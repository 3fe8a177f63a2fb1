"""Finds users' policies: in classes and files that were passed in, and in installed entry points.

A scenario only ever names a policy. Code comes from the user's own call or command line.
"""

import hashlib
import inspect
import sys
import traceback
import types
from collections.abc import Mapping
from os import PathLike
from typing import Any

import msgspec

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.policies.base import KEY_OF_BASE, UserPolicy, is_policy_class
from rfduel.policies.capture import capture, digest, restore

ENTRY_POINT_GROUP = "rfduel.policies"


class Plugin(msgspec.Struct, frozen=True):
    """A registered file or class, as this user's own agents and workers get it. It is never on the wire."""

    path: str | None
    """The file, or None for a class."""
    code: bytes
    """The file's source, or the class as cloudpickle captures it from a script or notebook."""
    search_path: tuple[str, ...]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.code).hexdigest() if self.path else digest(self.code)


_classes: dict[tuple[str, str], type[UserPolicy]] = {}
_plugins: dict[object, Plugin] = {}


def register(source: type[UserPolicy] | str | PathLike[str]) -> list[str]:
    """Let scenarios name a policy class, or all those in a Python file. Returns the names."""
    if isinstance(source, str | PathLike):
        path = typed_path(source).absolute()
        try:
            return install(Plugin(str(path), path.read_bytes(), (str(path.parent), *sys.path)))
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}") from None
    if not is_policy_class(source):
        bases = ", ".join(f"rfduel.{base.__name__}" for base in KEY_OF_BASE)
        raise InputError(f"a policy is a class that derives from one of {bases}; got {source!r}")
    return _add([source], Plugin(None, capture(source), tuple(sys.path)))


def with_policy_names(settings: Any) -> Any:
    """A copy of nested settings in which each policy class is registered, and replaced by its name."""
    seen: dict[tuple[str, str], type] = {}

    def named(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: named(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [item if isinstance(item, int | float) else named(item) for item in value]
        if not isinstance(value, type):
            return value
        (name,) = register(value)
        if seen.setdefault((key_of(value), name), value) is not value:
            raise InputError(f"two different policy classes are called {name!r}; give each a `name`")
        return name

    return named(settings)


def install(plugin: Plugin) -> list[str]:
    """Register in this process what was registered in another."""
    sys.path.extend(folder for folder in plugin.search_path if folder not in sys.path)
    if plugin.path is None:
        return _add([restore(plugin.code)], plugin)
    module = types.ModuleType(f"rfduel_plugin_{hashlib.sha256(plugin.path.encode()).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = plugin.path, module
    try:
        exec(compile(plugin.code, plugin.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{plugin.path} could not be loaded:\n{users_traceback(error)}") from None
    found = [item for item in vars(module).values() if is_policy_class(item) and item not in KEY_OF_BASE]
    # One that lacks `choose` is a mistake, unless others derive from it.
    playable = [item for item in found if not (inspect.isabstract(item) and item.__subclasses__())]
    if not found:
        raise InputError(f"{plugin.path} has no class that derives from rfduel.SensorPolicy or its kin")
    return _add(playable, plugin)


def install_all(plugins: tuple[Plugin, ...]) -> None:
    for plugin in plugins:
        if plugin not in _plugins.values():
            install(plugin)


def registered() -> tuple[Plugin, ...]:
    return tuple(_plugins.values())


def find_policy(key: str, name: str) -> type[UserPolicy] | None:
    """The user's policy that this scenario key and name select, unless that is a built-in one."""
    if (key, name) in _classes or name in _built_in(key):
        return _classes.get((key, name))
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if entry.name.lower() == name:
            try:
                found = entry.load()
            except Exception as error:
                raise InputError(f"the installed policy {name!r} could not be loaded: {error!r}") from None
            if is_policy_class(found) and key_of(found) == key:
                return found
    return None


def key_of(policy: type[UserPolicy]) -> str:
    return next(key for base, key in KEY_OF_BASE.items() if issubclass(policy, base))


def users_traceback(error: BaseException) -> str:
    """The traceback without our own frames at its top."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _add(policies: list[type[UserPolicy]], plugin: Plugin) -> list[str]:
    named = {
        (key_of(policy), (vars(policy).get("name") or policy.__name__).lower()): policy for policy in policies
    }
    for (key, name), policy in named.items():
        if inspect.isabstract(policy):
            raise InputError(f"{policy.__name__} needs a method {', '.join(policy.__abstractmethods__)}")
        if name in _built_in(key):
            raise InputError(f"{name!r} is a built-in policy; give {policy.__name__} another `name`")
    _classes.update(named)
    origin = plugin.path or tuple(named)
    _plugins.pop(origin, None)  # the latest definition of a name wins, in other processes too
    _plugins[origin] = plugin
    return [name for _, name in named]


def _built_in(key: str) -> set[str]:
    if key in ("sensor.policy", "jammer.kind"):
        from rfduel.agents.hopping.catalogue import JAMMER_POLICIES, SENSOR_POLICIES

        return set(SENSOR_POLICIES if key == "sensor.policy" else JAMMER_POLICIES)
    from rfduel.agents.secrecy.catalogue import ALICE_POLICIES, EAVESDROPPER_POLICIES

    return set(ALICE_POLICIES if key == "alice.policy" else EAVESDROPPER_POLICIES)
