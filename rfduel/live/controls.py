"""What the presenter can do. None of it names a frequency, a gain or a lease, so none can widen a permit."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec

from rfduel.agents.hopping.catalogue import SENSOR_POLICIES
from rfduel.agents.hopping.settings import Pattern
from rfduel.core.errors import InputError
from rfduel.core.settings import suggest
from rfduel.scenario import HoppingScenario, Scenario


class _Control(msgspec.Struct, tag_field="control", tag=str.lower, forbid_unknown_fields=True):
    pass


class Pause(_Control):
    value: bool


class Step(_Control):
    """Play one slot of a paused run."""


class Pace(_Control):
    value: Annotated[float, msgspec.Meta(ge=0.01, le=1e6)] | None
    """The most slots a second, or None for as many as the backend gives."""


class Jamming(_Control):
    value: bool


class JammerPattern(_Control, tag="pattern"):
    value: Pattern | None
    """None gives the scenario's own jammer back."""


class Policy(_Control):
    value: str


class Stop(_Control):
    pass


Control = Pause | Step | Pace | Jamming | JammerPattern | Policy | Stop
GAME_CONTROLS = ("jamming", "pattern", "policy")
"""Those that change the results. A pause or a pace does not."""


class Change(msgspec.Struct):
    """An entry of the summary's `changes`. `slot` is the first in which it holds."""

    slot: int
    control: str
    value: Any = None


def read_control(body: bytes, scenario: Scenario) -> Control:
    """Raises `InputError` for anything that this run cannot do."""
    try:
        control: Control = msgspec.json.decode(body, type=Control)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"not a control: {error}") from None
    if not isinstance(control, JammerPattern | Policy):
        return control
    if not isinstance(scenario, HoppingScenario):
        raise InputError("only the hopping game has a pattern and a sensor")
    if isinstance(control, Policy):
        if control.value not in (known := policies_for(scenario)):
            raise InputError(f"unknown policy; {suggest(control.value[:80], known)}")
    elif any(len(row) != scenario.channels.count for row in control.value or ()):
        raise InputError(f"each row of a pattern needs {scenario.channels.count} flags, one for each channel")
    return control


def policies_for(scenario: HoppingScenario) -> list[str]:
    return list(dict.fromkeys([*SENSOR_POLICIES, scenario.sensor.policy]))


def positions_after(changes: Iterable[Change]) -> dict[str, Any]:
    """Where each control stands.

    >>> positions_after([Change(5, "jamming", False), Change(9, "policy", "pol")])
    {'jamming': False, 'pattern': None, 'policy': 'pol'}
    """
    return {"jamming": True, "pattern": None} | {change.control: change.value for change in changes}
