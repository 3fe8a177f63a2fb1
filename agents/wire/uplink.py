"""A remote agent's encrypted connection to its conductor, which outlasts short breaks."""

import os
import time

import zmq
from zmq.utils.monitor import recv_monitor_message

from rfduel.agents.wire.keys import KeyFile
from rfduel.agents.wire.messages import MAX_MESSAGE_BYTES
from rfduel.core.errors import InputError, RunError

_POLL_MS = 100
_FAILED_HANDSHAKES = 3  # one may be a break in the network


class Uplink:
    """Stands in for the agent's socket. `recv` raises once the conductor has been gone for `patience_s`."""

    def __init__(self, endpoint: str, key: KeyFile, wait_s: float, patience_s: float) -> None:
        self._endpoint, self._patience_s = endpoint, patience_s
        self._deadline_s: float | None = time.monotonic() + wait_s
        self._has_joined, self._failures, self._latest = False, 0, b""
        self._context = zmq.Context()
        self._socket: zmq.Socket[bytes] = self._context.socket(zmq.DEALER)
        self._socket.identity = b"r" + os.urandom(16)  # the same after each reconnection
        self._socket.rcvtimeo = self._socket.sndtimeo = _POLL_MS
        self._socket.maxmsgsize = MAX_MESSAGE_BYTES
        key.secure(self._socket)
        self._monitor = self._socket.get_monitor_socket()
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"cannot connect to {endpoint}: {error.strerror}") from None

    def close(self) -> None:
        self._context.destroy(linger=500 if self._deadline_s is None else 0)

    def send(self, message: bytes) -> None:
        self._latest = message
        try:
            self._socket.send(message)
        except zmq.Again:
            return  # it goes out again on the next connection

    def recv(self) -> bytes:
        while True:
            try:
                return self._socket.recv()
            except zmq.Again:
                self._check_connection()

    def _check_connection(self) -> None:
        while self._monitor.poll(0):
            self._note(recv_monitor_message(self._monitor)["event"])
        if self._deadline_s is not None and time.monotonic() > self._deadline_s:
            if self._has_joined:
                raise RunError(f"lost the conductor at {self._endpoint} for {self._patience_s:g} s")
            raise RunError(f"no conductor answered at {self._endpoint}")

    def _note(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            if self._has_joined:
                self.send(self._latest)  # it may have gone down with the old connection
            self._has_joined, self._deadline_s = True, None
        elif event == zmq.EVENT_DISCONNECTED and self._deadline_s is None:
            self._deadline_s = time.monotonic() + self._patience_s
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise InputError(f"wrong key: the conductor at {self._endpoint} does not know this agent.key")
        elif event in (zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL, zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL):
            self._failures += 1
            if not self._has_joined and (
                self._failures >= _FAILED_HANDSHAKES or event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
            ):
                raise InputError(
                    f"wrong key: {self._endpoint} is not the conductor that this agent.key was made with"
                )
