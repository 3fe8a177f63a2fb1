"""A slot in processes beside a bare pyzmq exchange of the same messages.

One slot's messages are taken down from the real game. The bare peer then sends those bytes in the same
order, over the same kind of sockets, to processes that only answer with the recorded replies.
"""

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import zmq

from rfduel.backends import Setup
from rfduel.match import Match, process_match
from rfduel.scenario import load_scenario

SLOTS, ROUNDS = 500, 15
Script = list[tuple[bool, bytes, bytes]]  # whether sent, the agent, the message


def take_down(match: Match, slot: int) -> Script:
    """Play a slot with the switchboard's socket copying all that passes."""
    switchboard: Any = match.gather.__self__  # type: ignore[attr-defined]
    script: Script = []
    send, receive = switchboard.send, switchboard.receive

    def sending(identity: bytes, message: bytes) -> None:
        script.append((True, identity, message))
        send(identity, message)

    def receiving() -> tuple[bytes, bytes]:
        identity, message = receive()
        script.append((False, identity, message))
        return identity, message

    switchboard.send, switchboard.receive = sending, receiving
    match.loop.step(slot)
    del switchboard.send, switchboard.receive
    return script


def answer(endpoint: str, name: bytes, replies: list[bytes]) -> None:
    socket = zmq.Context().socket(zmq.DEALER)
    socket.identity = name
    socket.connect(endpoint)
    socket.send(b"")
    while True:
        for reply in replies:
            socket.recv()
            socket.send(reply)


@contextmanager
def bare_exchange(script: Script) -> Iterator[Callable[[int], None]]:
    script = [(sent, identity.hex().encode(), message) for sent, identity, message in script]
    with (
        tempfile.TemporaryDirectory() as folder,
        zmq.Context() as context,
        context.socket(zmq.ROUTER) as socket,
    ):
        endpoint, agents = f"ipc://{folder}/bare", []
        socket.bind(endpoint)
        for name in {identity for _, identity, _ in script}:
            replies = [message for sent, identity, message in script if identity == name and not sent]
            agents.append(
                multiprocessing.get_context("spawn").Process(target=answer, args=(endpoint, name, replies))
            )
            agents[-1].start()
            socket.recv_multipart()

        def step(_: int) -> None:
            for sent, identity, message in script:
                if sent:
                    socket.send_multipart([identity, message])
                else:
                    socket.recv_multipart()

        try:
            yield step
        finally:
            for agent in agents:
                agent.kill()


def slot_us(step: Callable[[int], object], first: int) -> float:
    started_s = time.perf_counter()
    for slot in range(first, first + SLOTS):
        step(slot)
    return (time.perf_counter() - started_s) / SLOTS * 1e6


def main() -> None:
    for game in ("hopping", "secrecy"):
        with process_match(Setup(scenario=load_scenario(game))) as match:
            slot_us(match.loop.step, 1)
            script = take_down(match, SLOTS + 1)
            with bare_exchange(script) as bare:
                firsts = range(SLOTS + 2, SLOTS * (ROUNDS + 1), SLOTS)
                rounds = [(slot_us(match.loop.step, first), slot_us(bare, first)) for first in firsts]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{game}, {len(script)} messages a slot: {ours:.0f} us in processes, {theirs:.0f} us bare: "
            f"{ours / theirs:.2f} times its time"
        )


if __name__ == "__main__":
    main()
