"""The files behind a scenario, so that a sweep never resumes across a change in one of them."""

import ast
import contextlib
import hashlib
import importlib.util
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from rfduel.policies.lift import users_policy
from rfduel.policies.own_code import is_own
from rfduel.scenario import HoppingScenario, Scenario


def input_stamps(scenarios: Iterable[Scenario]) -> dict[str, str]:
    """By path: the SHA-256 of the user's own modules, and the size and time of data, which may be large."""
    stamps: dict[str, str] = {}
    modules = set()
    for scenario in scenarios:
        policies = [policy for role in scenario.roles if (policy := users_policy(scenario, role))]
        modules |= {policy.__module__ for policy in policies}
        for path in [*_recordings(scenario), *(scenario.options.values() if policies else ())]:
            if isinstance(path, str) and os.path.isfile(path):  # noqa: PTH113 (Path raises on long text)
                status = Path(path).stat()
                stamps[str(Path(path).absolute())] = f"{status.st_size} bytes at {status.st_mtime_ns} ns"
    for name in modules:
        path = getattr(sys.modules.get(name), "__file__", None)
        if path and Path(path).is_file():
            # A script holds more than its policy, which has a digest of its own in the plan.
            _stamp_source(Path(path), name.rpartition(".")[0], stamps, itself=name != "__main__")
    return stamps


def _recordings(scenario: Scenario) -> list[str]:
    if not (isinstance(scenario, HoppingScenario) and scenario.jammer.kind == "recording"):
        return []
    from rfduel.radio.recording import open_recording

    path = scenario.jammer.recording or ""
    return [path, str(open_recording(path, scenario.jammer.recording_rate).data.path)]


def _stamp_source(path: Path, package: str, stamps: dict[str, str], itself: bool = True) -> None:
    """Also follows its imports, those inside functions too, as far as they are not installed libraries."""
    source = path.read_bytes()
    if itself:
        stamps[str(path)] = hashlib.sha256(source).hexdigest()
    for imported in _imported_names(source, package):
        for name in itertools.accumulate(imported.split("."), "{}.{}".format):
            if (found := _own_file(name)) is None:
                break  # looking for a library's submodule would import the library
            if found.suffix == ".py" and str(found) not in stamps:
                _stamp_source(found, name if found.stem == "__init__" else name.rpartition(".")[0], stamps)


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ImportError):  # playing it will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield (parent := importlib.util.resolve_name("." * node.level + (node.module or ""), package))
                yield from (f"{parent}.{alias.name}" for alias in node.names)


def _own_file(name: str) -> Path | None:
    """The file or folder of a module of the user's own."""
    with contextlib.suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(name):
            place = (
                spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)
            )
            if place and is_own(name, place):
                return Path(place)
    return None
