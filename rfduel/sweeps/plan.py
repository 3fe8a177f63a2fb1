"""The plan of a sweep: its cases, each checked before anything is played, and their batches."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

import rfduel
from rfduel.agents.game import MAX_SEED
from rfduel.backends import Setup, open_backend
from rfduel.core.errors import InputError
from rfduel.core.toml_errors import doubtful_list
from rfduel.folders import to_json
from rfduel.policies.lift import has_users_policy
from rfduel.policies.registry import registered, with_policy_names
from rfduel.scenario import Scenario, ScenarioSource, game_name, load_scenario, parse_value
from rfduel.sweeps.batch import Batch, batch_limit
from rfduel.sweeps.inputs import input_stamps

FORMAT_VERSION = 1
MAX_CASES = 4096
MAX_ROWS = 10**7
BACKENDS = ("link", "iq")


class PlannedCase(msgspec.Struct, frozen=True):
    settings: dict[str, Any]
    """What sets it apart from the others."""
    scenario: Scenario
    baseline: int | None
    """The case that its paired differences are taken from."""


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides a sweep's results. A sweep resumes only from a folder with an equal plan."""

    format: int = FORMAT_VERSION
    rfduel: str
    backend: str
    runs: int
    plugins: list[tuple[str | None, str]]
    """The path of each plugin, or None for a class, and the SHA-256 of its code."""
    inputs: dict[str, str] = {}
    """A stamp for each file that the policies import or are given, and for a jammer's recording."""
    cases: list[PlannedCase]

    @property
    def game(self) -> str:
        return game_name(self.cases[0].scenario)

    def setup(self, case: int) -> Setup:
        scenario = self.cases[case].scenario
        plugins = registered() if has_users_policy(scenario) else ()
        return Setup(scenario=scenario, backend=self.backend, plugins=plugins)

    def batches(self, most_runs: int | None = None) -> list[Batch]:
        """They do not depend on the workers, so a sweep can resume with others."""
        batches = []
        for case in range(len(self.cases)):
            setup = self.setup(case)
            count = math.ceil(self.runs / (most_runs or batch_limit(setup)))
            edges = [self.runs * part // count for part in range(count + 1)]
            batches += [Batch(setup, case, first, end - first) for first, end in itertools.pairwise(edges)]
        return batches


def make_plan(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any],
    runs: int,
    vary: Mapping[str, Iterable[Any]],
    cases: Sequence[Mapping[str, Any]],
    backend: str,
) -> Plan:
    if backend not in BACKENDS:
        raise InputError(f"a sweep runs on link or iq, not {backend!r}")
    listed = {key: _values(key, values) for key, values in vary.items()}
    overrides, listed, cases = with_policy_names((overrides, listed, cases))
    axes = [[{key: value} for value in values] for key, values in listed.items()]
    axes = [[dict(case) for case in cases], *axes] if cases else axes
    count = math.prod(map(len, axes))
    if count > MAX_CASES:
        raise InputError(f"{count:,} cases are above the limit of {MAX_CASES:,}; vary fewer values")
    if count * runs > MAX_ROWS:
        raise InputError(f"{count * runs:,} runs in all are above the limit of {MAX_ROWS:,}")
    # A case is compared with the one that differs only in having the first value of the first key.
    stride = math.prod(map(len, axes[1:]))
    planned = []
    for index, parts in enumerate(itertools.product(*axes)):
        settings = {key: value for part in parts for key, value in part.items()}
        if any(key.lower() == "seed" for key in settings):
            raise InputError("seed cannot be varied: run k of every case has the scenario's seed + k")
        loaded = load_scenario(scenario, {**overrides, **settings})
        if loaded.seed + runs - 1 > MAX_SEED:
            raise InputError(f"seed: the last run's would be above {MAX_SEED:,}")
        open_backend(backend).check(Setup(scenario=loaded, backend=backend))
        plain = msgspec.json.decode(to_json(settings))
        planned.append(PlannedCase(plain, loaded, index % stride if index >= stride else None))
    plugins = registered() if any(has_users_policy(case.scenario) for case in planned) else ()
    digests = [(plugin.path, plugin.sha256) for plugin in plugins]
    inputs = input_stamps(case.scenario for case in planned)
    return Plan(
        rfduel=rfduel.__version__, backend=backend, runs=runs, plugins=digests, inputs=inputs, cases=planned
    )


def parse_vary(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """KEY=A,B texts as the values of each key.

    >>> parse_vary(["sensor.policy=pol,random", "channels.mean=[1,2],[3,4]"])
    {'sensor.policy': ['pol', 'random'], 'channels.mean': [[1, 2], [3, 4]]}
    """
    vary: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        items = _split_outside_brackets(text)
        if not equals or not key or not all(item.strip() for item in items):
            raise InputError(f"expected KEY=A,B, as in sensor.policy=pol,random, got {assignment!r}")
        if doubt := doubtful_list(f"[{text}]"):
            raise InputError(f"{assignment:.120}: {doubt}")
        if len({item.strip() for item in items}) < len(items):
            raise InputError(f"{assignment:.120}: gives a value twice; write numbers with a decimal point")
        table, dot, name = key.partition(".")
        key = table.lower() + dot + (name if table.lower() == "options" else name.lower())
        if key in vary:
            raise InputError(f"{key} is varied twice; give all its values at once")
        vary[key] = [parse_value(item) for item in items]
    return vary


def _split_outside_brackets(text: str) -> list[str]:
    items, depth, quote = [""], 0, ""
    for letter in text:
        if quote or letter in "\"'":
            quote = "" if letter == quote else quote or letter
        else:
            depth += (letter in "[{") - (letter in "]}")
        if letter == "," and depth == 0 and not quote:
            items.append("")
        else:
            items[-1] += letter
    return items


def _values(key: str, values: Iterable[Any]) -> list[Any]:
    several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    listed = list(itertools.islice(values, MAX_CASES + 1)) if several else []
    if not listed:
        raise InputError(f"{key}: vary needs a list of values, got {values!r}")
    return listed
