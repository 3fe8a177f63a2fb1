"""The conductor's end of the wire."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import msgspec
import zmq

from rfduel.agents.agent import Agent
from rfduel.agents.wire.codec import decoder, encode
from rfduel.agents.wire.keys import KeyFile
from rfduel.agents.wire.messages import (
    MAX_MESSAGE_BYTES,
    PROTOCOL_VERSION,
    Compiling,
    Dismissed,
    Done,
    Failed,
    FromAgent,
    Hello,
    Phase,
    Probe,
    Refused,
    Request,
    Welcome,
    phases,
)
from rfduel.core.errors import InputError, RunError
from rfduel.core.release import VERSION

T = TypeVar("T")

PATIENT_TIMEOUT_S = 120.0
"""For an agent that is starting or compiling."""
_WATCH_INTERVAL_MS = 100
_REPEAT_INTERVAL_S = 1.0
_send_frame = zmq.backend.Socket.send  # without the wrapper for draft sockets
_MORE = int(zmq.SNDMORE)  # pyzmq's flag enums cost a microsecond each time


@dataclass(slots=True)
class _Line:
    role: str
    identity: bytes = b""
    number: int = 0
    request: bytes = b""
    notices: list[msgspec.Raw] = field(default_factory=list)
    answer: msgspec.Raw | None = None
    decode_answer: Callable[[Any], Any] = msgspec.msgpack.decode
    patient: bool = True
    patience_s: float = 0.0
    """For a remote agent, how long a break may last."""


class Switchboard:
    """Carries phase calls to the agents, with a deadline on every answer.

    `watch` is called while an answer is late. It raises `RunError` if it knows that an agent is gone.
    """

    def __init__(self, roles: Sequence[str], timeout_s: float, watch: Callable[[], None]) -> None:
        self._timeout_s, self._watch = timeout_s, watch
        self._lines = {role: _Line(role) for role in roles}
        self._callers: dict[bytes, _Line] = {}
        self._gathering: list[_Line] | None = None
        self._authenticator: Any = None
        self._decode = decoder(FromAgent).decode
        self._context = zmq.Context()
        self.socket: zmq.Socket[bytes] = self._context.socket(zmq.ROUTER)
        self.socket.rcvtimeo, self.socket.maxmsgsize = _WATCH_INTERVAL_MS, MAX_MESSAGE_BYTES

    def close(self, failure: BaseException | None = None) -> None:
        """Hang up, and tell the remote agents how the run ended."""
        remote = [line for line in self._callers.values() if line.patience_s]
        cause = None if failure is None else (str(failure) or "it was interrupted").split("\n")[0]
        for line in remote:
            self.send(line.identity, encode(Dismissed(cause)))
        self.socket.close(linger=1000 if remote else 0)
        if self._authenticator:
            self._authenticator.stop()
        self._context.term()

    def open_to_network(self, endpoint: str, key: KeyFile, roles: Sequence[str], patience_s: float) -> None:
        """Let `roles` join over TCP with the key. The local ones must have joined, or could be displaced."""
        from zmq.auth.thread import ThreadAuthenticator

        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback("rfduel", key)
        key.secure(self.socket)
        self.socket.router_handover = True  # an agent that reconnects keeps its line
        try:
            self.socket.bind(endpoint)
        except zmq.ZMQError as error:
            raise InputError(f"cannot listen at {endpoint}: {error.strerror}") from None
        for role in roles:
            self._lines[role].patience_s = patience_s

    def expect(
        self,
        roles: Sequence[str],
        timeout_s: float = PATIENT_TIMEOUT_S,
        on_missing: Callable[[list[str]], None] | None = None,
    ) -> None:
        """Wait until these roles have joined, in any order."""
        deadline_s, told = time.monotonic() + timeout_s, None
        while missing := [role for role in roles if not self._lines[role].identity]:
            if on_missing and missing != told:
                on_missing(told := missing)
            if time.monotonic() > deadline_s:
                raise RunError(f"{', '.join(missing)} did not join within {timeout_s:g} s")
            self._take_message()
            for line in list(self._callers.values()):
                if line.patience_s and not self._reaches(line, encode(Probe())):
                    self._free(line)

    def admit(self, setup: bytes) -> None:
        """Have every role build itself from `setup`."""
        for line in self._lines.values():
            line.request = encode(Welcome(msgspec.Raw(setup)))
            self.send(line.identity, line.request)
        for line in self._lines.values():
            self._await(line)

    def proxy(self, role: str, agent_type: type[Agent]) -> Agent:
        """A stand-in whose phases run in the role's own process."""
        line = self._lines[role]
        methods = {
            name: staticmethod(self._caller(line, phase)) for name, phase in phases(agent_type).items()
        }
        return cast(Agent, type(f"Remote{agent_type.__name__}", (), methods)())

    def gather(self, calls: Iterable[T], /) -> list[T]:
        """Send all of a generator's phase calls, then wait for all the answers."""
        lines: list[_Line] = []
        self._gathering = lines
        try:
            for _ in calls:
                pass
        finally:
            self._gathering = None
        return [self._await(line) for line in lines]

    def send(self, identity: bytes, message: bytes) -> None:
        _send_frame(self.socket, identity, _MORE)
        _send_frame(self.socket, message)

    def receive(self) -> tuple[bytes, bytes]:
        """The next message and its sender. Raises `zmq.Again` after a short wait."""
        identity = self.socket.recv()
        if identity in self._callers:
            return identity, self.socket.recv()  # any further frames then come as if from a stranger
        return identity, self.socket.recv_multipart()[-1] if self.socket.rcvmore else b""

    def _caller(self, line: _Line, phase: Phase) -> Callable[..., Any]:
        call_type, decode_answer = phase.call, decoder(phase.result).decode

        def note(*arguments: Any) -> None:
            line.notices.append(msgspec.Raw(encode(call_type(*arguments))))

        def ask(*arguments: Any) -> Any:
            calls: list[Any] = [*line.notices, call_type(*arguments)]
            line.notices.clear()
            line.number += 1
            line.answer, line.decode_answer = None, decode_answer  # a repeat may have come in since
            line.request = encode(Request(line.number, calls))
            self.send(line.identity, line.request)
            if self._gathering is None:
                return self._await(line)
            return self._gathering.append(line)

        return ask if phase.awaited else note

    def _await(self, line: _Line) -> Any:
        waited_s = repeated_s = 0.0
        while line.answer is None:
            started_s = time.monotonic()
            self._take_message()
            if line.answer is None:
                # Time during which this process itself was suspended is not the agent's fault.
                waited_s += min(time.monotonic() - started_s, 2e-3 * _WATCH_INTERVAL_MS)
                if waited_s > max(self._timeout_s, line.patience_s) + line.patient * PATIENT_TIMEOUT_S:
                    hint = "" if line.patience_s else " (if it is only slow, raise --stall-s)"
                    raise RunError(f"{line.role} stalled: no answer for {waited_s:.0f} s{hint}")
                if line.patience_s and waited_s > repeated_s + _REPEAT_INTERVAL_S:
                    repeated_s = waited_s
                    # It may have gone down with a connection. An agent that is cut off is not just compiling.
                    line.patient &= self._reaches(line, line.request)
        line.patient = False
        try:
            return line.decode_answer(line.answer)
        except msgspec.DecodeError as error:
            raise RunError(f"{line.role} sent a malformed answer: {error}") from None

    def _take_message(self) -> None:
        try:
            identity, data = self.receive()
        except zmq.Again:
            return self._watch()
        line = self._callers.get(identity)
        try:
            message = self._decode(data)
        except (msgspec.DecodeError, RecursionError) as error:
            if line is None:
                return None
            raise RunError(f"{line.role} sent a malformed message: {error}") from None
        if line is None:
            self._greet(identity, message)
        elif type(message) is Done:
            if message.number == line.number:  # otherwise a repeat of an old answer
                line.answer = message.result
        elif type(message) is Compiling:
            line.patient = True
        elif type(message) is Failed:
            if line.request:
                raise (InputError if message.refusal else RunError)(f"{line.role} failed{message.cause}")
            self._free(line)
        return None

    def _reaches(self, line: _Line, message: bytes) -> bool:
        """Send, and say whether the agent is connected."""
        self.socket.router_mandatory = True
        try:
            self.socket.send_multipart([line.identity, message], zmq.DONTWAIT)
        except zmq.ZMQError as error:
            return error.errno != zmq.EHOSTUNREACH
        finally:
            self.socket.router_mandatory = False
        return True

    def _free(self, line: _Line) -> None:
        """For an agent that left before the run began. It may come back."""
        del self._callers[line.identity]
        line.identity = b""

    def _greet(self, identity: bytes, hello: FromAgent) -> None:
        if not isinstance(hello, Hello):
            return self.send(identity, encode(Refused("this agent is no part of this run")))
        line = self._lines.get(hello.role)
        if hello.version != PROTOCOL_VERSION:
            reason = f"it speaks protocol version {PROTOCOL_VERSION}, and this agent {hello.version}"
        elif hello.release != VERSION:
            reason = f"it runs rfduel {VERSION}, and this agent {hello.release:.20}"
        elif line is None:
            reason = f"this run has no role {hello.role!r}; it has {', '.join(self._lines)}"
        elif line.identity:
            reason = f"the role {hello.role!r} is already taken" + (
                "" if line.patience_s else " on its own host; it lacks --remote"
            )
        else:
            line.identity, self._callers[identity] = identity, line
            return None
        return self.send(identity, encode(Refused(reason)))
