"""The messages between the conductor and an agent.

An agent says `Hello` and gets `Welcome`. From then on the conductor sends numbered `Request`s, and the
agent answers each with `Done` or `Failed`; a repeat gets the same answer. The calls inside a request
take their types from the annotations of the role's phases.
"""

import inspect
import typing
from typing import Any, NamedTuple

import msgspec

from rfduel.agents.agent import Agent
from rfduel.core.release import VERSION

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 64 * 2**20


class Message(msgspec.Struct, array_like=True, tag=True):
    """Base of every message."""


class Hello(Message):
    """The same in every version of the protocol, so that a mismatch can be named."""

    version: int
    role: str
    release: str = VERSION


class Welcome(Message):
    setup: msgspec.Raw
    """What the agent needs to build its role. It answers this as request 0."""


class Refused(Message):
    reason: str


class Dismissed(Message):
    """For remote agents. A local one has its lifeline."""

    failure: str | None
    """Why the run ended early, if it did."""


class Probe(Message):
    """Sent to a waiting agent to see whether it is still connected. It needs no answer."""


class Request(Message):
    number: int
    calls: list[msgspec.Raw]
    """Any notices, then one phase."""


class Done(Message):
    number: int
    result: msgspec.Raw


class Compiling(Message):
    """The answer will be late, since numba is at work."""


class Failed(Message):
    cause: str
    refusal: bool
    """Whether the input was at fault."""


FromAgent = Hello | Done | Compiling | Failed
FromConductor = Welcome | Refused | Request | Dismissed | Probe


class Phase(NamedTuple):
    awaited: bool
    call: type[msgspec.Struct]
    result: Any


def phases(agent_type: type[Agent]) -> dict[str, Phase]:
    """The methods of a role that are marked `phase` or `notice`, with their wire types."""
    found = {}
    for name, method in inspect.getmembers(agent_type, lambda member: hasattr(member, "awaited")):
        arguments = typing.get_type_hints(method)
        result = arguments.pop("return")
        call = msgspec.defstruct(name, list(arguments.items()), tag=name, array_like=True)
        found[name] = Phase(method.awaited, call, result)
    return found
