"""The `rfduel` command with one fault injected at an exact moment: `python saboteur.py FAULT ARGUMENTS...`.

It watches the conductor's outgoing messages for the moment. On injecting, it creates the file `injected`.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil
import zmq

from rfduel.agents.wire.messages import MAX_MESSAGE_BYTES
from rfduel.agents.wire.switchboard import Switchboard
from rfduel.cli import main
from rfduel.launcher import AgentProcesses

FAULT = json.loads(sys.argv.pop(1))
MODULES = {
    "ether": "virtual.server",
    "flowgraph": "child_host",
    "nursery": "rfduel.nursery",
    "watchdog": "watchdog",
}
SIGNALS = {"kill": signal.SIGKILL, "terminate": signal.SIGTERM, "interrupt": signal.SIGINT}
agents, strangers = {}, []


def victim_id():
    victim, conductor = FAULT["victim"], psutil.Process()
    if victim not in MODULES:
        return agents.get(victim, conductor.pid)
    for child in conductor.children(recursive=victim in ("flowgraph", "watchdog")):
        with contextlib.suppress(psutil.Error):
            if MODULES[victim] in " ".join(child.cmdline()):
                return child.pid
    raise SystemExit(f"there is no {victim} to harm")


def inject(switchboard, identity, message):
    """Do the harm. Returns the messages to send in place of this one."""
    kind = FAULT["kind"]
    Path("injected").touch()
    if kind in SIGNALS:
        os.kill(victim_id(), SIGNALS[kind])
    elif kind in ("stop", "slow"):
        pid = victim_id()
        if kind == "slow":
            subprocess.Popen(["sh", "-c", f"sleep 0.7; kill -CONT {pid}"], stderr=subprocess.DEVNULL)
        os.kill(pid, signal.SIGSTOP)
    elif kind == "unplug":
        from rfduel.sim.virtual.ether import Ether

        Ether(os.environ["RFDUEL_ETHER"]).unplug(FAULT["victim"])
    elif kind == "fill":
        with contextlib.suppress(OSError):
            Path("disk/ballast").write_bytes(bytes(2**26))
    elif kind == "oversized":
        strangers.append(stranger := zmq.Context.instance().socket(zmq.DEALER))
        stranger.linger = 0
        stranger.connect(switchboard.socket.last_endpoint.decode())
        stranger.send_multipart([b"\xc1", b"", b"\x91" * 10**6])
        stranger.send(bytes(MAX_MESSAGE_BYTES + 1))
    elif kind == "garbled answer":
        receive = switchboard.receive

        def garbling():
            sender, answer = receive()
            return sender, answer[:-1] if sender == identity else answer

        switchboard.receive = garbling
    return {"repeated": [message] * 3, "garbled request": [message[:-1]]}.get(kind, [message])


def is_due(role, message):
    """At the phase's first message from the fault's slot on; if the victim is a role, the first to it."""
    if Path("injected").exists() or (FAULT["victim"] in agents and role != FAULT["victim"]):
        return False
    tag, *fields = msgspec.msgpack.decode(message)
    calls = fields[1] if tag == "Request" else [[tag]]
    return any(
        name == FAULT["phase"]
        and not (arguments and isinstance(arguments[0], int) and arguments[0] < FAULT["slot"])
        for name, *arguments in calls
    )


def watch_sending(send):
    def sending(switchboard, identity, message):
        line = switchboard._callers.get(identity)
        due = line and is_due(line.role, message)
        for outgoing in inject(switchboard, identity, message) if due else [message]:
            send(switchboard, identity, outgoing)

    return sending


def watch_starting(wait_for_ids):
    def waiting(processes):
        agents.update(wait_for_ids(processes))
        if FAULT["phase"] == "fork":
            inject(None, None, b"")
        return agents

    return waiting


Switchboard.send = watch_sending(Switchboard.send)
AgentProcesses.wait_for_ids = watch_starting(AgentProcesses.wait_for_ids)
main()
