"""The conductor's end against a scripted agent on a real socket."""

import threading

import msgspec
import numpy as np
import pytest
import zmq

from rfduel.agents.agent import Agent, FrontEnd, notice, phase
from rfduel.agents.wire.codec import decoder, encode
from rfduel.agents.wire.messages import MAX_MESSAGE_BYTES, PROTOCOL_VERSION, Done, FromConductor, Hello
from rfduel.agents.wire.server import serve
from rfduel.agents.wire.switchboard import Switchboard
from rfduel.core.arrays import Floats
from rfduel.core.errors import RunError


class Adder(Agent):
    total = 0.0

    @notice
    def add(self, slot: int, values: Floats) -> None:
        self.total += values

    @phase
    def read(self, slot: int) -> Floats:
        return self.total * (1 // slot)


def done(number, result=None):
    return encode(Done(number, msgspec.Raw(encode(result))))


@pytest.fixture
def wire(tmp_path):
    """A switchboard that expects an adder, and a way to make sockets that are connected to it."""
    switchboard, context = Switchboard(["adder"], 0.5, lambda: None), zmq.Context()
    switchboard.socket.bind(f"ipc://{tmp_path}/s")

    def connect():
        socket = context.socket(zmq.DEALER)
        socket.rcvtimeo = 10_000
        socket.connect(f"ipc://{tmp_path}/s")
        return socket

    yield switchboard, connect
    switchboard.close()
    context.destroy(linger=0)


@pytest.fixture
def scripted(wire):
    switchboard, connect = wire
    socket = connect()
    socket.send(encode(Hello(PROTOCOL_VERSION, "adder")))
    switchboard.expect(["adder"])
    socket.send(done(0))
    switchboard.admit(encode(None))
    return switchboard.proxy("adder", Adder), socket


def test_notices_arrive_in_order_and_an_exception_names_role_and_slot(wire):
    switchboard, connect = wire
    socket = connect()

    def agent():
        with pytest.raises(ZeroDivisionError):
            serve(socket, "adder", lambda _: Adder(FrontEnd()))

    thread = threading.Thread(target=agent)
    thread.start()
    switchboard.expect(["adder"])
    switchboard.admit(encode(None))
    adder, values = switchboard.proxy("adder", Adder), np.array([[1.0, 2.0]])
    adder.add(1, values)
    values *= 10  # the notice has already been taken down
    adder.add(1, values)
    assert adder.read(1).tolist() == [[11, 22]]
    with pytest.raises(RunError, match=r"(?s)adder failed in slot 0: ZeroDivisionError.*in read"):
        adder.read(0)
    thread.join()


def test_a_silent_agent_is_named_at_the_deadline(scripted):
    with pytest.raises(RunError, match="adder stalled"):
        scripted[0].read(1)


def test_an_oversized_answer_is_never_read_and_its_sender_is_named(scripted):
    adder, socket = scripted
    socket.send(done(1, np.zeros(MAX_MESSAGE_BYTES // 8 + 1)))
    with pytest.raises(RunError, match="adder stalled"):
        adder.read(1)


def test_a_repeated_answer_is_not_taken_for_the_next(scripted):
    adder, socket = scripted
    for number, value in ((1, 5.0), (1, 5.0), (2, 6.0)):
        socket.send(done(number, np.array([value])))
    assert [adder.read(1)[0], adder.read(2)[0]] == [5, 6]


@pytest.mark.parametrize(
    "message", [b"\xc1", encode(["Shell", "ls"]), done(1, "text"), done(1, msgspec.msgpack.Ext(99, b""))]
)
def test_a_malformed_message_names_its_sender(scripted, message):
    adder, socket = scripted
    socket.send(message)
    with pytest.raises(RunError, match="adder sent a malformed"):
        adder.read(1)


@pytest.mark.parametrize(
    ("hello", "reason"),
    [
        (Hello(PROTOCOL_VERSION + 1, "adder"), "protocol"),
        (Hello(PROTOCOL_VERSION, "adder", "0.0"), "and this agent 0.0"),
        (Hello(PROTOCOL_VERSION, "bob"), "no role 'bob'"),
        (Hello(PROTOCOL_VERSION, "adder"), "already taken"),
    ],
)
def test_a_stranger_is_refused_with_the_reason_and_the_run_goes_on(wire, scripted, hello, reason):
    adder, socket = scripted
    stranger, replies = wire[1](), []

    def intrude():
        stranger.send(b"\xc1")
        stranger.send(encode(hello))
        replies.append(decoder(FromConductor).decode(stranger.recv()))
        socket.send(done(1, np.ones(1)))

    thread = threading.Thread(target=intrude)
    thread.start()
    assert adder.read(1)[0] == 1
    thread.join()
    assert reason in replies[0].reason
