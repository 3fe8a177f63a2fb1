"""The agent's end of the wire."""

import functools
import operator
import threading
import time
import traceback
from collections.abc import Callable

import msgspec
import zmq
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
    Refused,
    Request,
    Welcome,
    phases,
)
from rfduel.core.errors import InputError, RfduelError, RunError


class _CompileNotifier(event.Listener):  # type: ignore[misc]
    """Tells the conductor of each compilation, so that its deadline can stay short otherwise."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self._socket, self._thread = socket, threading.get_ident()
        self._quiet_until_s = 0.0

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread and time.monotonic() > self._quiet_until_s:
            self._quiet_until_s = time.monotonic() + 0.5
            self._socket.send(encode(Compiling()))

    def on_end(self, _: event.Event) -> None:
        pass


def serve(socket: zmq.Socket[bytes], role: str, build: Callable[[bytes], Agent]) -> None:
    """Join the conductor as `role` and answer it until an exception ends this; then leave the air.

    `build` makes the agent from the setup that the conductor sends.
    """
    decode = decoder(FromConductor).decode
    socket.send(encode(Hello(PROTOCOL_VERSION, role)))
    greeting = decode(socket.recv())
    if not isinstance(greeting, Welcome):
        raise InputError(
            greeting.reason if isinstance(greeting, Refused) else "the conductor spoke out of turn"
        )
    agent, slot = None, None
    try:
        with event.install_listener("numba:compiler_lock", _CompileNotifier(socket)):
            agent = build(bytes(greeting.setup))
            methods = {phase.call: getattr(agent, name) for name, phase in phases(type(agent)).items()}
            decode_call = decoder(functools.reduce(operator.or_, methods)).decode
            socket.send(encode(Done(0, msgspec.Raw(encode(None)))))
            while True:
                request = decode(socket.recv())
                if not isinstance(request, Request):
                    raise RunError("the conductor spoke out of turn")
                for raw in request.calls:
                    call = decode_call(raw)
                    slot = getattr(call, "slot", slot)
                    result = methods[type(call)](*msgspec.structs.astuple(call))
                socket.send(encode(Done(request.number, msgspec.Raw(encode(result)))))
    except Exception as error:
        socket.send(encode(Failed(describe_failure(error, slot), isinstance(error, InputError))))
        raise
    finally:
        if agent is not None:
            agent.close()


def describe_failure(error: Exception, slot: int | None) -> str:
    """What follows "<role> failed" in a message. Only an unforeseen error brings its traceback."""
    when = "" if slot is None else f" in slot {slot}"
    if isinstance(error, RfduelError):
        return f"{when}: {error}"
    return f"{when}: {error!r}\n{''.join(traceback.format_exception(error)).rstrip()}"
