"""Roles on other hosts: what the conductor needs to wait for them, and how each one joins."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import msgspec

from rfduel.agents.agent import Agent
from rfduel.agents.wire.keys import KeyFile, read_key
from rfduel.core.errors import InputError
from rfduel.core.settings import suggest

DEFAULT_PORT = 7470
DEFAULT_PATIENCE_S = 20.0
DEFAULT_WAIT_S = 600.0


@dataclass(frozen=True)
class Remote:
    """The roles that join from other hosts with `rfduel agent`."""

    roles: Sequence[str]
    keys: str | PathLike[str]
    """conductor.key, or the folder that holds it."""
    listen: str
    """HOST or HOST:PORT, where HOST is an address of this computer."""
    patience_s: float = DEFAULT_PATIENCE_S
    """How long a break in the network may last."""
    wait_s: float = DEFAULT_WAIT_S
    """How long the roles may take to join."""
    on_missing: Callable[[list[str]], None] | None = None
    """Told who is still missing, whenever that changes."""

    def check(self, roles: Sequence[str]) -> tuple[str, KeyFile]:
        """The endpoint and the key. Raises `InputError` for anything wrong."""
        _check_patience(self.patience_s)
        if isinstance(self.roles, str):
            raise InputError(f"the remote roles must be a list, as in [{self.roles!r}]")
        for role in self.roles:
            if role not in roles:
                raise InputError(f"this scenario has no role {role!r}; {suggest(role, roles)}")
        return tcp_endpoint(self.listen), read_key(Path(self.keys), "conductor")


def _check_patience(patience_s: float) -> None:
    if not 0 < patience_s <= 3600:
        raise InputError(f"--patience-s must be above 0 and at most 3,600, got {patience_s}")


def tcp_endpoint(address: str) -> str:
    """
    >>> tcp_endpoint("lab-3"), tcp_endpoint("tcp://[::1]:9000")
    ('tcp://lab-3:7470', 'tcp://[::1]:9000')
    """
    parts = re.fullmatch(r"(?:tcp://)?(\*|[\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?", address.strip())
    if not parts or not 0 < int(parts[2] or DEFAULT_PORT) < 2**16:
        raise InputError(f"{address!r} is not an address; write HOST or HOST:PORT")
    return f"tcp://{parts[1]}:{parts[2] or DEFAULT_PORT}"


def join(
    role: str,
    conductor: str,
    keys: str | PathLike[str],
    *,
    bench: str | PathLike[str] | None = None,
    arm: bool = False,
    out: str | PathLike[str] | None = None,
    patience_s: float = DEFAULT_PATIENCE_S,
    wait_s: float = DEFAULT_WAIT_S,
) -> None:
    """Play one role of another host's run, as `rfduel agent` does, and return when that run is complete.

    Only the scenario and the backend's name come from the conductor. The bench, the arming and any code
    are this host's own.
    """
    from rfduel.agents.wire.server import serve
    from rfduel.agents.wire.uplink import Uplink
    from rfduel.backends import Setup, open_backend
    from rfduel.folders import claim_folder
    from rfduel.match import build_agent
    from rfduel.scenario import read_scenario

    _check_patience(patience_s)
    role = role.lower()
    uplink = Uplink(tcp_endpoint(conductor), read_key(Path(keys), "agent"), wait_s, patience_s)
    with closing(uplink), ExitStack() as stack:

        def build(message: bytes) -> Agent:
            theirs = msgspec.msgpack.decode(message, type=Setup)
            backend = open_backend(theirs.backend)
            setup = Setup(
                scenario=read_scenario(theirs.scenario),
                backend=theirs.backend,
                record_iq=theirs.record_iq,
                bench=None if bench is None else str(Path(bench).absolute()),
                armed=arm,
                elsewhere=tuple(other for other in theirs.scenario.roles if other != role),
                conductors_session=theirs.session,
            )
            backend.check(setup)
            if backend.timed or setup.record_iq:  # for this host's transmission log and recording
                setup = msgspec.structs.replace(setup, folder=str(claim_folder(out, role, "agent.txt")))
                Path(setup.folder or "", "agent.txt").write_text(
                    f"{role}, for the conductor at {conductor}\n"
                )
            return build_agent(stack.enter_context(backend.session(setup)), role, backend=backend)

        serve(uplink, role, build)
