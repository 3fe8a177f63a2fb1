"""A match: a game's agents and slot loop, ready to be stepped. Runs, sweeps and environments all use it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from rfduel.agents.agent import Agent, Findings, Gather
from rfduel.agents.game import Game, SlotLoop
from rfduel.agents.hopping.sensor import Sensor
from rfduel.backends import Backend, Setup, open_backend
from rfduel.core.arrays import Ints
from rfduel.core.jit import prepare_to_load
from rfduel.hosts import Remote
from rfduel.policies.registry import install_all
from rfduel.scenario import game_of, policy_of


@dataclass(frozen=True)
class Match:
    setup: Setup
    backend: Backend
    game: Game
    loop: SlotLoop
    agents: dict[str, Agent]
    gather: Gather

    def finish(self) -> dict[str, Findings]:
        """Take every role off the air. Returns the findings of those that have any."""
        findings = self.gather(agent.close() for agent in self.agents.values())
        return {role: found for role, found in zip(self.agents, findings, strict=True) if found}


def build_agent(setup: Setup, role: str, game: Game | None = None, backend: Backend | None = None) -> Agent:
    """Make one role in this process."""
    game = game or game_of(setup.scenario, np.array([setup.scenario.seed]))
    policy = policy_of(setup.scenario, game, role)
    front_end = (backend or open_backend(setup.backend)).front_end(setup, game, role)
    try:
        agent = game.agent(role, front_end, policy)
    except BaseException:
        front_end.close()
        raise
    if isinstance(agent, Sensor):
        agent.make_policy = functools.partial(_sensor_policy, setup.scenario, game.seeds)
    return agent


def _sensor_policy(scenario: Any, seeds: Ints, name: str) -> Any:
    """For a presenter's change in mid-run, to a built-in policy or the user's own."""
    scenario = replace(scenario, sensor=replace(scenario.sensor, policy=name))
    return policy_of(scenario, game_of(scenario, seeds), "sensor")


@contextmanager
def inline_match(setup: Setup, seeds: Ints | None = None) -> Iterator[Match]:
    """All roles in this process, with one run for each of `seeds` (by default the scenario's own)."""
    install_all(setup.plugins)
    backend = open_backend(setup.backend)
    backend.check(setup)
    game = game_of(setup.scenario, np.array([setup.scenario.seed]) if seeds is None else seeds)
    with ExitStack() as stack:
        setup = stack.enter_context(backend.session(setup))
        agents = {}
        for role in setup.scenario.roles:
            agents[role] = build_agent(setup, role, game, backend)
            stack.callback(agents[role].close)
        yield _prepared(setup, backend, game.seeds, agents, list)


@contextmanager
def process_match(
    setup: Setup,
    on_start: Callable[[dict[str, int]], None] | None = None,
    remote: Remote | None = None,
    stall_s: float | None = None,
) -> Iterator[Match]:
    """One run, with each role in a process of its own. `on_start` is told the local process ids."""
    from rfduel.agents.wire.switchboard import Switchboard
    from rfduel.launcher import AgentProcesses

    backend = open_backend(setup.backend)
    backend.check(setup)
    roles = setup.scenario.roles
    local_roles = [role for role in roles if role not in setup.elsewhere]
    with ExitStack() as stack:
        setup = stack.enter_context(backend.session(setup))
        game = game_of(setup.scenario, np.array([setup.scenario.seed]))
        modules = [type(part).__module__ for part in (game, backend)]
        processes = AgentProcesses(local_roles, modules, msgspec.msgpack.encode(setup.plugins))
        stack.callback(processes.close)
        switchboard = Switchboard(roles, stall_s or backend.stall_timeout_s, processes.check)
        stack.push(lambda _kind, failure, _traceback: switchboard.close(failure))
        switchboard.socket.bind(processes.endpoint)
        agents = {role: switchboard.proxy(role, game.agent_type(role)) for role in roles}
        prepare_to_load()  # while the nursery does the same
        ids = processes.wait_for_ids()
        backend.started(ids)
        if on_start:
            on_start(ids)
        switchboard.expect(local_roles)
        if remote:
            switchboard.open_to_network(*remote.check(roles), remote.roles, remote.patience_s)
            switchboard.expect(remote.roles, remote.wait_s, remote.on_missing)
        switchboard.admit(msgspec.msgpack.encode(replace(setup, plugins=())))
        yield _prepared(setup, backend, game.seeds, agents, switchboard.gather)


def _prepared(setup: Setup, backend: Backend, seeds: Ints, agents: dict[str, Agent], gather: Gather) -> Match:
    game = game_of(backend.prepare(setup, agents, gather), seeds)
    return Match(setup, backend, game, game.loop(agents, gather, backend.timed), agents, gather)
