"""Scenarios: a game's settings, from a file, a built-in name or plain tables."""

import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import tomli_w
from msgspec import field

from rfduel.agents.agent import Policy
from rfduel.agents.game import Game
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Ints
from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.core.settings import SettingError, Settings, read_settings, read_toml, suggest, to_tables
from rfduel.core.toml_errors import doubtful_list
from rfduel.policies.lift import lift, users_policy
from rfduel.policies.registry import with_policy_names
from rfduel.radio.signal_settings import SignalSettings
from rfduel.sim.ether import EtherSettings

FORMAT_VERSION = 1
_BUILT_IN_FOLDER = Path(__file__).with_name("scenarios")


class HoppingScenario(HoppingSettings, kw_only=True, tag_field="game", tag="hopping"):
    format: int = FORMAT_VERSION
    signal: SignalSettings = field(default_factory=SignalSettings)
    ether: EtherSettings = field(default_factory=EtherSettings)
    options: dict[str, Any] = field(default_factory=dict)


class SecrecyScenario(SecrecySettings, kw_only=True, tag_field="game", tag="secrecy"):
    format: int = FORMAT_VERSION
    signal: SignalSettings = field(default_factory=SignalSettings)
    ether: EtherSettings = field(default_factory=EtherSettings)
    options: dict[str, Any] = field(default_factory=dict)


class _Heading(Settings, kw_only=True):
    game: Literal["hopping", "secrecy"]
    format: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if self.format != FORMAT_VERSION:
            raise SettingError(
                "format", f"is {self.format}, and this rfduel reads {FORMAT_VERSION}; upgrade it"
            )


_HEADING = _Heading.__struct_fields__
Scenario = HoppingScenario | SecrecyScenario
ScenarioSource = str | PathLike[str] | Mapping[str, Any] | Scenario


def built_in_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN_FOLDER.glob("*.toml"))}


def load_scenario(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario and check all of it. `overrides` maps dotted keys to values.

    >>> load_scenario("hopping", {"sensor.policy": "softmax"}).sensor.policy
    'softmax'
    """
    scenario = read_scenario(source, overrides)
    try:
        game = game_of(scenario, np.array([scenario.seed]))
        game.check()
        for role in scenario.roles:
            if users_policy(scenario, role) is None:
                game.policy(role)
    except SettingError as error:
        raise InputError(f"{_label(source)}{error}") from None
    return scenario


def read_scenario(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario without building its policies, which a finished run no longer needs."""
    folder = Path()
    if isinstance(source, Scenario | Mapping):
        tables = to_tables(source) if isinstance(source, Scenario) else source
        tables, changes = with_policy_names((tables, overrides or {}))
    else:
        path = _locate(source)
        tables, changes, folder = read_toml(path), with_policy_names(overrides or {}), path.parent
    try:
        for key, value in changes.items():
            _override(tables, key, value)
        heading = {
            key: tables.pop(key)
            for key in list(tables)
            if get_close_matches(key.lower(), _HEADING, cutoff=0.75)
        }
        kind = HoppingScenario if read_settings(heading, _Heading).game == "hopping" else SecrecyScenario
        scenario = cast(Scenario, read_settings(tables, kind, folder))
        _check_options(scenario.options)
        if isinstance(scenario, HoppingScenario) and "jammer.period" in map(str.lower, changes):
            _check_period_counts(scenario)
    except SettingError as error:
        raise InputError(f"{_label(source)}{error}") from None
    return scenario


def game_name(scenario: Scenario) -> str:
    return str(scenario.__struct_config__.tag)


def contestants(scenario: Scenario) -> str:
    if isinstance(scenario, HoppingScenario):
        return f"{scenario.sensor.policy} sensor against {scenario.jammer.kind} jammer"
    opponents = dict.fromkeys(scenario.for_each_eavesdropper(scenario.eavesdroppers.policy))
    return f"{scenario.alice.policy} Alice against {' and '.join(opponents) or 'no'} eavesdroppers"


def game_of(scenario: Scenario, seeds: Ints) -> Game:
    """The builder of this scenario's agents and slot loop, for one run of each seed."""
    if isinstance(scenario, HoppingScenario):
        from rfduel.agents.hopping.game import HoppingGame

        return HoppingGame(scenario, seeds)
    from rfduel.agents.secrecy.game import SecrecyGame

    return SecrecyGame(scenario, seeds)


def policy_of(scenario: Scenario, game: Game, role: str) -> Policy | None:
    """The role's policy for the game's runs, built in or the user's own."""
    own = users_policy(scenario, role)
    return game.policy(role) if own is None else lift(own, scenario, scenario.options, role, game.seeds)


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE texts as overrides.

    >>> parse_overrides(["slots=1e3", "sensor.policy=pol", "channels.mean=[1, 2]"])
    {'slots': 1000.0, 'sensor.policy': 'pol', 'channels.mean': [1, 2]}
    """
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"expected KEY=VALUE, as in sensor.policy=pol, got {assignment!r}")
        if doubt := doubtful_list(text):
            raise InputError(f"{assignment:.120}: {doubt}")
        overrides[key.strip()] = parse_value(text)
    return overrides


def parse_value(text: str) -> Any:
    """A value as in TOML, except that words need no quotes, in lists too."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
            return [parse_value(item) for item in text[1:-1].split(",")]
    try:
        return float(text)
    except ValueError:
        return text


def _locate(source: str | PathLike[str]) -> Path:
    path, built_in = Path(source), built_in_scenarios()
    if isinstance(source, str) and source.lower() in built_in and not path.is_file():
        return built_in[source.lower()]
    if not path.exists() and not path.suffix:
        raise InputError(f"{source}: no such file or built-in scenario; {suggest(str(source), built_in)}")
    return path


def _label(source: ScenarioSource) -> str:
    return f"{source}: " if isinstance(source, str | PathLike) else ""


def _override(tables: dict[str, Any], key: str, value: Any) -> None:
    first, *rest = key.split(".")
    free = first.lower() == "options"  # these keys are the user's own, letter case and all
    *parents, leaf = [first.lower(), *rest] if free else key.lower().split(".")
    for name in parents:
        tables = tables.setdefault(name if free and name != "options" else _as_written(tables, name), {})
        if not isinstance(tables, dict):
            raise SettingError(key, f"{name} is a value, not a table; set all of it")
    tables[leaf if free and parents else _as_written(tables, leaf)] = _anchored(key, value)


def _anchored(key: str, value: Any) -> Any:
    """A path in an override was typed here, so it is not relative to the scenario file."""
    if key.lower() == "jammer" and isinstance(value, Mapping):
        return {name: _anchored(f"{key}.{name}", item) for name, item in value.items()}
    is_path = key.lower() == "jammer.recording" and isinstance(value, str | PathLike)
    return str(typed_path(value).absolute()) if is_path else value


def _check_options(options: dict[str, Any]) -> None:
    for name, value in options.items():
        try:
            tomli_w.dumps({name: value})
        except TypeError:
            raise SettingError(f"options.{name}", f"a scenario file cannot hold {value!r:.60}") from None


def _check_period_counts(scenario: HoppingScenario) -> None:
    """A period that was asked for by name must not lose, unnoticed, to the scenario's pattern."""
    pattern = scenario.jammer.pattern
    if pattern and len(pattern) != scenario.jammer.period:
        cause = f"jammer.pattern has {len(pattern)} rows; to have one drawn, first --set 'jammer={{}}'"
        raise SettingError("jammer.period", cause)


def _as_written(table: Mapping[str, Any], name: str) -> str:
    return next((key for key in table if key.lower() == name), name)
