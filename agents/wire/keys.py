"""CurveZMQ keys. There is no way onto TCP without them."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import zmq

from rfduel.core.errors import InputError
from rfduel.core.settings import SettingError, Settings, read_settings, read_toml, to_toml

Side = Literal["conductor", "agent"]


class KeyFile(Settings, kw_only=True):
    """One side's secret key, and the public key of the only peer that it will talk to."""

    format: Annotated[int, msgspec.Meta(ge=1, le=1)] = 1
    side: Side
    secret: str
    peer: str

    def __post_init__(self) -> None:
        for name, key in (("secret", self.secret), ("peer", self.peer)):
            try:
                zmq.curve_public(key.encode())
            except (ValueError, zmq.ZMQError):
                raise SettingError(name, "is damaged; make new keys with `rfduel keys`") from None

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        """Encrypt whatever the socket binds or connects to from now on."""
        socket.curve_secretkey = self.secret.encode()
        socket.curve_publickey = zmq.curve_public(self.secret.encode())
        if self.side == "conductor":
            socket.curve_server, socket.zap_domain = True, b"rfduel"
        else:
            socket.curve_serverkey = self.peer.encode()
        # After a break, a new connection is up sooner than TCP's backed-off retransmissions arrive.
        socket.heartbeat_ivl, socket.heartbeat_timeout, socket.connect_timeout = 1000, 4000, 2000
        socket.ipv6 = True

    def callback(self, domain: str, key: bytes) -> bool:
        """Whether to let a peer in, as pyzmq's authenticator asks."""
        return key.decode() == self.peer


def write_keys(folder: Path) -> list[Path]:
    """Write conductor.key and agent.key, readable by their owner alone."""
    sides: tuple[Side, Side] = ("conductor", "agent")
    pairs, paths = [zmq.curve_keypair() for _ in sides], [folder / f"{side}.key" for side in sides]
    if any(map(os.path.lexists, paths)):
        raise InputError(f"{folder} already holds keys, which are never overwritten; name another folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for side, path, (_, secret), (peer, _) in zip(sides, paths, pairs, reversed(pairs), strict=True):
        with open(
            path, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(to_toml(KeyFile(side=side, secret=secret.decode(), peer=peer.decode())))
    return paths


def read_key(path: Path, side: Side) -> KeyFile:
    """`path` is the side's key file, or the folder that holds it."""
    path = path / f"{side}.key" if path.is_dir() else path
    try:
        key = read_settings(read_toml(path), KeyFile)
    except InputError:
        # The cause would quote a line, and so the secret.
        cause = "is not an intact key file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}; `rfduel keys` makes keys") from None
    if key.side != side:
        raise InputError(f"{path} is the {key.side}'s key; this side needs {side}.key")
    if path.stat().st_mode & 0o077:
        raise InputError(f"{path} can be read by other users; run: chmod 600 {path}")
    return key
