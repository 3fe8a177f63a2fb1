"""Backends: which front ends the agents get, and what must run around them."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from rfduel.agents.agent import Agent, Findings, FrontEnd, Gather
from rfduel.agents.game import Game
from rfduel.core.errors import InputError
from rfduel.core.settings import suggest
from rfduel.policies.registry import Plugin, registered
from rfduel.scenario import Scenario

BACKENDS = ("link", "iq", "soapy", "gnuradio")


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    """All that an agent needs to build its role, in this process or another."""

    scenario: Scenario
    backend: str = "link"
    folder: str | None = None
    """The run folder, if there is one."""
    record_iq: bool = False
    bench: str | None = None
    """The path of the bench file."""
    armed: bool = False
    plugins: tuple[Plugin, ...] = msgspec.field(default_factory=registered)
    """The user's own policies."""
    elsewhere: tuple[str, ...] = ()
    """The roles that other hosts play."""
    conductors_session: dict[str, Any] | None = None
    """On a remote agent's host: the conductor's `session`, to check this host's bench against."""
    session: dict[str, Any] = {}
    """Whatever the backend's `session` has to tell its own front ends."""


class Backend(ABC):
    timed = False
    """Whether time is a radio's, so that listening windows and interference need phases of their own."""
    stall_timeout_s = 5.0
    """How long an agent may take over one phase."""

    def check(self, setup: Setup) -> None:
        """Raise `InputError` for what this backend cannot do. Nothing has been started or opened yet."""
        if setup.bench is not None:
            raise InputError(f"a bench file needs --backend soapy or gnuradio, not {setup.backend}")

    @contextmanager
    def session(self, setup: Setup) -> Iterator[Setup]:
        """Run what must be there before the agents start and after they end. Yields their setup."""
        yield setup

    def started(self, processes: dict[str, int]) -> None:  # noqa: B027
        """Learn each role's process id, before any of them builds its front end."""

    @abstractmethod
    def front_end(self, setup: Setup, game: Game, role: str) -> FrontEnd:
        """Open the role's front end, in the role's own process."""

    def prepare(self, setup: Setup, agents: Mapping[str, Agent], gather: Gather) -> Scenario:
        """Work with the agents before the first slot. Returns the scenario that the loop is to know."""
        return setup.scenario

    def summary(self, setup: Setup) -> Findings:
        """Fields to add to the run's summary."""
        return {}


def open_backend(name: str) -> Backend:
    """A new instance of the `BACKEND` class in the module of this name."""
    if name not in BACKENDS:
        raise InputError(f"unknown backend {name!r}; {suggest(name, BACKENDS)}")
    backend: Backend = importlib.import_module(f"{__name__}.{name}").BACKEND()
    return backend
