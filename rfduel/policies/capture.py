"""Takes a policy class to another process, as it is now.

Imported afresh there, it would lose what has been set since, on it or on the user's modules that it uses.
"""

import hashlib
import importlib
import pickle
import re
import sys
from types import ModuleType
from typing import cast

from rfduel.core.errors import InputError
from rfduel.policies.base import KEY_OF_BASE, UserPolicy, is_policy_class
from rfduel.policies.module_state import apply_state, state_of
from rfduel.policies.own_code import is_own

# The random UUID that cloudpickle gives a class in each process, as a short string of a pickle.
_CLASS_ID = re.compile(rb"\x8c\x20[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}")
_captured_here: dict[str, type[UserPolicy]] = {}


def capture(policy: type[UserPolicy]) -> bytes:
    """The class goes by value. The modules that it uses are imported there, and given their present data."""
    import cloudpickle

    users = [base for base in policy.__mro__ if is_policy_class(base) and base not in KEY_OF_BASE]
    # A class that was made by calling `type` claims to be from abc.
    homes = {base.__module__ for base in users} - sys.stdlib_module_names
    homes -= cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in homes if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        used = _own_modules_behind(cloudpickle.dumps(policy), homes)
        code = bytes(cloudpickle.dumps((policy, {name: state_of(sys.modules[name]) for name in used})))
    except Exception as error:
        raise InputError(
            f"{policy.__name__} uses a global that cannot go to another process: {error}"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    _captured_here[digest(code)] = policy
    return code


def restore(code: bytes) -> type[UserPolicy]:
    if live := _captured_here.get(digest(code)):  # unpickling would set the user's own session back
        return live
    policy, states = pickle.loads(code)
    for name, state in states.items():
        apply_state(importlib.import_module(name), state)
    return cast(type[UserPolicy], policy)


def digest(code: bytes) -> str:
    """The same in every process that captures the same class."""
    return hashlib.sha256(_CLASS_ID.sub(b"", code)).hexdigest()


def _own_modules_behind(code: bytes, homes: set[str]) -> list[str]:
    """Those that a pickle names, and those that they refer to in turn."""
    own = {name for name, module in list(sys.modules.items()) if _is_own_source(name, module)}
    own -= {"__main__", *homes}
    # A name inside a pickle follows its length.
    found = [name for name in sorted(own) if bytes([len(name.encode()) % 256]) + name.encode() in code]
    for name in found:
        referred = {other for other in own if other.startswith(f"{name}.")}
        for value in vars(sys.modules[name]).values():
            referred.add(value.__name__ if type(value) is ModuleType else getattr(value, "__module__", ""))
        found += sorted(own & referred - set(found))
    return found


def _is_own_source(name: str, module: object) -> bool:
    fields = vars(module) if type(module) is ModuleType else {}  # looking into a lazy one would load it
    if fields.get("__name__") != name or name.startswith("rfduel_plugin_"):
        return False
    place = fields.get("__file__") or next(iter(fields.get("__path__", ())), "")
    return bool(place) and is_own(name, place)
