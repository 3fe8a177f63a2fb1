"""The agent's end of the wire."""

import functools
import operator
import threading
import time
import traceback
from collections.abc import Callable
from typing import Protocol

import msgspec
from numba.core import event

from rfduel.agents.agent import Agent
from rfduel.agents.wire.codec import decoder, encode
from rfduel.agents.wire.messages import (
    PROTOCOL_VERSION,
    Compiling,
    Done,
    Failed,
    FromConductor,
    Hello,
    Probe,
    Refused,
    Request,
    Welcome,
    phases,
)
from rfduel.core.errors import InputError, RfduelError, RunError


class Channel(Protocol):
    """A socket, or an `Uplink`."""

    def send(self, message: bytes, /) -> object: ...

    def recv(self) -> bytes: ...


class _CompileNotifier(event.Listener):  # type: ignore[misc]
    """Tells the conductor of each compilation, so that its deadline can stay short otherwise."""

    def __init__(self, socket: Channel) -> None:
        self._socket, self._thread = socket, threading.get_ident()
        self._quiet_until_s = 0.0

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread and time.monotonic() > self._quiet_until_s:
            self._quiet_until_s = time.monotonic() + 0.5
            self._socket.send(encode(Compiling()))

    def on_end(self, _: event.Event) -> None:
        pass


def serve(socket: Channel, role: str, build: Callable[[bytes], Agent]) -> None:
    """Join the conductor as `role`, answer it until the run ends, and then leave the air.

    `build` makes the agent from the setup that the conductor sends.
    """
    decode = decoder(FromConductor).decode
    agent, slot = None, None
    try:
        socket.send(encode(Hello(PROTOCOL_VERSION, role)))
        while isinstance(message := decode(socket.recv()), Probe):
            pass
        if isinstance(message, Welcome):
            with event.install_listener("numba:compiler_lock", _CompileNotifier(socket)):
                agent = build(bytes(message.setup))
                methods = {phase.call: getattr(agent, name) for name, phase in phases(type(agent)).items()}
                decode_call = decoder(functools.reduce(operator.or_, methods)).decode
                number, answer = 0, encode(Done(0, msgspec.Raw(encode(None))))
                while isinstance(message, (Request, Welcome)):
                    if isinstance(message, Request) and message.number > number:
                        for raw in message.calls:
                            call = decode_call(raw)
                            slot = getattr(call, "slot", slot)
                            result = methods[type(call)](*msgspec.structs.astuple(call))
                        number = message.number
                        answer = encode(Done(number, msgspec.Raw(encode(result))))
                    socket.send(answer)
                    message = decode(socket.recv())
    except (Exception, KeyboardInterrupt) as error:
        socket.send(encode(Failed(describe_failure(error, slot), isinstance(error, InputError))))
        raise
    finally:
        if agent is not None:
            agent.close()
    if isinstance(message, Refused):
        raise InputError(f"the conductor refused: {message.reason}")
    if message.failure is not None:
        raise RunError(f"the conductor ended the run early: {message.failure}")


def describe_failure(error: BaseException, slot: int | None) -> str:
    """What follows "<role> failed" in a message. Only an unforeseen error brings its traceback."""
    when = "" if slot is None else f" in slot {slot}"
    if isinstance(error, KeyboardInterrupt):
        return f"{when}: it was interrupted on its own host"
    if isinstance(error, msgspec.DecodeError):
        return f"{when}: it was sent a malformed message: {error}"
    if isinstance(error, RfduelError | OSError):
        return f"{when}: {error}"
    return f"{when}: {error!r}\n{''.join(traceback.format_exception(error)).rstrip()}"
