"""The conductor's end of the wire."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import msgspec
import zmq

from rfduel.agents.agent import Agent
from rfduel.agents.wire.codec import decoder, encode
from rfduel.agents.wire.messages import (
    MAX_MESSAGE_BYTES,
    PROTOCOL_VERSION,
    Compiling,
    Done,
    Failed,
    FromAgent,
    Hello,
    Phase,
    Refused,
    Request,
    Welcome,
    phases,
)
from rfduel.core.errors import InputError, RunError

T = TypeVar("T")

PATIENT_TIMEOUT_S = 120.0
"""For an agent that is starting or compiling."""
_WATCH_INTERVAL_MS = 100
_MORE = int(zmq.SNDMORE)  # pyzmq's flag enums cost a microsecond each time


@dataclass(slots=True)
class _Line:
    role: str
    identity: bytes = b""
    number: int = 0
    notices: list[msgspec.Raw] = field(default_factory=list)
    answer: msgspec.Raw | None = None
    decode_answer: Callable[[Any], Any] = msgspec.msgpack.decode
    patient: bool = True


class Switchboard:
    """Carries phase calls to the agents, with a deadline on every answer.

    `watch` is called while an answer is late. It raises `RunError` if it knows that an agent is gone.
    """

    def __init__(self, roles: Sequence[str], timeout_s: float, watch: Callable[[], None]) -> None:
        self._timeout_s, self._watch = timeout_s, watch
        self._lines = {role: _Line(role) for role in roles}
        self._callers: dict[bytes, _Line] = {}
        self._gathering: list[_Line] | None = None
        self._welcome = b""
        self._decode = decoder(FromAgent).decode
        self._context = zmq.Context()
        self.socket: zmq.Socket[bytes] = self._context.socket(zmq.ROUTER)
        self.socket.rcvtimeo, self.socket.maxmsgsize = _WATCH_INTERVAL_MS, MAX_MESSAGE_BYTES

    def close(self) -> None:
        self._context.destroy(linger=0)

    def admit(self, setup: bytes) -> None:
        """Wait until every role has joined and has built itself from `setup`."""
        self._welcome = encode(Welcome(msgspec.Raw(setup)))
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
        self.socket.send(identity, _MORE)
        self.socket.send(message)

    def receive(self) -> tuple[bytes, bytes]:
        """The next message and its sender. Raises `zmq.Again` after a short wait."""
        frames = self.socket.recv_multipart()
        return frames[0], frames[-1]

    def _caller(self, line: _Line, phase: Phase) -> Callable[..., Any]:
        call_type, decode_answer = phase.call, decoder(phase.result).decode

        def note(*arguments: Any) -> None:
            line.notices.append(msgspec.Raw(encode(call_type(*arguments))))

        def ask(*arguments: Any) -> Any:
            calls: list[Any] = [*line.notices, call_type(*arguments)]
            line.notices.clear()
            line.number += 1
            line.decode_answer = decode_answer
            request = encode(Request(line.number, calls))
            self.send(line.identity, request)
            if self._gathering is None:
                return self._await(line)
            return self._gathering.append(line)

        return ask if phase.awaited else note

    def _await(self, line: _Line) -> Any:
        waited_s = 0.0
        while line.answer is None:
            started_s = time.monotonic()
            try:
                self._dispatch(*self.receive())
            except zmq.Again:
                self._watch()
            # Time during which this process itself was suspended is not the agent's fault.
            waited_s += min(time.monotonic() - started_s, 2e-3 * _WATCH_INTERVAL_MS)
            if line.answer is None and waited_s > self._timeout_s + line.patient * PATIENT_TIMEOUT_S:
                raise RunError(f"{line.role} stalled: no answer for {waited_s:.0f} s")
        answer, line.answer, line.patient = line.answer, None, False
        try:
            return line.decode_answer(answer)
        except msgspec.DecodeError as error:
            raise RunError(f"{line.role} sent a malformed answer: {error}") from None

    def _dispatch(self, identity: bytes, data: bytes) -> None:
        line = self._callers.get(identity)
        try:
            message = self._decode(data)
        except msgspec.DecodeError as error:
            if line is None:
                return
            raise RunError(f"{line.role} sent a malformed message: {error}") from None
        if line is None:
            if isinstance(message, Hello):
                self._greet(identity, message)
        elif isinstance(message, Done):
            if message.number == line.number:  # otherwise a repeat of an old answer
                line.answer = message.result
        elif isinstance(message, Compiling):
            line.patient = True
        elif isinstance(message, Failed):
            raise (InputError if message.refusal else RunError)(f"{line.role} failed{message.cause}")

    def _greet(self, identity: bytes, hello: Hello) -> None:
        line = self._lines.get(hello.role)
        if hello.version != PROTOCOL_VERSION:
            reply = encode(Refused(f"the conductor speaks protocol {PROTOCOL_VERSION}, not {hello.version}"))
        elif line is None:
            reply = encode(Refused(f"this run has no role {hello.role!r}; it has {', '.join(self._lines)}"))
        elif line.identity:
            reply = encode(Refused(f"the role {hello.role!r} is already taken"))
        else:
            line.identity, self._callers[identity], reply = identity, line, self._welcome
        self.send(identity, reply)
